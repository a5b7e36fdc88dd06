// Every operator on every pair of awkward values. Each site sees them all, so it is compiled for
// each in turn until it gives up; a fresh copy for each left operand sees its first guess fail.
const values = [
  0, -0, 1, -1, 7, 0.5, 2 ** 31 - 1, -(2 ** 31), 2 ** 32, 1e21, NaN, -Infinity,
  "", "7", "a", true, null, undefined, 3n, [], Symbol.iterator,
];
const binary = "+ - * / % ** & | ^ << >> >>> < <= > >= == != === !==".split(" ");
const bodies = [
  ...binary.map((op) => `return a ${op} b`),
  ...binary.map((op) => `return b ${op} 4 ? b ${op} 0 : a ${op} -1`),
  ..."- + ~ ! ++ -- typeof".split(" ").map((op) => `return ${op} b`),
  ..."abs floor ceil sqrt min max imul".split(" ").map((name) => `return Math.${name}(b, a) + "" + 1 / Math.${name}(b)`),
  "return b == null ? a ?? 1 : typeof b === 'object' || typeof b === 'number'",
  "switch (b) { case 0: return 'a'; case 1: return 'b'; case 2: case 3: case 4: case 7: return a; }",
  "const list = [1, 2]; list[b] = a; list.push(b); return String(list[1]) + String(list.pop()) + list.length",
  "const bytes = new Uint8ClampedArray(2), words = new Uint32Array(2); bytes[1] = b; words[1] = a; return bytes[b] + words[1]",
  "return 'abc'[b] + 'ab\u0100'.charCodeAt(b) + 'xyz'.charAt(b)",
];
function show(f, a, b) {
  try {
    const result = f(a, b);
    return Object.is(result, -0) ? "-0" : typeof result + String(result);
  } catch (error) {
    return error.name;
  }
}
const lines = [];
for (const body of bodies) {
  for (let first = 0; first < values.length; first += 3) {
    const f = new Function("a", "b", body);
    for (const a of values.slice(first, first + 3)) lines.push(body + ": " + values.map((b) => show(f, a, b)).join());
  }
}
lines.join("\n");
