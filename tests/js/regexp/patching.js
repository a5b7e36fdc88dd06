// Short cuts must end as soon as a script could tell, even in the middle of a call.
const own = /a/;
own.exec = () => null;
assertEquals("a".replace(own, "b"), "a");

assertThrows(TypeError, () => "a".replace(Object.freeze(/a/g), "b"));

const recompiled = /a/g;
assertEquals("aab".replace(recompiled, () => (recompiled.compile("b", "g"), "x")), "xxb");

const patcher = {
  toString() {
    RegExp.prototype.exec = () => null;
    return "b";
  },
};
assertEquals("a".replace(/a/, patcher), "a");
assertEquals(/a/.test("a"), false);
