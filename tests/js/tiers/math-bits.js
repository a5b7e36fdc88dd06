// Math gives the same bits in every tier and on every target. The firmware and the kernel run this too.
const view = new Float64Array(1), words = new Int32Array(view.buffer);
let hash = 0;
function mix(number) {
  view[0] = number;
  hash = Math.imul(hash ^ words[0], 31) + words[1] | 0;
}
function hot(x) {
  mix(Math.exp(x)), mix(Math.log(x)), mix(Math.sin(x)), mix(Math.cos(x)), mix(Math.sqrt(x));
  mix(x ** -x), mix(Math.pow(x, 7));
}
const others = "acos acosh asin asinh atan atan2 atanh cbrt cosh expm1 hypot log10 log1p log2 sinh tan tanh";
for (let i = 1; i < 1500; i++) hot(i / 37);
for (const name of others.split(" ")) {
  for (let i = 1; i < 20; i++) mix(Math[name](i / 20 + (name === "acosh"), 3));
}
if (hash !== -1542116121) throw new Error("the hash is " + hash);
console.log("ok");
