// Keys compare by SameValueZero, and iterators follow changes to their collection.

const map = new Map([[NaN, "nan"], [-0, "zero"], [1, "one"], ["ab", "text"], [10n ** 20n, "big"]]);
const letter = "a";
const found = [0 / 0, 0, 0.5 + 0.5, letter + "b", 10n ** 20n, "1"].map((key) => map.get(key));
assertEquals(found.join(), "nan,zero,one,text,big,");
assertEquals(1 / [...map.keys()][1], Infinity);

// Growing, shrinking and clearing each replace the table under the iterator.
const set = new Set([0, 1]);
const values = set.values();
assertEquals(values.next().value, 0);
for (let n = 2; n < 100; n++) set.add(n);
for (let n = 0; n < 90; n++) set.delete(n);
assertEquals(values.next().value, 90);
set.clear();
set.add("new");
assertEquals([...values].join(), "new");
set.add("late");
assert(values.next().done);

const [odd, small] = [new Set([1, 3, 5]), new Set([3, 2, 1, 0])];
assertEquals([...odd.union(small)].join(), "1,3,5,2,0");
assertEquals([...small.intersection(odd)].join(), "1,3");
assertEquals([...odd.difference(small)].join(), "5");
assertEquals([...odd.symmetricDifference(small)].join(), "5,2,0");
assertEquals([...Map.groupBy([1, 2, 3], (n) => n % 2)].join("|"), "1,1,3|0,2");
assertThrows(TypeError, () => Map.prototype.has.call(set, 1));

// A map as a queue: the oldest entry is removed again and again.
const queue = new Map();
for (let n = 0; n < 100; n++) {
  queue.set(n, n);
  if (n % 4 !== 0) assert(queue.delete(queue.keys().next().value));
}
assertEquals([...queue.keys()].join(), Array.from({ length: 25 }, (_, n) => 75 + n).join());
