// Direct and indirect eval.

var where = "global";
(function () {
  const where = "local";
  assertEquals(eval("where"), "local");
  assertEquals((0, eval)("where"), "global");
  assertEquals(eval("eval('() => where')")(), "local");
})();

(function () {
  const read = () => where;
  assertEquals(read(), "global");
  eval("var where = 'added'; let hidden");
  assertEquals(read(), "added");
  assertEquals(typeof hidden, "undefined");
  assert(delete where);
  assertEquals(read(), "global");
})();

(function () {
  "use strict";
  eval("var own = 1");
  assertEquals(typeof own, "undefined");
})();

assertThrows(SyntaxError, () => {
  let taken;
  eval("var taken");
});

assertEquals(eval("1; if (false) 2;"), undefined);
assertEquals(eval("3; var x = 4;"), 3);
assertEquals(eval("do { try { 5; break; } finally { 6; } } while (0)"), 5);

class Secretive extends Array {
  #secret = 42;
  constructor() {
    eval("super(1, 2)");
    this.found = eval("[this.#secret, super.join('+'), new.target.name, arguments.length]").join();
  }
}
assertEquals(new Secretive(0).found, "42,1+2,Secretive,1");
