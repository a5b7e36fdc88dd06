// Frozen and sealed objects and arrays are read inline, and are never written by the paths for open ones.
function same(got, want) { if (!Object.is(got, want)) throw new Error(`got ${String(got)}, want ${String(want)}`); }
function warm(step) { for (let i = 0; i < 30000; i++) step(i); }
function throws(type, step) { try { step(); } catch (error) { return same(error.constructor, type); } same("no error", type.name); }

const sum = (array) => { let total = 0; for (let i = 0; i < array.length; i++) total += array[i]; return total; };
const iterate = (array) => { let total = 0; for (const item of array) total += item; return total; };
const frozen = Object.freeze([1, 2, 3]);
warm(() => same(sum(frozen) + iterate(frozen), 12));
same(sum(Object.freeze([1, , 3])), NaN);
same(iterate(Object.freeze([0.5, "a"])), "0.5a");
same(sum(Object.defineProperty([1, 2], 1, { get: () => 5 })), 6);

const put = (array, index, value) => { "use strict"; array[index] = value; };
const [push, pop] = [(array) => array.push(1), (array) => array.pop()], open = [1, 2];
warm((i) => { put(open, 0, i); push(open); pop(open); });
const sealed = Object.seal([1, 2]);
put(sealed, 0, 5);
for (const array of [frozen, sealed]) {
  for (const change of [push, pop, () => put(array, 3, 1)]) throws(TypeError, () => change(array));
}
throws(TypeError, () => put(frozen, 0, 9));
same(`${frozen};${sealed}`, "1,2,3;5,2");

const update = (state, x) => Object.freeze({ ...state, x }), assign = (state) => { "use strict"; state.y = 3; };
let state = { x: 0, y: 1 };
warm((i) => { assign({ x: i, y: 1 }); state = update(state, i); });
throws(TypeError, () => assign(state));
same(JSON.stringify([state, Object.isFrozen({ ...state })]), '[{"x":29999,"y":1},false]');
console.log("ok");
