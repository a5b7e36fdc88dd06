// A tiny loop has several turns for each back edge, and may end, overflow or leave its bounds in any of them.
function same(got, want) { if (!Object.is(got, want)) throw new Error(`got ${String(got)}, want ${String(want)}`); }
function sum(array, from, to) { let total = 0; for (let i = from; i < to; i++) total += array[i]; return total; }
function sumDown(array, from) { let total = 0; for (let i = from; i >= -1; i--) total += array[i] | 0; return total; }
function last(from, count) { let i = from; while (count--) i++; return i; }

const ones = Array.from({ length: 12 }, () => 1);
for (let round = 0; round < 20000; round++) {
  const length = round % 12;
  same(sum(ones, 0, length) + sumDown(ones, length) + last(0, length), 3 * length + 1);
}
for (let offset = 0; offset < 8; offset++) {
  same(last(2 ** 31 - 1 - offset, 9), 2 ** 31 + 8 - offset);
  same(sum(ones.with(offset, 2 ** 31 - 1), 0, 12), 2 ** 31 + 10);
  same(sum(ones, offset, 13), NaN);
}
console.log("ok");
