// One function with very many variables, blocks and branches must compile in linear time.
const n = globalThis.N ?? 10000;
const lines = ["let sum = 0;"];
for (let i = 0; i < n; i++) lines.push(`let v${i} = x + ${i}; if (v${i} & 1) { const w = v${i}; sum = (sum + w) | 0; }`);
console.log(new Function("x", lines.join("\n") + "return sum;")(3));
