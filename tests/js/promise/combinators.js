asyncTest(async () => {
  const never = new Promise(() => {});
  assertEquals((await Promise.all([1, Promise.resolve().then(() => 2), 3])).join(), "1,2,3");
  await assertRejects(RangeError, Promise.all([never, Promise.reject(new RangeError())]));
  await assertRejects(TypeError, Promise.all(5));

  const [kept, broken] = await Promise.allSettled([1, Promise.reject(2)]);
  assertEquals([kept.status, kept.value, broken.status, broken.reason].join(), "fulfilled,1,rejected,2");

  assertEquals(await Promise.any([Promise.reject(1), never, 2]), 2);
  assertEquals((await assertRejects(AggregateError, Promise.any([Promise.reject(1)]))).errors[0], 1);
  assertEquals(await Promise.race([never, 3]), 3);

  assertEquals(await Promise.try((a) => a + 1, 1).finally(() => "ignored"), 2);
  const { promise, resolve } = Promise.withResolvers();
  resolve(promise);
  await assertRejects(TypeError, promise);
});

// Plain promises are waited for with no handlers. That takes as many jobs as it does with a `then` of their own.
asyncTest(async () => {
  const withOwnThen = (promise) => Object.assign(promise, { then(...handlers) { return Promise.prototype.then.apply(this, handlers); } });
  const trace = async (name, outcomes, prepare) => {
    const log = [];
    const elements = outcomes.map((isGood, index) => prepare(isGood ? Promise.resolve(index) : Promise.reject(index)));
    Promise[name](elements).then((value) => log.push(JSON.stringify(value)), (reason) => log.push(`!${reason.errors ?? reason}`));
    for (let job = 0; job < 5; job++) log.push(await job);
    return log.join(" ");
  };
  for (const name of ["all", "allSettled", "any", "race"]) {
    for (const outcomes of [[true, true], [true, false], [false, true], [false, false]]) {
      assertEquals(await trace(name, outcomes, (promise) => promise), await trace(name, outcomes, withOwnThen));
    }
  }
  assertEquals(await trace("any", [false, false], (promise) => promise), "0 !0,1 1 2 3 4");
});
