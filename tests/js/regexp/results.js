const date = /(?<year>\d{4})-(?<month>\d\d)(-\d\d)?/d.exec("in 2024-05");
assertEquals(Object.keys(date).join(), "0,1,2,3,index,input,groups,indices");
assertEquals(JSON.stringify(date.groups), '{"year":"2024","month":"05"}');
assertEquals(JSON.stringify(date.indices), "[[3,10],[3,7],[8,10],null]");
assertEquals(date.indices.groups.month, date.indices[2]);

const letters = "abcdefghijklmnopqrst";
const many = new RegExp("(.)".repeat(letters.length));
assertEquals(`<${letters}>`.replace(/^./, "").replace(many, (...parts) => parts.slice(19, 22).join()), "s,t,0>");
assertEquals([RegExp.$1, RegExp.$9, RegExp.lastParen, RegExp.rightContext].join(), "a,i,t,>");

// A failed match leaves the legacy properties alone, and a new match clears the old groups.
assert(/(b)(x)?/.test("abc") && !/z/.test("y"));
assertEquals([RegExp.input, RegExp["$`"], RegExp["$&"], RegExp.$1, RegExp.$2, RegExp.$3].join(), "abc,a,b,b,,");

// Each evaluation of a literal is a new object.
const literal = () => /a/g;
literal().compile("b").test("b");
assertEquals(String(literal()), "/a/g");
assert(literal() !== literal());

assertEquals(new RegExp("/[/]\\/\n\\\n").source, "\\/[/]\\/\\n\\n");
assertEquals(RegExp.escape("1.a- \n"), "\\x31\\.a\\x2d\\x20\\n");
assertThrows(SyntaxError, () => new RegExp("("));
assertThrows(SyntaxError, () => new RegExp("a", "gg"));
assertThrows(SyntaxError, () => eval("() => /\u00e9(/"));
