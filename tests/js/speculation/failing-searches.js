// A search that fails at its first unit makes no call, for as long as that is all that it would do.
const TURNS = 40; // Enough for `--eager`.

const warm = (method, regexp, text) => {
  const search = new Function("regexp", "text", `return regexp.${method}(text)`);
  for (let i = 0; i < TURNS; i++) assert(!search(regexp, text));
  return search;
};
for (const method of ["exec", "test"]) {
  for (const tail of ["", "\u0100"]) {
    const digit = /\d/y, search = warm(method, digit, "a1" + tail), at = (index) => Object.assign(digit, { lastIndex: index });
    assert(search(at(1), "a1" + tail));
    assertEquals(digit.lastIndex, 2);
    for (const index of [0, 2, 9, -1, 0.5, "0"]) assertEquals(`${!search(at(index), "a1b" + tail)} ${digit.lastIndex}`, "true 0");
    assert(search(at(-1), "1a") && search(at({ valueOf: () => 1 }), "a1") && search(at(0), 5));
    assert(search(/\u0131/y, "\u0131") && !search(/1/y, "\u0131") && search(/\d/, "a1") && search(/^b|1/, "a1") && search(/^1/m, "a\n1"));
    // Without the flags, `lastIndex` is neither used nor reset.
    const anchored = Object.assign(/^b/, { lastIndex: 1 });
    assertEquals(`${!search(anchored, "ab")} ${anchored.lastIndex} ${!search(anchored, "ba")}`, "true 1 false");
    at(0).compile("a", "y");
    assert(search(digit, "a1" + tail));
    assertThrows(TypeError, () => search(Object.freeze(/\d/y), "a"));
  }
}
const test = warm("test", /^b/, "a");
assert(test(Object.assign(/^b/, { exec: () => ({}) }), "a"));
RegExp.prototype.exec = () => ({});
assert(test(/^b/, "a"));
