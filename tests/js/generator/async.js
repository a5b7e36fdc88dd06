asyncTest(async () => {
  const generator = (async function* () {
    try {
      yield (yield Promise.resolve(1)) + (await 10);
    } finally {
      await null;
    }
  })();
  const queued = [generator.next(), generator.next(2), generator.return(Promise.resolve(3)), generator.next()];
  const results = (await Promise.all(queued)).map(({ value, done }) => `${value} ${done}`);
  assertEquals(results.join(), "1 false,12 false,3 true,undefined true");
  await assertRejects(RangeError, generator.throw(new RangeError()));
  await assertRejects(TypeError, generator.next.call({}));
});

asyncTest(async () => {
  let isClosed = false;
  function* rejecting() {
    try {
      yield Promise.reject(new RangeError());
    } finally {
      isClosed = true;
    }
  }
  await assertRejects(RangeError, (async () => { for await (const _ of rejecting()); })());
  assert(isClosed);
});
