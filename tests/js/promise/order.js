asyncTest(async () => {
  const log = [];
  const ticks = [1, 2, 3, 4].reduce((chain, tick) => chain.then(() => log.push(tick)), Promise.resolve());
  (async () => log.push(await "value"))();
  (async () => log.push(await Promise.resolve("promise")))();
  (async () => log.push(await { then: (resolve) => resolve("thenable") }))();
  (async () => Promise.resolve("returned"))().then((text) => log.push(text));
  await ticks;
  assertEquals(log.join(), "1,value,promise,2,thenable,3,returned,4");
});

// The queue keeps its order while it wraps round and grows.
asyncTest(async () => {
  const seen = [];
  const visit = (node) => {
    seen.push(node);
    if (node < 128) for (const child of [2 * node, 2 * node + 1]) Promise.resolve(child).then(visit);
  };
  visit(1);
  while (seen.length < 255) await null;
  assert(seen.every((node, index) => node === index + 1));
});

// A `finally` whose callback gives a primitive takes as many jobs as one whose callback gives a plain object.
asyncTest(async () => {
  const trace = async (promise, result) => {
    const log = [];
    promise.finally(() => result).then((value) => log.push(value), (reason) => log.push(`!${reason}`));
    for (let job = 0; job < 6; job++) log.push(await job);
    return log.join(" ");
  };
  for (const result of [1, {}]) {
    assertEquals(await trace(Promise.resolve("a"), result), "0 1 2 a 3 4 5");
    assertEquals(await trace(Promise.reject("b"), result), "0 1 2 !b 3 4 5");
  }
});
