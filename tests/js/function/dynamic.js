assertEquals(Function("é", "b = 2", "return é + b")(1), 3);
assertEquals(String(Function("a", "b", "body")), "function anonymous(a,b\n) {\nbody\n}");
assertThrows(SyntaxError, () => Function("/*", "*/) {"));
assertThrows(SyntaxError, () => Function("}); (function () {"));

const GeneratorFunction = function* () {}.constructor;
assertEquals(GeneratorFunction("yield 5")().next().value, 5);

class Derived extends Function {}
assert(new Derived("") instanceof Derived);

var where = "global";
assertEquals(((where) => (0, eval)("where"))("local"), "global");
