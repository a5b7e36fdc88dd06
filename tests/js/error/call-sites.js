/** @returns {object[]} the call sites of its caller */
function sitesHere() {
  const holder = {};
  Error.prepareStackTrace = (_, sites) => sites;
  Error.captureStackTrace(holder, sitesHere);
  const sites = holder.stack;
  Error.prepareStackTrace = undefined;
  return sites;
}

class Order {
  constructor() { this.sites = this.bill(); }
  bill() { return ["😀", sitesHere()][1]; }
}
const [method, constructor, top] = new Order().sites;
assertEquals([method.getFunctionName(), method.getMethodName(), method.isToplevel()].join(), "bill,bill,false");
assertEquals([method.getLineNumber(), method.getColumnNumber(), method.getEnclosingLineNumber()].join(), "13,26,13");
assert(method.getFileName().endsWith("call-sites.js") && !method.isNative() && !method.isEval());
assert(constructor.isConstructor() && `${constructor}`.startsWith("new Order ("));
assertEquals(top.getFunctionName(), null);
assertEquals(method.getFunction() ?? method.getThis(), undefined);
assert(eval("sitesHere()")[0].isEval());
assertThrows(TypeError, () => method.getLineNumber.call({}));

// It is asked once for each error, and not about errors of its own.
let count = 0;
Error.prepareStackTrace = (error) => `${++count} ${error.message} ${new Error("inner").stack.split("\n")[0]}`;
const error = new Error("outer");
assertEquals(error.stack + error.stack, "1 outer Error: inner".repeat(2));
Error.prepareStackTrace = () => { throw new RangeError(); };
assertThrows(RangeError, () => new Error().stack);
Error.prepareStackTrace = undefined;

for (const made of [new TypeError(), assertThrows(TypeError, () => null.x), new AggregateError([])]) {
  assert(Object.hasOwn(made, "stack") && !Object.keys(made).includes("stack"));
  const heir = Object.create(made);
  assertEquals(heir.stack, made.stack);
  heir.stack = "mine";
  assert(heir.stack === "mine" && made.stack !== "mine");
  delete made.stack;
  assertEquals(made.stack, undefined);
}

assertEquals(assertThrows(TypeError, () => { const [a] = 5; }).message, "5 is not iterable");
assertEquals(assertThrows(TypeError, () => [...error.missing]).message, "error.missing is not iterable");
assertEquals(assertThrows(TypeError, () => Math.max(...Math.PI)).message, "Math.PI is not iterable");
