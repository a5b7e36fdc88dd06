// The short cuts for plain arrays agree with the general steps, which a proxy forces.
const samples = [[], [1, 2, 3, 4], [0.5, NaN, -0, 2], [1, , 3, ,], ["a", undefined, null, 2]];
const calls = [
  ["push", 0.5], ["push", "x", 7], ["pop"], ["shift"], ["unshift", 0.5, "y"], ["reverse"], ["sort"],
  ["splice", 0, 2], ["splice", 0, 2, 0.5], ["splice", 1, 1, "p", "q"], ["splice", 1, 2], ["splice", -1],
  ["fill", 7], ["fill", 0.5, 1, 2], ["copyWithin", 1, 0], ["copyWithin", 0, 2], ["slice", 1],
  ["concat", [0.5, , 1], "z"], ["toSpliced", 1, 1, 9], ["indexOf", 2], ["indexOf", 0], ["indexOf", undefined],
  ["lastIndexOf", 2, -1], ["lastIndexOf", 1, -9], ["includes", NaN], ["includes", undefined], ["includes", "a", 1],
];
const describe = (value) =>
  Array.isArray(value) ? `${value.length}: ${Object.entries(value).join("|")}` : String(value);

for (const sample of samples) {
  for (const [name, ...args] of calls) {
    const plain = sample.slice();
    const proxy = new Proxy(sample.slice(), {});
    assertEquals(`${name} ${describe(plain[name](...args))}`, `${name} ${describe(proxy[name](...args))}`);
    assertEquals(`${name} ${describe(plain)}`, `${name} ${describe(proxy)}`);
  }
}

const shrinking = [1, 2, 3];
assertEquals(describe(shrinking.slice({ valueOf: () => ((shrinking.length = 1), 0) })), "3: 0,1");

const queue = [];
for (let turn = 0; turn < 40; turn++) {
  queue.push(turn, turn);
  assertEquals(queue.shift(), turn >> 1);
}
assertEquals(queue.length, 40);

const joined = (...parts) => parts.join("");
const long = "x".repeat(40);
const strings = [1, joined("a", "c"), long + long, joined("a", "b"), long + "y", "ab"];
assertEquals([strings.indexOf("ab"), strings.lastIndexOf("ab"), strings.indexOf("ad")].join(), "3,5,-1");
assertEquals([strings.indexOf(joined(long, long)), strings.indexOf(joined(long, "y"))].join(), "2,4");

const growing = [1, 2];
assertEquals(Array.from(growing, (item, index) => (index === 0 && growing.push(3), item * 2)).join(), "2,4,6");
