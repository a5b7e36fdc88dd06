// A store into a large, old array must be seen even when its object is already remembered.
const large = new Array(1000).fill(null);
function store(index, young) {
  large.label = large;
  large[index] = young;
}
for (let i = 0; i < 20; i++) {
  store(i * 40, { i });
  // Leaves no stale copy of the object on the stack.
  Math.max(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
  for (let garbage = 0; garbage < 5; garbage++) [{ i: -1 }];
}
for (let i = 0; i < 20; i++) assertEquals(large[i * 40].i, i);
