// An instance of a subclass takes the specification's steps, and a plain one takes the short cuts.
class Stepwise extends RegExp {}

const operations = [
  (regexp, text) => text.match(regexp),
  (regexp, text) => text.search(regexp),
  (regexp, text) => text.split(regexp),
  (regexp, text) => text.split(regexp, 2),
  (regexp, text) => text.replace(regexp, "<$&|$1|$01|$10|$<x>|$`>"),
  (regexp, text) => text.replace(regexp, (...parts) => JSON.stringify(parts)),
  (regexp, text) => [...regexp[Symbol.matchAll](text)],
];

function outcome(Constructor, source, flags, text, operation) {
  const regexp = new Constructor(source, flags);
  regexp.lastIndex = 1;
  return JSON.stringify([operation(regexp, text), regexp.lastIndex]);
}

for (const source of ["(b)?", "(?<x>a)|(?<x>b)", "$"]) {
  for (const flags of ["", "gu", "y"]) {
    for (const text of ["", "ab\u{1f600}b"]) {
      for (const operation of operations) {
        assertEquals(outcome(RegExp, source, flags, text, operation), outcome(Stepwise, source, flags, text, operation));
      }
    }
  }
}
