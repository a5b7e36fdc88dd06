// Async functions and generators.

async function order() {
  const log = [];
  const ticks = (async () => {
    for (let tick = 0; tick < 4; tick++) log.push(await tick);
  })();
  const awaited = (async () => await Promise.resolve("awaited"))().then((x) => log.push(x));
  const returned = (async () => Promise.resolve("returned"))().then((x) => log.push(x));
  await Promise.all([ticks, awaited, returned]);
  assertEquals(log.join(), "0,1,awaited,2,returned,3");
}

async function rejections() {
  const caught = await (async ({ x }) => x)().catch((error) => error);
  assert(caught instanceof TypeError);
  const log = [];
  try {
    log.push(await { then: (_, reject) => reject("no") });
  } catch (error) {
    log.push(error);
  } finally {
    log.push(await "finally");
  }
  assertEquals(log.join(), "no,finally");
}

async function iteration() {
  const log = [];
  async function* source() {
    try {
      yield* [Promise.resolve(1), 2];
      yield 3;
    } finally {
      log.push(await "closed");
    }
  }
  for await (const item of source()) {
    log.push(item);
    if (item === 2) break;
  }
  assertEquals(log.join(), "1,2,closed");
  assertEquals((await Array.fromAsync(source(), async (x) => x * 2)).join(), "2,4,6");
}

async function disposal() {
  const log = [];
  {
    using first = { [Symbol.dispose]: () => log.push("first") };
    await using stack = new AsyncDisposableStack();
    stack.defer(async () => log.push(await "deferred"));
    stack.adopt("adopted", (value) => log.push(value));
  }
  assertEquals(log.join(), "adopted,deferred,first");
}

asyncTest(() => order().then(rejections).then(iteration).then(disposal));
