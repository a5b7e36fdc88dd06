// Patterns: defaults, rest, the order of evaluation, and closing iterators.

const { a, b: [c = 3, , ...others] = [], ["d" + 1]: d = a + c, ...rest } = { a: 1, b: [, 0, 5, 6], e: 7 };
assertEquals([a, c, others, d, JSON.stringify(rest)].join("|"), '1|3|5,6|4|{"e":7}');
assertThrows(TypeError, () => (({}) => {})(null));
assertThrows(TypeError, () => (([]) => {})({}));

(function () {
  let x = 1;
  let y = 2;
  [x, y] = [y, x];
  assertEquals(`${x},${y}`, "2,1");
  let node = { value: "outer", node: { value: "inner" } };
  ({ node, value: x } = node);
  assertEquals(`${x},${node.value}`, "outer,inner");
  const [named = () => {}] = [];
  assertEquals(named.name, "named");
})();

const log = [];
function counting(limit) {
  let count = 0;
  return {
    [Symbol.iterator]() {
      return this;
    },
    next() {
      log.push("next");
      return { value: undefined, done: count++ >= limit };
    },
    return() {
      log.push("return");
      return {};
    },
  };
}
const drain = () => log.splice(0).join();
const target = () => (log.push("target"), {});

[target().x] = counting(5);
assertEquals(drain(), "target,next,return");
[, , ,] = counting(1);
assertEquals(drain(), "next,next");
assertThrows(TypeError, () => ([target().x = null.y] = counting(5)));
assertEquals(drain(), "target,next,return");
