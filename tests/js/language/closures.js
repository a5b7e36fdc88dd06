// Closures share the variables that they capture, and each turn of a loop has its own.

function counter() {
  let count = 0;
  return { next: () => ++count, peek: () => count };
}
const first = counter();
const second = counter();
first.next();
first.next();
second.next();
assertEquals(first.peek(), 2);
assertEquals(second.peek(), 1);

const callAll = (functions) => functions.map((f) => f()).join();

(function perIteration() {
  const lets = [];
  const vars = [];
  const heads = [];
  for (let i = 0; i < 3; i++) lets.push(() => i);
  for (var j = 0; j < 3; j++) vars.push(() => j);
  for (let i = 0; heads.push(() => i), i < 2; i++);
  assertEquals(callAll(lets), "0,1,2");
  assertEquals(callAll(vars), "3,3,3");
  assertEquals(callAll(heads), "0,1,2");
})();

// An environment that only some turns capture is not reused under the closures that did.
(function capturedSometimes() {
  const kept = [];
  for (let i = 0; i < 10; i++) {
    const square = i * i;
    if (i % 3 === 0) kept.push(() => square + i);
  }
  assertEquals(callAll(kept), "0,12,42,90");
})();

// An inner environment that is captured keeps the outer ones too.
function nested(a) {
  for (let b = 0; ; b++) {
    let c = b * 10;
    if (b === 2) return () => () => a + b + c;
  }
}
const deep = nested(100);
nested(200);
assertEquals(deep()(), 122);

// Defaults see the parameters, but not the body's variables.
(function (x = 1, read = () => x) {
  var x = 2;
  assertEquals(read(), 1);
  assertEquals(x, 2);
})();

// An operand is read before a later operand assigns to it.
(function (x) {
  assertEquals(x + (x = 10), 11);
  assertEquals(x + x++ + x, 31);
  x += (x = 1);
  assertEquals(x, 12);
})(1);

const named = function self() {
  self = 0;
  return self;
};
assertEquals(named(), named);

function arrows() {
  return () => [this.tag, arguments[1], new.target].join();
}
assertEquals(arrows.call({ tag: "t" }, 1, 2).call({ tag: "other" }), "t,2,");

// A default value gives the body a scope of its own, which may or may not declare `arguments`.
{
  function plain(a, b = 1) { a = 9; return [arguments.length, arguments[0], arguments[1]].join(); }
  function redeclared(a = 1) { var arguments; return arguments.length + ":" + arguments[0]; }
  function shadowed(a = arguments.length) { let arguments = "body"; return a + arguments; }
  function early(a = (arguments[1] = 5), b) { return arguments[1] + ":" + b; }
  const results = [plain(3), redeclared(4, 5), shadowed(), early(undefined, 2)].join(" ");
  if (results !== "1,3, 2:4 0body 5:2") throw new Error(results);
}
