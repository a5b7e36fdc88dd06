/** The named frames of a stack. */
const callers = (error) => Array.from(error.stack.matchAll(/at ((?:async )?\w+) \(/g), (match) => match[1]).join();

async function fail() {
  // A returned promise is adopted only by a later job.
  await null;
  await null;
  throw new Error();
}
async function direct() { await fail(); }
async function returned() { return fail(); }
async function chained() { await fail().then((value) => value).finally(() => {}); }
async function combined() { await Promise.all([null, fail()]); }
async function raced() { await Promise.race([fail()]); }
async function* generate() { yield await fail(); }
async function iterated() { for await (const _ of generate()); }
async function handled() { await Promise.resolve().then(function handler() { throw new Error(); }); }

const cases = [
  [direct, "fail,async direct"],
  [returned, "fail"],
  [chained, "fail,async chained"],
  [combined, "fail,async combined"],
  [raced, "fail,async raced"],
  [iterated, "fail,async generate,async iterated"],
  [handled, "handler,async handled"],
];

asyncTest(async function test() {
  for (const [start, expected] of cases) {
    const error = await start().catch((reason) => reason);
    assertEquals(callers(error).split(",async test")[0], expected);
    assert(callers(error).includes("async test"));
  }
  Error.stackTraceLimit = 1;
  assertEquals(callers(await direct().catch((reason) => reason)), "fail");
  Error.stackTraceLimit = Infinity;

  // These two wait for each other too.
  let ring;
  const waiter = (async () => { await null; await ring; })();
  ring = Promise.race([waiter, fail()]);
  assertEquals(await waiter.catch(() => "ended"), "ended");
});
