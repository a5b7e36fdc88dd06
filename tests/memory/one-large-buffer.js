// A function that first runs when the heap is half full does not split the room for one large buffer.
let litter = Array.from({ length: 3000 }, (_, i) => new Uint8Array(10000).fill(i));
const kept = litter.filter((_, i) => i % 100 === 0);
(function () {
  litter = null;
  const large = new Uint8Array(52 << 20);
  console.log(large.length === 52 << 20 && kept[7][9999] === 700 % 256 ? "ok" : "wrong");
})();
