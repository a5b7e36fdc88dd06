// Hot regular expressions that are nested or long.
const shapes = [
  (n) => "(a|".repeat(n) + "b" + ")".repeat(n),
  (n) => "(?:a".repeat(n) + ")?".repeat(n),
  (n) => "(?=".repeat(n) + "a" + ")".repeat(n),
  (n) => "(?:a|b)?".repeat(5 * n),
  (n) => "[\\p{L}\\d]?".repeat(n),
];
for (const shape of shapes) {
  for (const size of [4, 12, 60]) {
    try {
      const pattern = new RegExp(shape(size), "iu");
      for (let i = 0; i < 20; i++) pattern.test(i % 2 ? "aab" : "aaβ");
    } catch (error) {
      if (!(error instanceof RangeError || error instanceof SyntaxError)) throw error;
    }
  }
}
