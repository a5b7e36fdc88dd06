// Set.prototype.forEach.

function forEach(callback, thisArg = undefined) {
  const values = $call(setValues, this);
  if (typeof callback !== "function") requireCallable(callback);
  for (;;) {
    const step = $call(nextInSet, values);
    if (step.done) return;
    $call(callback, thisArg, step.value, step.value, this);
  }
}
