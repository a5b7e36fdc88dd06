// Sorting is stable, linear on ordered input, and safe under any comparator.
let seed = 1;
const random = (limit) => (seed = (seed * 48271) % 2147483647) % limit;

for (const length of [0, 1, 2, 3, 16, 17, 33, 70]) {
  const items = Array.from({ length }, (_, index) => ({ key: random(6), index }));
  const sorted = items.toSorted((a, b) => a.key - b.key);
  const expected = [0, 1, 2, 3, 4, 5].flatMap((key) => items.filter((item) => item.key === key));
  assertEquals(sorted.map((item) => item.index).join(), expected.map((item) => item.index).join());
}

const ascending = Array.from({ length: 100 }, (_, index) => index);
for (const input of [ascending.slice(), ascending.toReversed()]) {
  let comparisons = 0;
  assertEquals(input.sort((a, b) => (comparisons++, a - b)).join(), ascending.join());
  assertEquals(comparisons, 99);
}

const shuffled = ascending.toSorted(() => random(3) - 1);
assertEquals(shuffled.sort((a, b) => a - b).join(), ascending.join());

const integers = [10, 9, -1, 0, 100, -10, 1, -2147483648, 2147483647, -9, 1000000000];
assertEquals(integers.toSorted().join(), integers.map(String).sort().join());
assertEquals([10, 9, 1, -1].sort().join(), "-1,1,10,9");

const gappy = [undefined, "b", , "a"].sort();
assertEquals(Object.entries(gappy).join("|"), "0,a|1,b|2,");
assertEquals(gappy.length, 4);

const shrinking = [3, 1, 2];
shrinking.sort((a, b) => ((shrinking.length = 0), a - b));
assertEquals(shrinking.join(), "1,2,3");
