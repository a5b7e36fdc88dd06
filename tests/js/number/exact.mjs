// Math's functions against exact values.
import cases from "./fixtures/exact.mjs";

// How many doubles a result may be from the nearest one. For any other function it is one.
const TOLERANCE = { cbrt: 0, exp: 0, pow: 0, sqrt: 0, acosh: 2, asinh: 2, atanh: 2, sinh: 2, tanh: 2 };
const bitsOf = (number) => new BigInt64Array(new Float64Array([number]).buffer)[0];

for (const [name, list] of Object.entries(cases)) {
  for (const [args, exact] of list) {
    const distance = Math.abs(Number(bitsOf(Math[name](...args)) - bitsOf(exact)));
    assert(distance <= (TOLERANCE[name] ?? 1), `Math.${name}(${args}) is ${distance} doubles from ${exact}`);
  }
}
