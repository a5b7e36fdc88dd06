// Long text is searched a window at a time. Matches must be found across a window's edge, in both
// directions and in both widths.
for (const filler of ["a", "\u03b1"]) {
  for (const offset of [65534, 65535, 65536]) {
    assertEquals((filler.repeat(offset) + "xyz" + filler).indexOf("xyz"), offset);
    assertEquals((filler + "xyz" + filler.repeat(offset)).lastIndexOf("xyz"), 1);
  }
}

assertEquals("abcabc".lastIndexOf("bc", 3), 1);
assertEquals("abc".lastIndexOf("", NaN), 3);
assertEquals("abc".lastIndexOf("a", -5), 0);
assertEquals("abc".indexOf("", 9), 3);
assertEquals("abc".indexOf("abcd"), -1);
// The low byte of a wide unit is not that unit.
assertEquals("abc".indexOf("\u0161"), -1);
assertEquals("\u0161a".indexOf("a"), 1);
assert("abc".endsWith("ab", 2) && !"abc".endsWith("abc", 2) && "abc".startsWith("bc", 1));
assertThrows(TypeError, () => "abc".includes(/b/));

assertEquals("a,b,,c,".split(",").join("|"), "a|b||c|");
assertEquals("abc".split("", 2).join("|"), "a|b");
assertEquals("".split("").length, 0);
assertEquals("".split(",").length, 1);
assertEquals("abc".replaceAll("", "-"), "-a-b-c-");
assertEquals("abc".replace("b", "[$$|$&|$`|$'|$1|$<x>|$]"), "a[$|b|a|c|$1|$<x>|$]c");
assertEquals("aXbX".replaceAll("X", (match, index, whole) => index + whole), "a1aXbXb3aXbX");

// Two-byte text with many near misses is searched by hashing.
{
  const half = "\u03b1".repeat(40), needle = `${half}b${half}`, filler = "\u03b1".repeat(300);
  const text = `${filler}${needle}${filler}${needle}${filler}`;
  assertEquals(text.indexOf(needle), 300);
  assertEquals(text.lastIndexOf(needle), 681);
  assertEquals(`${filler}${needle}`.indexOf(needle), 300);
  assertEquals(`${needle}${filler}`.lastIndexOf(needle), 0);
  assertEquals(filler.indexOf(needle), -1);
}
