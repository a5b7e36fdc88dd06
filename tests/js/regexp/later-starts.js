// After the start of the input, a search skips by what is known once `^` cannot match.
const long = "-".repeat(100);
const cases = [
  [/^ +| +$/g, "  a b  ", "#a b#"],
  [/^\s*|\s*$/g, "a b", "#a b#"],
  [/(^|[^\\])"q/g, `"q\\"q${long}"q`, `#\\"q${long.slice(1)}#`],
  [/(?:^|abc)d/g, `d${long}abcd-d`, `#${long}#-d`],
  [/(?:^|abc)d/g, `${long}d`, `${long}d`],
  [/(?=^|x)\w/g, "ax-yx", "##-y#"],
  [/(?!^)a/g, "aaa", "a##"],
  [/(?<=^a)b|^a/g, "abab", "##ab"],
  [/(?:^|,)a/gy, "a,a;a", "##;a"],
];
for (let round = 0; round < 3; round++) {
  for (const [pattern, input, expected] of cases) assertEquals(input.replace(pattern, "#"), expected);
}

// The legacy properties tell of the last match of a global search.
"a1b2c".replace(/(\d)/g, "");
assertEquals(RegExp.$1 + RegExp.rightContext, "2c");
"x".match(/\d/g);
assertEquals(RegExp.$1, "2");
