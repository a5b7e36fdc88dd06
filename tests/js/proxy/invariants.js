// A trap cannot contradict what its target has promised, and endless chains are a RangeError.
const frozen = Object.freeze({ a: 1 });
assertThrows(TypeError, () => new Proxy(frozen, { get: () => 2 }).a);
assertThrows(TypeError, () => "a" in new Proxy(frozen, { has: () => false }));
assertThrows(TypeError, () => Reflect.ownKeys(new Proxy(frozen, { ownKeys: () => ["b"] })));
assertThrows(TypeError, () => Reflect.ownKeys(new Proxy(frozen, { ownKeys: () => ["a", "b"] })));
assertThrows(TypeError, () => Reflect.ownKeys(new Proxy({}, { ownKeys: () => ["1", "1"] })));
assertEquals(Reflect.ownKeys(new Proxy({}, { ownKeys: () => ["b", "4294967294", "1"] })).join(), "b,4294967294,1");

const { proxy, revoke } = Proxy.revocable(class {}, {});
assertEquals(typeof new proxy(), "object");
revoke();
assertEquals(typeof proxy, "function");
assertThrows(TypeError, () => new proxy());

const looped = {};
Object.setPrototypeOf(looped, new Proxy(looped, {}));
assertThrows(RangeError, () => looped.missing);
