assertEquals("Stra\u00dfe \u00ff".toUpperCase(), "STRASSE \u0178");
assertEquals("\u039f\u03a3 \u03a3 \u039f\u03a3'\u039f".toLowerCase(), "\u03bf\u03c2 \u03c3 \u03bf\u03c3'\u03bf");
assertEquals("\u{10400}\ud800A".toLowerCase(), "\u{10428}\ud800a");
assertEquals(("Ab".repeat(100) + "\u00c9").toLowerCase(), "ab".repeat(100) + "\u00e9");

assertEquals("e\u0301\ud800\u0301".normalize(), "\u00e9\ud800\u0301");
assertEquals("\u1e9b\u0323".normalize("NFKD"), "s\u0323\u0307");
assertThrows(RangeError, () => "".normalize("nfc"));

assertEquals("o\u0308".localeCompare("\u00f6"), 0);
const words = ["_a", "1", "a", "A", "\u00e1", "ab", "B", "c\u00f4te", "coter", "Z"];
assertEquals(words.toReversed().sort((left, right) => left.localeCompare(right)).join(), words.join());

assertEquals([..."a\u{1f600}\ud83d"].map((part) => part.length).join(), "1,2,1");
assertEquals("\udc00\u{1f600}\ud800".toWellFormed(), "\ufffd\u{1f600}\ufffd");
assertEquals("x".padStart(6, "ab"), "ababax");
assertThrows(RangeError, () => "ab".repeat(2 ** 30));

assertEquals(encodeURIComponent("a b/\u00e9\u{1f600}"), "a%20b%2F%C3%A9%F0%9F%98%80");
assertEquals(decodeURI("%2f%41%C3%A9"), "%2fA\u00e9");
assertEquals(unescape(escape("\u00e9 \u20ac") + "%u12%"), "\u00e9 \u20ac%u12%");
assertThrows(URIError, () => encodeURI("\ud800"));
for (const malformed of ["%", "%C3", "%C0%80", "%ED%A0%80", "%80", "%FF"]) {
  assertThrows(URIError, () => decodeURIComponent(malformed));
}
