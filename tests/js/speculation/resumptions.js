// Compiled code suspends and resumes coroutines by itself. Each keeps its registers, its order and its errors.
const TURNS = 40; // Enough for `--eager`.

// Many generators at one call of `next`, with every mode, and with arguments that are missing or too many.
const makers = Array.from({ length: 12 }, (_, step) =>
  new Function(`return function* (from) {
    let sent = 0;
    try { for (;; from += ${step}) sent += (yield from + sent) ?? 0; }
    catch (error) { yield error + from; }
    finally { yield "last"; }
  }`)(),
);
const next = (generator, ...sent) => generator.next(...sent).value;
const plainNext = (generator) => generator.next(1, 2).value;
for (let i = 0; i < TURNS; i++) {
  const step = i % 12, generator = makers[step](i);
  assertEquals(next(generator), i);
  assertEquals(plainNext(generator), i + step + 1);
  assertEquals(next(generator, 2), i + 2 * step + 3);
  if (i % 10 === 9) assertEquals(generator.throw(0.5).value, i + 2 * step + 0.5);
  assertEquals(generator.return(7).value, "last");
  assertEquals(generator.next().value, 7);
}
assertThrows(TypeError, () => plainNext({ next: makers[0].prototype.next }));

// A new generator takes the prototype that its function has now.
function* bare(...rest) { yield rest.length; yield arguments[1]; }
const start = (a) => bare(a, a + 1);
for (let i = 0; i < TURNS; i++) assertEquals([...start(i)].join(), `2,${i + 1}`);
bare.prototype = Object.create(bare.prototype, { mark: { value: 1 } });
assertEquals(start(0).mark, 1);
bare.prototype = null;
assertEquals(Object.getPrototypeOf(start(0)), Object.getPrototypeOf(makers[0].prototype));

// Delegation to the same function.
function* nested(depth) { if (depth > 0) yield* nested(depth - 1); yield depth; }
for (let i = 0; i < TURNS; i++) assertEquals([...nested(5)].length, 6);

asyncTest(async () => {
  // What only a handler needs is kept across an `await`.
  async function guarded(value, i) {
    let kept = { i };
    try { return await value; } catch (error) { return kept.i + error; }
  }
  for (let i = 0; i < TURNS; i++) assertEquals(await guarded(i, i), i);
  assertEquals(await guarded(Promise.reject(0.5), 3), 3.5);

  // An object becomes a thenable, and a promise gets another constructor, while hot.
  const give = async (value) => value;
  const wait = async (value) => { const got = await value; await 0; return got; };
  class Box {}
  const box = new Box();
  for (let i = 0; i < TURNS; i++) {
    assertEquals(await give(box), box);
    assertEquals(await wait(box), box);
    assertEquals(await wait(give(i)), i);
  }
  Box.prototype.then = (resolve) => resolve("then");
  assertEquals(await give(box), "then");
  assertEquals(await wait(box), "then");
  let reads = 0;
  const watched = Object.defineProperty(give(1), "constructor", { get: () => (reads++, Promise) });
  assertEquals(await wait(watched), 1);
  assertEquals(reads, 1);
  const own = (async () => { await 0; return own; })();
  await assertRejects(TypeError, own);

  // Jobs keep their order, with none, one or several waiting.
  const order = [];
  const note = async (value, name) => { await value; order.push(name); };
  for (let i = 0; i < TURNS; i++) {
    order.length = 0;
    const pending = wait(i), adopted = give(give(i));
    await Promise.all([note(pending, "a"), note(adopted, "b"), note({}, "c"), note(pending, "d"), note(give(i), "e")]);
    assertEquals(order.join(""), "ceadb");
  }

  async function* countTo(limit) { try { for (let i = 0; i < limit; i++) yield give(i); } finally { order.push(await give("end")); } }
  let sum = 0;
  for (let i = 0; i < TURNS / 10; i++) for await (const value of countTo(12)) if ((sum += value, value) === 9) break;
  assertEquals(sum, 4.5 * TURNS);
  assertEquals(order.at(-1), "end");

  // A generator is not run for the `yield` of a value that it has awaited, but a rejection is thrown there.
  async function* relay(values, kept) {
    for (const value of values) try { kept += yield value; } catch (error) { yield `${kept} ${error}`; }
    return kept;
  }
  for (let i = 0; i < TURNS; i++) {
    const relayed = relay([give(1), Promise.reject("no"), 2, 3], i);
    const requests = [relayed.next(), relayed.next(1), relayed.next(), relayed.throw("late"), relayed.next(), relayed.next(2), relayed.next()];
    assertEquals((await Promise.all(requests)).map(({ value }) => value).join(), `1,${i + 1} no,2,${i + 1} late,3,${i + 3},`);
  }
  // A request that comes while the last is being answered waits its turn.
  const counter = countTo(3);
  let second;
  Object.defineProperty(Object.prototype, "then", { get() { second ??= counter.next(); }, configurable: true });
  const first = await counter.next();
  delete Object.prototype.then;
  assertEquals(`${first.value} ${(await second).value}`, "0 1");
});

// `for await` takes an async generator for its own iterator, until that is changed.
asyncTest(async () => {
  const sum = async (source) => { let total = 0; for await (const value of source) total += value; return total; };
  const count = async function* () { yield 1; yield 2; };
  for (let i = 0; i < 40; i++) assertEquals(await sum(count()), 3);
  count.prototype.next = async () => ({ done: true });
  assertEquals(await sum(count()), 0);
  delete count.prototype.next;
  for (let i = 0; i < 40; i++) assertEquals(await sum(count()), 3);
  count.prototype[Symbol.asyncIterator] = async function* () { yield 7; };
  assertEquals(`${await sum(count())} ${await sum([4, 5])}`, "7 9");
});
