// Stores at ever farther indices take memory for the elements, not for the gaps between them.
const arrays = [];
for (let round = 0; round < 8; round++) {
  const array = [];
  for (let power = 1; power <= 32; power++) array[2 ** power - 2] = power;
  arrays.push(array);
}
assertEquals(arrays[7].length, 2 ** 32 - 1);
assertEquals(Object.keys(arrays[7]).length, 32);
assertEquals(arrays[7][2 ** 20 - 2], 20);
