function collect(a, b, c) {
  return [this?.tag, a, b, c].join();
}
const bound = collect.bind({ tag: "t" }, 1);
assertEquals(bound(2, 3), "t,1,2,3");
assertEquals(bound.name + bound.length, "bound collect2");
assertEquals(collect.apply({ tag: "u" }, { length: 2, 0: "x", 1: "y" }), "u,x,y,");
assertThrows(TypeError, () => collect.apply(null, 1));
assert(new bound() instanceof bound);

assertEquals(String((é /* 😀 */) => é), "(é /* 😀 */) => é");
assertEquals(String(Math.max), "function max() { [native code] }");
assertEquals(String(Object.getOwnPropertyDescriptor(RegExp, "$&").get), "function () { [native code] }");

assertEquals(collect.caller, undefined);
assertThrows(TypeError, () => bound.caller);
assertThrows(TypeError, () => (() => {}).arguments);
