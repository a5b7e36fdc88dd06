// A compiled pattern finds what the same pattern finds while it is cold.
const TURNS = 2; // Enough for `--eager`.
const PATTERNS = [
  /needle/, /ne+dle\d/g, /[a-c]{3}x/, /\bfoo(?:bar|baz)/i, /(?:abc|abd|xyz)!/g, /,/g, /\u20ac/g, /a?bc/y,
  /\p{L}+/gu, /[\u{1F600}-\u{1F64F}\u{10400}]+/u, /\P{Lu}\p{Lu}/u, /\u{10428}k/iu, /[^\u{1F600}]{2}/gu, /[\s,;=]+/g,
  /[\u{10400}-\u{10430}]{2,3}|[\u{1F600}-\u{1F650}]{2,}\u{1F650}|./gu, /[\u0160-\u016f]+e|[\u20ac\d]{2,3},|[^e]/g,
];
const TEXTS = [
  "", "needl", "a needle, neeedle7, needle", "abcabcx abd! xyz!", "FOObaz xfoobar foobar", "bc abc", "1\u20ac2,\u20ac",
  "h\u00e9llo \u{10400}\u{10428}K \u{1F600}\u{1F64F}\u{1F650}", "\ud83d x \ude00\ud83d", "\u016eeedle n\u0165edle needle",
  `${"n".repeat(70)}needle${"e".repeat(70)}`, "a = b;\tc",
];
let copies = 0;
const results = (pattern, text) => {
  pattern.lastIndex = 0;
  const match = pattern.exec(text);
  return JSON.stringify([match, match?.index, pattern.lastIndex, text.replace(pattern, "<$&>"), text.split(pattern)]);
};
for (const pattern of PATTERNS) {
  for (let i = 0; i < TURNS; i++) TEXTS.forEach((text) => results(pattern, text));
  for (const text of TEXTS) {
    const cold = new RegExp(`${pattern.source}(?:){${++copies}}`, pattern.flags);
    assertEquals(results(pattern, text), results(cold, text));
  }
}

// A search that fails at its first unit still resets `lastIndex`, and leaves the last match as it was.
const [word, start] = [/[a-z]+/y, /^#/g];
for (let i = 0; i < TURNS; i++) {
  word.lastIndex = start.lastIndex = 1;
  assertEquals(word.exec("1ab2")[0], "ab");
  assertEquals(word.test("1ab2") || start.test("a#"), false);
  assertEquals(`${word.lastIndex} ${start.lastIndex} ${RegExp.lastMatch}`, "0 0 ab");
}
assertThrows(TypeError, () => Object.freeze(word).exec("1"));

assertEquals("a\nb\n\nc".match(/\n/g).join("|"), "\n|\n|\n");
assertEquals(`${RegExp.leftContext}|${RegExp.rightContext}`, "a\nb\n|c");
assertEquals("\u0161\u0161a".match(/\u0161/g).length, 2);
assertEquals("a".match(/\u0161/g), null);
