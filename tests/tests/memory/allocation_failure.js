// Touches much of the language and the library, and gives a summary. Any allocation in it may fail.
(() => {
  const seen = [];
  class Shape { #sides; constructor(sides) { this.#sides = sides; } get sides() { return this.#sides; } }
  class Square extends Shape { static unit = new Square(); constructor() { super(4); } }
  function* count(limit) { for (let i = 0; i < limit; i++) yield { i, [`key${i}`]: i / 2 }; }
  for (const { i, ...rest } of count(3)) seen.push(i, Object.keys(rest), Square.unit.sides);
  const table = { a: 1, b: 2 }, sparse = [1];
  delete table.a;
  sparse[5000] = Symbol.for("far").description;
  for (const key in Object.freeze(Object.create(table))) seen.push(key, sparse.at(-1));
  seen.push(new Map([[1n << 200n, "big"]]).get(2n ** 200n), [...new Set("abca")].sort().join("-"));
  seen.push(new WeakMap().set(table, 1).has(table), new Proxy(table, { get: (_, key) => key }).trapped);
  seen.push("x-1 y-2".replace(/(?<name>\w)-(\d)/g, "$2$<name>").padEnd(40, "\u00e9").normalize("NFD").length);
  seen.push(JSON.parse('{"list":[1,2.5,{"deep":"\\u20ac"}]}'), new Date(0).toISOString(), (255.5).toString(16));
  seen.push(Array.from(new Float32Array([3, 1, 2]).sort()).map((x) => x * 2), eval("a => a + table.b")(1));
  try { null.property; } catch (error) { seen.push(error.stack.split("\n").length); }
  globalThis.later = [];
  (async () => { for await (const item of (async function* () { yield* [1, 2]; })()) later.push(item); })();
  Promise.any([Promise.reject(1), 2]).then((value) => later.push(value));
  let sum = 0;
  for (let i = 0; i < 12; i++) sum += (function () { return arguments.length; }).bind(null, i)(...[i, i]);
  return JSON.stringify([seen, sum]);
})();
