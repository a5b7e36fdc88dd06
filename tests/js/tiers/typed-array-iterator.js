// Making a typed array's iterator validates the array, also once that is compiled inline.
function start(array) {
  return [array.values(), array.keys(), array.entries()];
}
const bytes = new Uint8Array([5, 6]);
for (let i = 0; i < 3000; i++) {
  const firsts = start(bytes).map((iterator) => iterator.next().value).join(" ");
  if (firsts !== "5 0 0,5") throw new Error(firsts);
}
if (!start(new Uint8Array(0))[0].next().done) throw new Error("an empty array has no elements");
bytes.buffer.transfer();
let thrown;
try {
  start(bytes);
} catch (error) {
  thrown = error;
}
if (!(thrown instanceof TypeError)) throw new Error("a detached array has no iterator");
console.log("ok");
