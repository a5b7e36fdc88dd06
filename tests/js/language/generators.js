// Generators: what survives a suspension, and `throw`, `return` and `yield*`.

const show = ({ value, done }) => `${value}:${done}`;

function* operands(first) {
  return [first, yield 1, Math.max(arguments[1], yield 2), this.tag].join();
}
const running = operands.call({ tag: "t" }, "a", 5);
assertEquals(show(running.next("ignored")), "1:false");
assertEquals(show(running.next("b")), "2:false");
assertEquals(show(running.next(3)), "a,b,5,t:true");
assertEquals(show(running.next()), "undefined:true");

function* guarded() {
  try {
    yield "body";
  } catch (error) {
    yield `caught ${error}`;
  } finally {
    yield "finally";
  }
}
function* delegating() {
  return yield* guarded();
}
for (const make of [guarded, delegating]) {
  const generator = make();
  generator.next();
  assertEquals(show(generator.throw("x")), "caught x:false");
  assertEquals(show(generator.return(9)), "finally:false");
  assertEquals(show(generator.next()), "9:true");
}
assertEquals(show(guarded().return(1)), "1:true");
assertThrows(RangeError, () => guarded().throw(new RangeError()));

const reentrant = (function* () {
  reentrant.next();
})();
assertThrows(TypeError, () => reentrant.next());
assertEquals(show(reentrant.next()), "undefined:true");

// Parameters are bound by the call, not by the first `next`.
assertThrows(TypeError, () => (function* ({ x }) {})());

function* closures() {
  for (let i = 0; i < 3; i++) yield () => i;
}
assertEquals([...closures()].map((f) => f()).join(), "0,1,2");
