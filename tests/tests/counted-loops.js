// A tiny counted loop is peeled and unrolled, and loses checks by range. Each loop here may end, overflow or leave
// an array in any of them, and must agree with a copy that has a call in it.
function same(got, want) { if (!Object.is(got, want)) throw new Error(`got ${String(got)}, want ${String(want)}`); }
const loops = [
  "for (let i = from; i < to; i++) { total += a[i]; CALL }",
  "for (let i = from; i < a.length; i += 3) { total += a[i + 2]; CALL }",
  "for (let i = from; i < to; i++) { total = (total + a[i] * b[i + 1]) | 0; CALL }",
  "for (let i = from; i + 1 < a.length; i++) { a[i + 1] = total = a[i] + 1; CALL }",
  "for (let i = from; to > i; i++) { b[i] = a[i] + i; CALL }",
  "for (let i = from; i < to; i++) { total ^= i; CALL }",
  "for (const [i, x] of a.entries()) { total += (i + x) >> 1; CALL }",
];
const counting = (Kind, length) => Kind.from({ length }, (_, i) => i);
let copies = 0;
const compile = (loop, call) => Function("a, b, from, to", `let total = 0; ${loop.replace("CALL", call)} return total; // ${copies++}`);

// Each surprise gets newly optimised code, since the first one throws it away.
function check(loop, Kind, aLength, bLength, from, to, largeAt = -1) {
  const [tiny, plain] = [compile(loop, ""), compile(loop, "Date.now();")];
  const [a, b] = [counting(Kind, 41), counting(Kind, 42)];
  for (let round = 0; round < 6; round++) tiny(a, b, 0, 41);
  const run = (form, aLength, bLength, from, to, largeAt) => {
    const [a, b] = [counting(Kind, aLength), counting(Kind, bLength)];
    if (largeAt >= 0) a[largeAt] = 2 ** 31 - 1;
    return `${form(a, b, from, to)} ${a} ${b}`;
  };
  same(run(tiny, aLength, bLength, from, to, largeAt), run(plain, aLength, bLength, from, to, largeAt));
}

for (const loop of loops) {
  for (let offset = 0; offset < 9; offset++) {
    const Kind = offset % 2 ? Array : Int32Array;
    check(loop, Kind, 20 + offset, 40, 0, 20 + offset);
    check(loop, Kind, 20 + offset, 40, 0, 38);
    check(loop, Kind, 40, 20 + offset, 0, 38);
    check(loop, Kind, 41, 42, 0, 41, 9 + offset);
  }
  check(loop, Array, 41, 42, -3, 30);
  check(loop, Array, 41, 42, 0, -(2 ** 31));
  check(loop, Int32Array, 41, 42, 2 ** 31 - 21, 2 ** 31 - 1);
  check(loop, Int32Array, 0, 0, 0, 3);
}
