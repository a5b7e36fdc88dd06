// Compiled code knows from an object's shape whether it has a name, in `with` and beside a direct `eval`.
const TURNS = 40; // Enough for `--eager`.

const read = new Function("scope", "x", "with (scope) return x");
const warm = (scope, expected) => {
  for (let i = 0; i < TURNS; i++) assertEquals(read(scope, "outer"), expected);
};
const parent = {}, heir = Object.create(parent);
warm(heir, "outer");
parent.x = "inherited";
warm(heir, "inherited");
parent[Symbol.unscopables] = { x: true };
warm(heir, "outer");
parent[Symbol.unscopables].x = false;
warm(heir, "inherited");
warm({ x: "own" }, "own");
warm({ get x() { return "got"; } }, "got");
warm(new Proxy({}, { has: (_, key) => key === "x", get: (_, key) => (key === "x" ? "trapped" : undefined) }), "trapped");
Object.prototype[Symbol.unscopables] = { x: true };
warm({ x: "own" }, "outer");
delete Object.prototype[Symbol.unscopables];

const declare = new Function("text", "var y = 1; return (function () { const peek = () => y, seen = [];" +
  `for (let i = 0; i < ${3 * TURNS}; i++) seen.push(peek(), i % ${TURNS} ? 0 : eval(text[i / ${TURNS}])); return seen; })()`);
const seen = declare(["0", "var y = 2; 0", "delete y; 0"]).filter(Boolean);
assertEquals(seen.join(""), "1".repeat(TURNS + 1) + "2".repeat(TURNS) + "1".repeat(TURNS - 1));
