// Map.prototype.forEach.

function forEach(callback, thisArg = undefined) {
  const entries = $call(mapEntries, this);
  if (typeof callback !== "function") requireCallable(callback);
  for (;;) {
    const step = $call(nextInMap, entries);
    if (step.done) return;
    $call(callback, thisArg, step.value[1], step.value[0], this);
  }
}
