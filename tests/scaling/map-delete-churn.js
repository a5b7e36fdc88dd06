// Deleting a Map's oldest entry and adding a new one must take constant time.
const n = globalThis.N ?? 100000;
const map = new Map();
let sum = 0;
for (let i = 0; i < n; i++) map.set(i, i);
for (let i = 0; i < 2 * n; i++) {
  const [oldest] = map.keys();
  sum = (sum * 31 + oldest) | 0;
  map.delete(oldest);
  map.set(n + i, i);
}
console.log(sum);
