// Lexical bindings: dead zones, constants and block scope.

assertThrows(ReferenceError, () => late);
assertThrows(ReferenceError, () => typeof late);
assertThrows(ReferenceError, () => (late = 1));
let late = 2;
assertEquals(late, 2);
assert(!("late" in globalThis));

const fixed = 1;
assertThrows(TypeError, () => fixed++);
assertThrows(TypeError, () => {
  for (const i = 0; i < 2; i++);
});
assertThrows(ReferenceError, () => {
  let self = self;
});
assertThrows(ReferenceError, () => {
  for (let x of [x]);
});
assertThrows(ReferenceError, () => ((a = b, b = 1) => a)());

// A jump can pass over a declaration.
function skips(which) {
  switch (which) {
    case 0:
      let declared = "set";
    case 1:
      return declared;
  }
}
assertEquals(skips(0), "set");
assertThrows(ReferenceError, () => skips(1));

// Every turn begins in the dead zone, and `let x;` resets its variable.
(function () {
  for (let turn = 0; turn < 3; turn++) {
    assertThrows(ReferenceError, () => captured);
    let captured, plain;
    assertEquals(plain, undefined);
    captured = plain = turn;
  }
})();

(function () {
  assertEquals(hoisted, undefined);
  {
    assertEquals(hoisted(), 1);
    function hoisted() {
      return 1;
    }
  }
  assertEquals(hoisted(), 1);
})();
