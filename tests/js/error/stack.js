/** The headline, then the name and line of each frame. */
const summary = (error) => error.stack.replace(/\n {4}at (?:(\w+) \()?.*:(\d+):\d+\)?/g, " $1@$2");

class Custom extends Error {
  name = "Custom";
}
const make = (type) => new type("made");
assertEquals(summary(make(TypeError)), "TypeError: made make@7 @8");
assertEquals(summary(make(Custom)), "Custom: made make@7 @9");

function Old() {
  Error.captureStackTrace(this, Old);
}
assertEquals(summary(make(Old)), "Error make@7 @14");

const replaced = make(Error);
replaced.stack = "mine";
assertEquals(replaced.stack, "mine");
Error.captureStackTrace(replaced);
assertEquals(summary(replaced), "Error: made @19");

assert(eval("\n new Error").stack.includes("stack.js > eval:2:2"));

Error.prototype.stack = "for all";
Error.stackTraceLimit = 1;
assertEquals(summary(make(Error)), "Error: made make@7");
Error.stackTraceLimit = 0;
assert(!assertThrows(TypeError, () => null.x).stack.includes("\n"));
