// Keys that are no names, reads past a string's end, `in` and `typeof`, before and after their prototypes change.
function same(got, want) { if (!Object.is(got, want)) throw new Error(`got ${String(got)}, want ${String(want)}`); }
function lookUp(table, text, index) { return table[text[index]]; }
function has(object, key) { return key in object; }
function kind(value) { const name = typeof value; return name; }

const table = { a: 1, 1: 2, undefined: 3 }, tag = Symbol(), child = Object.create({ inherited: 0, [tag]: 0 });
const kinds = [[1, "number"], [null, "object"], [kind, "function"], [undefined, "undefined"], [1n, "bigint"]];
for (let round = 0; round < 20000; round++) {
  same(lookUp(table, "a12", round % 4), [1, 2, undefined, 3][round % 4]);
  same(has(child, ["inherited", "missing", tag, "0"][round % 4]), round % 2 === 0);
  same(kind(kinds[round % 5][0]), kinds[round % 5][1]);
}
child.missing = child[0] = 0;
same(has(child, "missing") && has(child, "0") && has([], "length"), true);
same(has(new Proxy({}, { has: () => true }), "missing"), true);
same(has(new Uint8Array(1), "-0"), false);
same(lookUp(new Uint8Array([5, 6]), "1", 0), 6);
same(lookUp(table, "a12", -1), 3);
String.prototype[3] = "a";
same(lookUp(table, "a12", 3), 1);
Object.prototype[2] = 4;
same(lookUp(table, "a12", 2), 4);
console.log("ok");
