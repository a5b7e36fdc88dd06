// A key of a `for-in` finds its value by its place only in an object of the shape that it was listed from.
function same(got, want) { if (!Object.is(got, want)) throw new Error(`got ${String(got)}, want ${String(want)}`); }
function warm(step) { for (let i = 0; i < 30000; i++) step(i); }

function show(listed, read, change) {
  let text = "";
  for (const key in listed) {
    change?.(key);
    text += `${key}${read[key]}${Object.hasOwn(read, key) ? "" : "?"}`;
  }
  return text;
}
const make = () => ({ a: 1, b: 2 }), grown = {};
for (const key of "abcdefg") grown[key] = key.charCodeAt() - 96;
warm((i) => same(show(make(), make(), i & 1 ? undefined : () => {}), "a1b2"));
same(show(grown, grown), "a1b2c3d4e5f6g7");
same(show(grown, make()), "a1b2cundefined?dundefined?eundefined?fundefined?gundefined?");
same(show(make(), { b: 3, a: 4 }), "a4b3");
same(show(make(), { __proto__: make() }), "a1?b2?");
const hidden = Object.defineProperty({}, "z", { value: 0 });
const others = [Object.assign(hidden, make()), { get a() { return 1; }, b: 2 }, { [Symbol()]: 0, a: 1, b: 2 }, Object.assign([], make()), Object.assign(new Date(), make())];
for (const object of others) same(show(object, object) + show(object, object), "a1b2a1b2");
let object = make();
same(show(object, object, () => object.b++), "a1b4");
object = make();
same(show(object, object, (key) => delete object[key]), "aundefined?bundefined?");
console.log("ok");
