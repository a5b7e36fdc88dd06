// Recurses for ever in each way that takes native stack, and then once more with no `catch`.
const descend = () => descend() + 1;
const nest = (open, close) => `${open.repeat(400)}0${close.repeat(400)}`;
const ways = {
  calls: descend,
  conversions: () => `${{ toString() { return `${this}`; } }}`,
  callbacks: function again() { "a".replace("a", again); },
  numbers: function again() { (1e300).toString(3); Number(`${Math.sin(1e300)}`); +{ valueOf: again }; },
  evaluation: function again() { eval("+{ valueOf: again }"); },
  parser: () => eval(nest("(", ")")),
  functions: () => eval(nest("()=>", "")),
  parse: () => JSON.parse(nest("[", "]")),
  stringify: () => JSON.stringify({ toJSON() { return [this]; } }),
};
for (const name in ways) {
  try {
    ways[name]();
  } catch (error) {
    print(`${name}: ${error.name}`);
  }
}
descend();
