assertEquals(JSON.stringify([undefined, () => {}, NaN, -0, , new String("s"), Object(true)]), '[null,null,null,0,null,"s",true]');
assertEquals(JSON.stringify('a long "text"/\u001f\ud800\u{1f600}\\'), '"a long \\"text\\"/\\u001f\\ud800\u{1f600}\\\\"');
assertEquals(JSON.stringify({ a: [], b: { c: undefined }, d: [1] }, null, 1), '{\n "a": [],\n "b": {},\n "d": [\n  1\n ]\n}');
assertEquals(JSON.stringify({ a: 1, b: 2, 3: 4 }, ["b", 3, "b"]), '{"b":2,"3":4}');
assertEquals(JSON.stringify({ id: JSON.rawJSON("12345678901234567890") }), '{"id":12345678901234567890}');
assertThrows(SyntaxError, () => JSON.rawJSON("[]"));

// The keys are listed first, and each value is read when its turn comes.
const changing = {
  first: {
    toJSON() {
      delete changing.second;
      changing.third = "new";
      changing.fourth = 4;
      return 1;
    },
  },
  second: 2,
  third: "old",
};
assertEquals(JSON.stringify(changing), '{"first":1,"third":"new"}');

const shared = {};
assertEquals(JSON.stringify([shared, shared]), "[{},{}]");
shared.inner = [shared];
assertThrows(TypeError, () => JSON.stringify(shared));
