// Rounding and ToInt32 in compiled code, at each edge, against arithmetic that uses neither.
const edges = [0, 5e-324, 0.3, 0.49999999999999994, 0.5, 0.5000000000000001, 1, 1.5, 2.5, Infinity, NaN];
for (const power of [31, 32, 51, 52, 53, 62, 63, 64, 83, 84, 200]) {
  const x = 2 ** power;
  edges.push(x, x - 1, x - 0.5, x + 0.5, x + 1, x * (1 + 2 ** -52), x * (1 - 2 ** -53), x * 1.2345);
}
edges.push(...edges.map((x) => -x));

const signed = (whole, x) => (whole === 0 && (x < 0 || Object.is(x, -0)) ? -0 : whole);
const trunc = (x) => (Number.isFinite(x) ? signed(x - (x % 1), x) : x);
const floor = (x) => (x < trunc(x) ? trunc(x) - 1 : trunc(x));
const ceil = (x) => (x > trunc(x) ? trunc(x) + 1 : trunc(x));
const round = (x) => (x - floor(x) >= 0.5 ? ceil(x) : floor(x));
const toInt32 = (x) => (Number.isFinite(x) ? Number(BigInt.asIntN(32, BigInt(trunc(x)))) : 0);

const cases = [["Math.trunc(x)", trunc], ["Math.floor(x)", floor], ["Math.ceil(x)", ceil], ["Math.round(x)", round], ["x | 0", toInt32]];
for (const [source, expected] of cases) {
  // The first teaches the compilers that the result is an int32, and the second that it is not.
  for (const usual of [7.25, 1e12 + 0.25]) {
    const f = new Function("x", `return ${source}; // ${usual}`);
    for (let i = 0; i < 300; i++) f(usual + i);
    for (const x of edges) {
      if (!Object.is(f(x), expected(x))) throw new Error(`${source} of ${x} is ${f(x)}, not ${expected(x)}`);
    }
  }
}
console.log("ok");
