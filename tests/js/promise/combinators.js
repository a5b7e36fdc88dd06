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
