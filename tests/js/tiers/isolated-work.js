// Pure natives and slow paths run with the frames left as they are. When one has to call or throw after all, it
// does so once, and sees whole frames.
const expressions = [
  "text.indexOf(operand)",
  "text.slice(operand)",
  "Math.hypot(operand, 4)",
  "Object.keys(operand).length",
  "[1, 2].includes(2, operand)",
  "`${operand}:${i}`",
  "operand * 2n",
  "operand.missing",
  "'missing' in operand",
];
let copies = 0;
for (const expression of expressions) {
  const usual = expression.includes("2n") ? "3n" : expression.includes(" in ") ? "new Proxy({}, {})" : "true";
  const make = rounds => Function("last", `// ${copies++}
    const text = "is it true";
    function inner(operand, i) { const pair = { i, operand }; const result = ${expression}; return result + ":" + pair.i; }
    function outer(operand, i) { return inner(operand, i); }
    for (let i = 0; i < ${rounds}; i++) outer(${usual}, i);
    try { return outer(last, 5); } catch (error) { return error.name + /inner[^]*outer/.test(error.stack); }`);
  for (const kind of ["proxy", "throwing", "symbol"]) {
    const outcome = rounds => {
      const log = [];
      const trap = (_, key) => {
        log.push(key, /inner[^]*outer/.test(new Error().stack));
        if (kind === "throwing") throw new RangeError();
        return key === "ownKeys" ? () => [] : () => undefined;
      };
      const last = kind === "symbol" ? Symbol() : new Proxy({}, new Proxy({}, { get: trap }));
      return make(rounds)(last) + log.map(String);
    };
    const [cold, hot] = [outcome(0), outcome(9000)];
    if (cold !== hot) throw new Error(`${expression} with a ${kind}: got ${hot}, want ${cold}`);
  }
}
console.log("ok");
