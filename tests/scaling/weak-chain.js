// A chain of weak entries, each in a table of its own, must be marked in linear time.
const n = globalThis.N ?? 100000;
const tables = Array.from({ length: n }, () => new WeakMap());
let head = {};
for (const table of tables) {
  const key = {};
  table.set(key, head);
  head = key;
}
globalThis.$262?.gc();
let links = 0;
for (let key = head; links < n && (key = tables[n - 1 - links].get(key)); ) links++;
console.log(links);
