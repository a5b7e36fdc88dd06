// Runs of marks are ordered and composed whatever their length.
const [ACUTE, GRAVE, DOT_BELOW] = ["\u0301", "\u0300", "\u0323"];
for (const count of [1, 9, 300]) {
  const text = "a" + (ACUTE + DOT_BELOW + GRAVE).repeat(count);
  assertEquals(text.normalize("NFD"), "a" + DOT_BELOW.repeat(count) + (ACUTE + GRAVE).repeat(count));
  assertEquals(text.normalize("NFC"), "\u1EA1" + DOT_BELOW.repeat(count - 1) + (ACUTE + GRAVE).repeat(count));
}
assertEquals("\u1112\u1161\u11AB".normalize("NFC"), "\uD55C");
assertEquals("\uD55C".normalize("NFD"), "\u1112\u1161\u11AB");
assertEquals("\u1112\u0301\u1161".normalize("NFC"), "\u1112\u0301\u1161");
assertEquals("\uFF76\uFF9E\uFDFA".normalize("NFKC").length, 19);
assertEquals("e\uD800\u0301".normalize("NFC"), "e\uD800\u0301");
