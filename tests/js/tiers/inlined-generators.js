// A generator that is inlined at `next` keeps its state, whichever tier resumes it next.
function same(got, want) { if (!Object.is(got, want)) throw new Error(`got ${String(got)}, want ${String(want)}`); }
const TURNS = 60000;

function* count(limit, step = 1) {
  const seen = { count: 0 };
  for (let value = 0; seen.count < limit; value += step) {
    seen.count++;
    step = (yield value) ?? step;
  }
  return seen;
}
function* mapped(source, map) { for (const value of source) yield map(value); }

// Nested, and with a type that changes in mid-loop.
let sum = 0;
for (const value of mapped(count(TURNS), (value) => (value === TURNS - 5 ? 0.5 : value & 1))) sum += value;
same(sum, TURNS / 2 - 0.5);

// Started, sent values, and finished, many times over.
function drive(step) {
  const generator = count(3);
  const values = generator.next().value + generator.next(step).value + generator.next().value;
  const last = generator.next();
  same(last.done && last.value.count, 3);
  same(generator.next().value, undefined);
  return values;
}
for (let i = 0; i < TURNS; i++) same(drive(2), 6);
same(drive("x"), "00x0xx");

// It throws, and it resumes itself.
let fault, finished = 0;
function* faulty() { try { for (let i = 0; ; i++) yield fault?.() ?? i; } finally { finished++; } }
function take(generator, count) { let last; while (count--) last = generator.next().value; return last; }
for (const kind of [RangeError, TypeError]) {
  const generator = faulty();
  fault = undefined;
  same(take(generator, TURNS), TURNS - 1);
  fault = () => { if (kind === RangeError) throw new RangeError(); generator.next(); };
  try { take(generator, 2); same("no error", kind); } catch (error) { same(error.constructor, kind); }
  same(generator.next().done, true);
}
same(finished, 2);

// Two of one function, whose registers trade places.
function* swap(mine) { for (;;) mine = yield mine; }
const [left, right] = [swap("l"), swap("r")];
let [a, b] = [left.next().value, right.next().value];
for (let i = 0; i < TURNS + 1; i++) [a, b] = [left.next(b).value, right.next(a).value];
same(a + b, "rl");
same(left.return(1).value, 1);
console.log("ok");
