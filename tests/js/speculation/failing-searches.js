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

// With as little input as a match needs, a pattern that is not anchored also has one place to start.
const short = warm("test", /[bc]d?/, "a");
assert(short(/[bc]d?/, "ab") && short(/[bc]d?/, "c") && short(/b?/, "a") && short(/(?<=a)/, "a") && short(/b|$/, "a"));
assert(!short(/[bc]d/, "ab") && short(/[bc]d/, "abd") && !short(/[bc]d?/, ""));

// `match` is `exec` unless the pattern is global, or any getter of a flag has changed.
const warmMatch = () => {
  const match = new Function("regexp", "text", "return text.match(regexp)");
  for (let i = 0; i < TURNS; i++) assertEquals(match(/^b/, "ab"), null);
  return match;
};
const global = Object.assign(/b/gy, { lastIndex: 1 });
assertEquals(`${warmMatch()(global, "ba")} ${global.lastIndex}`, "b 0");
assertEquals(`${warmMatch()("b", "ab")} ${warmMatch()(/^b/, new String("b"))}`, "b b");
for (const key of ["flags", "hasIndices", "sticky", "exec", Symbol.match]) {
  const match = warmMatch(), original = Object.getOwnPropertyDescriptor(RegExp.prototype, key);
  let reads = 0;
  const get = function () { reads++; return original.get ? original.get.call(this) : original.value; };
  Object.defineProperty(RegExp.prototype, key, { get });
  assertEquals(`${match(/^b/, "ab")} ${reads}`, "null 1");
  Object.defineProperty(RegExp.prototype, key, original);
}
const test = warm("test", /^b/, "a");
assert(test(Object.assign(/^b/, { exec: () => ({}) }), "a"));
RegExp.prototype.exec = () => ({});
assert(test(/^b/, "a"));
