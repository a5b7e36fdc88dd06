// A cycle joins as the empty string, and a join that throws leaves nothing marked as in progress.
const cyclic = [1, [2]];
cyclic[1].push(cyclic);
assertEquals(cyclic.join("-"), "1-2,");

const shared = [1];
assertEquals([shared, shared].join(), "1,1");

const failing = [1, Symbol()];
assertThrows(TypeError, () => failing.join());
failing.pop();
assertEquals(failing.join(), "1");

assertThrows(RangeError, () => new Array(2 ** 32 - 1).join("ab"));
