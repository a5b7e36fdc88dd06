// Objects that follow one another are expected to share a layout. These only begin alike.
const layouts = ['{"a":1,"b":2}', '{"a":1,"b":3}', '{"a":1}', '{"a":1,"c":2}', '{"a":1,"c":2,"d":{"a":5,"c":6}}', "{}"];
const repeated = `[${[...layouts, ...layouts, ...layouts]}]`;
assertEquals(JSON.stringify(JSON.parse(repeated)), repeated);

const padding = " ".repeat(200);
const odd = '{"a":1,"a":2},{"a":3,"a":4},{"a":1,"0":2},{"a":3,"0":4},{"a":1,"\\\\n":2},{"a":1,"\\n":2}';
assertEquals(
  JSON.stringify(JSON.parse(`[${odd}]${padding}`)),
  '[{"a":2},{"a":4},{"0":2,"a":1},{"0":4,"a":3},{"a":1,"\\\\n":2},{"a":1,"\\n":2}]',
);
assertEquals(Object.keys(JSON.parse('{"__proto__":null}')).join(), "__proto__");

assertEquals(JSON.parse('"long enough for words \\u20ac\\/\\"\ud800\u00e9"'), 'long enough for words \u20ac/"\ud800\u00e9');
assertEquals(JSON.parse("[0.1,-12.5e1,123456789012345678901,1E400]").join(), "0.1,-125,123456789012345680000,Infinity");
assertEquals(1 / JSON.parse("-0"), -Infinity);

for (const wrong of ["", "01", "1.", "-", "[1,]", "[,1]", '{"a":1,}', "{a:1}", '"\n"', '"\\x41"', '"open', "tru", "1 2"]) {
  assertThrows(SyntaxError, () => JSON.parse(wrong));
}

function messageFor(text) {
  try {
    JSON.parse(text);
  } catch (error) {
    return error.message;
  }
}
assertEquals(messageFor("[1,\n x]"), "unexpected 'x' in JSON at position 5 (line 2, column 2)");
assert(messageFor("\ufeff{}").includes("byte order mark"));

const sources = JSON.parse('{"n":1.0,"list":["\\u0041",2],"n":1.50}', function (key, value, { source }) {
  if (key === "0") this[1] = "changed";
  return source ?? value;
});
assertEquals(JSON.stringify(sources), '{"n":"1.50","list":["\\"\\\\u0041\\"","changed"]}');
