// Objects and values that compiled code makes without a call are those that the library would make.
const TURNS = 40; // Enough for `--eager`.

// `arguments`, as an object.
const sloppy = new Function("return arguments"), strict = function () { "use strict"; return arguments; };
const callBoth = (value) => [sloppy(value, { value }), strict(value, [value])];
for (let i = 0; i < TURNS; i++) {
  const [loose, firm] = callBoth(i % 3 ? i : 0.5);
  assertEquals(`${loose.length} ${loose[1].value} ${[...firm]} ${loose}`, `2 ${firm[0]} ${firm[0]},${loose[0]} [object Arguments]`);
  assert(loose.callee === sloppy);
  assertThrows(TypeError, () => firm.callee);
  assertEquals(Array.prototype.push.call(loose, 7) + loose[2], 10);
}
assertEquals(`${sloppy().length} ${[...strict(1, 2, 3)]} ${sloppy(...Array(20).keys())[19]}`, "0 1,2,3 19");

// Squares and hypotenuses, and then those that need scaling.
const measure = (x, y) => `${Math.hypot(x, y)} ${x ** 2} ${Math.pow(y, 2)}`;
for (let i = 1; i < TURNS; i++) assertEquals(measure(3 * i, -4 * i), `${5 * i} ${9 * i * i} ${16 * i * i}`);
assertEquals(measure(0, -0), "0 0 0");
assertEquals(measure(2 ** 600, 0), `${2 ** 600} Infinity 0`);
assertEquals(measure(0, 2 ** -600), `${2 ** -600} 0 0`);
assertEquals(measure(NaN, -Infinity), "Infinity NaN Infinity");
assertEquals(measure("3", [4]), "5 9 16");

// The length of a view.
const buffer = new ArrayBuffer(16, { maxByteLength: 32 }), fixed = new DataView(buffer, 4, 8), tracking = new DataView(buffer, 4);
const lengthOf = (view) => view.byteLength;
for (let i = 0; i < TURNS; i++) assertEquals(lengthOf(fixed) + lengthOf(tracking), 20);
buffer.resize(4);
assertEquals(lengthOf(tracking), 0);
assertThrows(TypeError, () => lengthOf(fixed));
buffer.transfer();
assertThrows(TypeError, () => lengthOf(tracking));

// Strings of one unit, and of integers.
const spell = (unit, int) => String.fromCharCode(unit) + int + (int + "") + "";
for (let i = 0; i < TURNS; i++) assertEquals(spell(97, i), `a${i}${i}`);
assertEquals([spell(0x161, -1), spell(0x10061, 1024), spell(0xFE, -(2 ** 31))].join(), "\u0161-1-1,a10241024,\xFE-2147483648-2147483648");

// The results of `map` and `filter` are plain arrays until a species says otherwise.
class List extends Array {}
const sorts = (array) => `${array.map((x) => x / 2).constructor.name} ${array.filter((x) => x > 1).constructor.name}`;
for (let i = 0; i < TURNS; i++) assertEquals(sorts([1, 2, i]), "Array Array");
assertEquals(sorts(List.of(1, 2)), "List List");
assertEquals(sorts(Object.assign([1], { constructor: List })), "List List");
assertEquals(sorts(Array(300).fill(2)), "Array Array");
const species = Object.getOwnPropertyDescriptor(Array, Symbol.species);
Object.defineProperty(Array, Symbol.species, { get: () => List });
assertEquals(sorts([1, 2]), "List List");
Object.defineProperty(Array, Symbol.species, species);
for (let i = 0; i < TURNS; i++) assertEquals(sorts([1, 2, i]), "Array Array");
Array.prototype.constructor = List;
assertEquals(sorts([1, 2]), "List List");

// Remainders of int32s that are not all natural numbers.
const remainder = (left, right) => left % right;
const MIN = -(2 ** 31), cases = [[-7, 3, -1], [-6, 3, -0], [7, -3, 1], [6, -3, 0], [0, -1, 0], [5, 0, NaN], [0, 0, NaN]];
cases.push([MIN, -1, -0], [MIN, MIN, -0], [-5, MIN, -5], [MIN, 3, -2], [-(MIN + 1), MIN, 2 ** 31 - 1]);
for (let i = 0; i < TURNS; i++) {
  for (const [left, right, expected] of cases) assertEquals(remainder(left | 0, right | 0), expected);
  assertEquals(`${1 / ((-4 * i - 4) % 4)} ${(-4 * i - 1) % 4} ${(-7 * i - 3) % -7} ${i % 0}`, "-Infinity -1 -3 NaN");
}

// Case conversion by table, beside the characters that it leaves out.
assertEquals("ÉŸЖΣ ΑΣ İ\0Ⱥ𐐀Ա".toLowerCase(), "éÿжς ας i̇\0ⱥ𐐨ա");
assertEquals("éÿµßжςŉ\0ǆև𐐨a".toUpperCase(), "ÉŸΜSSЖΣʼN\0ǄԵՒ𐐀A");
assertEquals("Éж".repeat(100).toLowerCase(), "éж".repeat(100));

// A product's sign is not looked at where zero's would not show. Each function is warm before it meets -0.
for (const [body, expected] of [
  ["return a * b + (c | 0)", 0], ["c |= 0; return a * b + c", 0], ["c |= 0; return c - a * b", 0], ["return a * b | 0", 0],
  ["c |= 0; return a * b - c", -0], ["return a * b + a * b", -0], ["return a * b + c", -0], ["return a * b * 1", -0],
  ["c |= 0; const t = a * b, sum = t + c; return sum ? 1 : t", -0], ["const t = a * b; return t + t", -0],
]) {
  const compute = new Function("a", "b", "c", body);
  for (let i = 1; i < TURNS; i++) compute(i, -i, i);
  assertEquals(compute(0, -1, body.includes("c |") ? 0 : -0), expected);
}

// Negation changes only the sign, whatever bits a NaN came with.
const bits = new Int32Array(2), floats = new Float64Array(bits.buffer), negate = () => [-floats[0], floats[0] * 1];
for (let i = 0; i < TURNS; i++) {
  floats[0] = i - 20.5;
  assertEquals(`${negate()}`, `${20.5 - i},${i - 20.5}`);
  [bits[0], bits[1]] = [8, 0x7fffff8a];
  assertEquals(`${negate()}`, "NaN,NaN");
  floats[0] = 0;
  assertEquals(negate()[0], -0);
}
