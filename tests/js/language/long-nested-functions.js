// A long function inside another is stepped over when that one is compiled. All that it uses must still be there.
// Each `PAD` is a long comment, and the text runs as a script.
const run = (source) => (0, eval)(source.replaceAll("PAD", `/*${" ".repeat(400)}*/`));
const inner = (body) => run(`(function () { return (function outer(a, b) { ${body} }).call({ me: 1 }, 2, 3); })()`);

assertEquals(inner("let x = 1; function f() { PAD x += a; } f(); f(); return x"), 5);
assertEquals(inner("let x = 1; const f = () => () => { PAD x = 7; }; const before = x; f()(); return before + x"), 8);
assertEquals(inner("const f = () => { PAD return this.me + arguments[1] + typeof new.target; }; return f()"), "4undefined");
assertEquals(inner("const f = () => { PAD return outer.length; }; return f()"), 2);
assertEquals(inner("const fs = []; for (let i = 0; i < 2; i++) fs.push(() => { PAD return i; }); return fs[0]() + fs[1]()"), 1);
assertEquals(inner("let \\u0078y = 4; return (function () { PAD return x\\u0079; })()"), 4);
assertEquals(inner(`let ${"n".repeat(200)} = 4; return (function () { PAD PAD PAD return ${"n".repeat(200)}; })()`), 4);
assertEquals(inner("let x = 6; return (function () { PAD return eval('x + b'); })()"), 9);
assertEquals(inner("return (function () { PAD return (() => { PAD return eval('a'); })(); })()"), 2);
assertEquals(inner("const f = function a() { PAD return typeof a; }; return f() + a"), "function2");
assertEquals(inner("function f() { PAD { function a() {} } return typeof a; } return f() + a"), "function2");
assertEquals(inner("with ({ b: 8 }) return (() => { PAD return b; })()"), 8);
assertEquals(inner("return ((p = () => { PAD return a; }, q = p) => q())()"), 2);

// What is known of it only at its end.
assertEquals(inner("function f(p, q, r = 1) { PAD } return f.length"), 2);
assertEquals(inner("function f() { 'use strict'; PAD return this; } return f()"), undefined);
assertEquals(inner("function f() { PAD } return `${f}`.length"), 421);
assertEquals(inner("return { __proto__: { m: () => 5 }, m() { PAD return (() => { PAD return super.m(); })(); } }.m()"), 5);
assertEquals(inner("class A { #p = a; q = () => { PAD return this.#p; }; m() { PAD return this.#p + this.q(); } } return new A().m()"), 4);
assertEquals(inner("class A { x = 1 } class B extends A { y = 2; constructor() { PAD (() => { PAD super(); })(); } } return new B().y"), 2);
assertEquals(inner("class A { [(() => { PAD return a; })()] = b } return new A()[2]"), 3);

// What follows it.
assertEquals(inner("function f() { PAD } /b/.test('b') && a++; return a"), 3);
assertEquals(inner("return function () { PAD } / 2"), NaN);
assertEquals(inner("return `${(() => PAD a)()}${(() => { PAD }).length}`"), "20");
assertEquals(inner("const f = () => PAD a\n++b\nreturn f() + b"), 6);
assertEquals(inner("for (var f = () => PAD a in { key: 1 }); return f"), "key");

// An error deep inside is still found at once.
assertThrows(SyntaxError, () => run("(function () { function f() { function g() { PAD let x, x; } } })"));
