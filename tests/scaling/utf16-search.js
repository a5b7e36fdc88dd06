// Searching two-byte text for a needle that nearly matches everywhere must take linear time.
const n = globalThis.N ?? 400000;
const half = "\u03b1".repeat(n / 20), needle = half + "b" + half, filler = "\u03b1".repeat(n);
console.log((filler + needle).indexOf(needle), (needle + filler).lastIndexOf(needle), filler.includes(needle));
