// Walking a shape gives what the list of keys would, even when a getter changes the object.
const changing = () => ({
  get a() {
    delete this.b;
    Object.defineProperty(this, "c", { enumerable: false });
    this.d = "changed";
    this.added = 5;
    return 1;
  },
  b: 2,
  c: 3,
  d: 4,
});
assertEquals(Object.entries(changing()).join("|"), "a,1|d,changed");
assertEquals(Object.entries(Object.assign({}, changing())).join("|"), "a,1|d,changed");

const symbol = Symbol();
const order = [];
const recorder = new Proxy({}, { set: (_, key) => order.push(String(key)) });
Object.assign(recorder, { [symbol]: 0, b: 0, 2: 0, a: 0, 1: 0 }, null, "x");
assertEquals(order.join(), "1,2,b,a,Symbol(),0");

class WithPrivate {
  #hidden = 1;
  shown = 2;
}
assertEquals(Reflect.ownKeys(Object.assign({}, new WithPrivate())).join(), "shown");
assertEquals(Object.keys(new WithPrivate()).join(), "shown");

const table = { a: 1, b: 2, c: 3 };
delete table.a;
table.a = 4;
assertEquals(Object.keys(table).join(), "b,c,a");
assertEquals(Object.keys(Math).length, 0);
assert(Object.keys(Array.prototype[Symbol.unscopables]).includes("flat"));
