// The constant items of a long literal are packed as data. Each must come out as it would in a short one.

const items = ["0", "-0", "1", "-1", "255", "-129", "65536", "2147483648", "-2147483648", "0.5", "-1e300", "0x7f",
  "null", "true", "false", "''", "'é'", "'\\ud800'", "'😀'", "[]", "{}", "[1, , 2]", "[[[[[[[[1]]]]]]]]",
  "{ a: 1, 2: [3], 'b c': { a: null }, a: 4 }", "{ __proto__: null }", "{ '__proto__': 1, 1.50: 2 }",
  "- -1", "+'1'", "undefined", "`t`", "(1, 2)"];

function describe(value) {
  if (typeof value !== "object" || value === null) return `${typeof value} ${Object.is(value, -0) ? "-0" : value}`;
  const members = Reflect.ownKeys(value).map((key) => `${key}: ${describe(value[key])}`);
  return `${Array.isArray(value)} ${Object.getPrototypeOf(value) === null} {${members}}`;
}

const padding = "0, ".repeat(130);
const table = eval(`[${padding}${items}]`);
const record = eval(`({ first: [${padding}], ${items.map((item, index) => `key${index}: ${item}`)} })`);
items.forEach((item, index) => {
  const expected = describe(eval(`(${item})`));
  assertEquals(describe(table[130 + index]), expected);
  assertEquals(describe(record[`key${index}`]), expected);
});

// What is not constant keeps its place and its turn, and every evaluation makes new objects.
let turn = 0;
const make = eval(`() => [${padding}turn++, [1], , ...[7, 8], 9, turn++, 10]`);
assertEquals(make().slice(130).join(), "0,1,,7,8,9,1,10");
assertEquals(132 in make(), false);
assertEquals(make()[131] === make()[131], false);

// Setters on the prototype are not called, and a packed item is no target of an assignment.
Object.defineProperty(Object.prototype, "trap", { set() { throw new Error("called") }, configurable: true });
assertEquals(eval(`({ first: [${padding}], trap: 1 })`).trap, 1);
delete Object.prototype.trap;
const names = Array.from({ length: 140 }, (_, index) => `v${index}`);
assertEquals(eval(`var ${names}; [${names}, [], {}] = [${padding}${padding}].map(() => [5]); v139[0]`), 5);
let error;
try { eval(`[${names}, 1] = []`) } catch (caught) { error = caught }
assertEquals(error instanceof SyntaxError, true);
