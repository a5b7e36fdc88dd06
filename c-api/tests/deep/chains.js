// Hot functions whose source is flat, but whose graphs have long chains: of objects, of blocks and of values.
const shapes = [
  "let o = null;" + "o = { o };".repeat(400) + "return x > 15 ? o : 0;",
  "let o = null;" + "o = [o];".repeat(400) + "return x > 15 ? o : 0;",
  "let f = null;" + "{ const g = f; f = () => g; }".repeat(200) + "return x > 15 ? f : 0;",
  "let o = null;" + "o = { o };".repeat(300) + "globalThis.escaped = o;",
  "let o = null;" + "o = x & 1 ? { o, a: 1 } : { o, a: 2 };".repeat(100) + "return o.a;",
  "if (x & 1) x += 3; else x ^= 5;".repeat(400) + "return x;",
  "x = (x * 3 + 1) | 0;".repeat(1000) + "return x;",
  "x = x * 0.5 + 1;".repeat(1000) + "return x;",
  "for (let i = 0; i < 1; i++) x++;".repeat(60) + "return x;",
];
for (const shape of shapes) {
  const f = new Function("x", shape);
  for (let i = 0; i < 20; i++) f(i);
}
