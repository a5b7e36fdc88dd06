// Inlined conversions and tests of numbers, with operands of kinds that the hot code has not met.
function same(got, want) { if (!Object.is(got, want)) throw new Error(`got ${String(got)}, want ${String(want)}`); }
function warm(step) { for (let i = 0; i < 30000; i++) step(i); }
function throws(type, step) { try { step(); } catch (error) { return same(error.constructor, type); } same("no error", type.name); }

const tests = (value) => [Number.isInteger(value), Number.isSafeInteger(value), Number.isFinite(value), Number.isNaN(value), Object.is(value, 0)].map(Number).join("");
const convert = (value) => `${Number(value)} ${String(value)} ${Boolean(value)}`;
const math = (value) => `${Math.sign(value)} ${Math.cbrt(value)} ${Math.log2(value)} ${Math.atan2(0, value) > 3}`;
warm((i) => { tests(i); convert(i); math(i); });
same([0, -0, 0.5, 2 ** 53, Infinity, NaN, "1", 1n].map(tests).join(), "11101,11100,00100,10100,00000,00010,00000,00000");
same([-0, "", "0x10", null, 2n, [3], NaN].map(convert).join(), "0 0 false,0  false,16 0x10 true,0 null false,2 2 true,3 3 true,NaN NaN false");
same([8, -0, -8, "1", undefined].map(math).join(), "1 2 3 false,0 0 -Infinity true,-1 -2 NaN true,1 1 0 false,NaN NaN NaN false");
throws(TypeError, () => math(1n));
Number.isInteger = () => 7;
same(tests(1), "71100");
console.log("ok");
