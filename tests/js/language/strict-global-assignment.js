// Strict code may not assign to a global that only came to be while the value was evaluated.
function assign(makeValue) {
  "use strict";
  latecomer = makeValue();
}
const create = () => (globalThis.latecomer = 1) + 1;

for (let round = 0; round < 3; round++) {
  assertThrows(ReferenceError, () => assign(create));
  assertEquals(latecomer, 1);
  for (let turn = 0; turn < 100; turn++) assign(() => turn);
  assertEquals(latecomer, 99);
  delete globalThis.latecomer;
}

assertThrows(ReferenceError, () => {
  "use strict";
  [latecomer = create()] = [];
});
