// Spreads copy storage only while no script could tell, and each regexp literal is a new object.
function same(got, want) { if (!Object.is(got, want)) throw new Error(`got ${String(got)}, want ${String(want)}`); }
function warm(step) { for (let i = 0; i < 30000; i++) step(i); }

const copy = (source) => ({ ...source, z: 0 }), plain = { x: 1, y: 2 };
warm(() => same(copy(plain).y, 2));
copy(plain).x = 5;
const sources = [plain, { get x() { return 3; }, y: 2 }, Object.defineProperty({ x: 1, y: 2 }, "x", { enumerable: false }), Object.assign({ x: 1, y: 2 }, [7]), null, "a"];
same(JSON.stringify(sources.map(copy)), '[{"x":1,"y":2,"z":0},{"x":3,"y":2,"z":0},{"y":2,"z":0},{"0":7,"x":1,"y":2,"z":0},{"z":0},{"0":"a","z":0}]');

let parent = { x: 1 };
const derive = () => Object.create(parent), bare = () => Object.create(null);
warm(() => same(derive().x + ("toString" in bare()), 1));
parent = { x: 2 };
same(derive().x, 2);

const regexp = () => /a/g;
warm(() => regexp().test("a"));
regexp().compile("b");
same(`${regexp()} ${regexp().lastIndex} ${regexp() === regexp()}`, "/a/g 0 false");

const list = (items) => [0, ...items], rest = (...items) => items, numbers = [1, 2], set = new Set(numbers), map = new Map([numbers]);
warm(() => same(list(numbers).length + rest(...numbers).length, 5));
warm((i) => i % 16 || same(list(set).length + new Set(set).size + new Map(map).size, 6));
same(JSON.stringify([list([0.5, , "a"]), rest(...[, 1]), 1 in list([, 1])]), '[[0,0.5,null,"a"],[null,1],true]');
Object.getPrototypeOf(set.values()).next = () => ({ done: true });
Map.prototype.set = () => {};
same(list(set).length + new Set(set).size + new Map(map).size, 1);
Array.prototype[Symbol.iterator] = function* () { yield 8; };
same(list(numbers).join() + rest(...numbers).join(), "0,88");
console.log("ok");
