// Hot functions whose source is nested, as deep as the parser takes.
const shapes = [
  (n) => "let s = 0;" + "for (let i = 0; i < 1 + (x & 0); i++) {".repeat(n) + "s += x;" + "}".repeat(n) + "return s;",
  (n) => "if (x >= 0) {".repeat(n) + "x++;" + "} else x--;".repeat(n) + "return x;",
  (n) => "try {".repeat(n) + "x++;" + "} finally { x++; }".repeat(n) + "return x;",
  (n) => "return " + "(x + ".repeat(n) + "1" + ")".repeat(n),
  (n) => "const o = " + "{ a: [".repeat(n) + "x" + "] }".repeat(n) + "; return x > 15 ? o : 0;",
  (n) => "return " + "(() => ".repeat(n) + "x" + ")()".repeat(n),
];
for (const shape of shapes) {
  for (const depth of [4, 12, 60]) {
    try {
      const f = new Function("x", shape(depth));
      for (let i = 0; i < 20; i++) f(i);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
    }
  }
}
