// An array that has been emptied lets go of its room.
const kept = [];
for (let n = 0; n < 40; n++) {
  const array = new Array(4e5).fill(n);
  if (n % 2) array.length = 3;
  else for (let i = 3; i < 4e5; i++) delete array[i];
  kept.push(array);
}
console.log(kept.every((array, n) => array[2] === n && !(3 in array)) ? "ok" : "wrong");
