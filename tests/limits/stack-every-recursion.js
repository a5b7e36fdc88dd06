// Each of these recurses in native code as deep as its input goes. It must finish, or throw a RangeError.
const DEPTH = 5000;
const nest = (open, core, close) => open.repeat(DEPTH) + core + close.repeat(DEPTH);
const wrap = (value, outer) => { for (let i = 0; i < DEPTH; i++) value = outer(value); return value; };
const sources = [
  ["(", "1", ")"], ["[", "", "]"], ["{", "", "}"], ["({a:", "1", "})"], ["!", "1", ""], ["1+", "1", ""], ["1**", "1", ""],
  ["x=", "1", ""], ["1?1:", "1", ""], ["()=>", "1", ""], ["`${", "1", "}`"], ["if(1)", ";", ""], ["if(0);else ", ";", ""],
  ["for(;0;)", ";", ""], ["try{", "", "}finally{}"], ["with({})", ";", ""], ["switch(0){default:", "", "}"],
  ["(class{static{", "", "}})"], ["(class extends ", "Object", "{})"], ["Number(", "1", ")"], ["", "Object", ".constructor"],
  ["", "Object", "?.constructor"], ["new ", "(function f(){return f})", ""],
  ["0||", "1", ""], ["(function(){return ", "1", "})()"],
];
const attempts = [
  ...sources.map((parts) => () => (0, eval)(nest(...parts))),
  () => Function(`let ${nest("[", "a", "]")} = 0`),
  () => Function(`(${nest("{a:", "b", "}")} = 0)`),
  () => (function again() { eval("again()"); })(),
  ...[["(", "a", ")"], ["(?=", "a", ")"], ["(?:", "a", ")*"]].map((parts) => () => RegExp(nest(...parts)).test("a")),
  () => RegExp(nest("[", "a", "]"), "v"),
  () => JSON.parse(nest('{"a":', "1", "}"), (key, value) => value),
  () => JSON.stringify(wrap(1, (inner) => [inner])),
  () => String(wrap(1, (inner) => [inner])),
  () => wrap(1, (inner) => [inner]).flat(Infinity),
  () => wrap(1, (inner) => [inner]).toLocaleString(),
  () => wrap(function () {}, (inner) => inner.bind())(),
  () => ({}) instanceof wrap(function () {}, (inner) => Object.defineProperty(inner.bind(), "name", { value: "" })),
  () => new (wrap(class {}, (inner) => class extends inner {}))(),
  () => wrap([1].values(), (inner) => inner.map((x) => x)).next(),
  () => wrap([1].values(), (inner) => inner.drop(0)).return(),
  () => wrap("a", (inner) => "b" + inner + "c").indexOf("d"),
  ...["ownKeys", "getPrototypeOf", "isExtensible", "preventExtensions", "has", "set", "deleteProperty"].map(
    (trap) => () => Reflect[trap](wrap({}, (inner) => new Proxy(inner, {})), "key"),
  ),
  () => wrap(function () {}, (inner) => new Proxy(inner, {}))(),
  () => new (wrap(function () {}, (inner) => new Proxy(inner, {})))(),
  () => (function again() { "a".replace(/a/, again); })(),
  () => (function again() { Reflect.construct(again, []); })(),
  () => (function again() { new Uint8Array([{ valueOf: again }]); })(),
  () => (function again() { BigInt.asIntN(8, { valueOf: again }) + (7n ** 3999n).toString(); })(),
];
for (const attempt of attempts) {
  try {
    attempt();
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
}
console.log("ok");
