// Calls, shapes and prototypes that change while compiled code is using them.
const log = [];
class Base {
  #secret = 1;
  constructor(x) { this.x = x; this.y = x + 1; }
  get sum() { return this.x + this.y + this.#secret; }
  set sum(value) { this.#secret = value; }
  name() { return "base"; }
}
class Derived extends Base {
  name() { return super.name() + "+"; }
}
function Old() { this.init.apply(this, arguments); }
Old.prototype.init = function (a, b) { this.a = a; this.b = b; this.count = arguments.length; };
function rest(first, ...others) { return first + others.length + arguments[1]; }
var scale = 2;
for (let i = 0; i < 120; i++) {
  const object = i % 3 ? new Base(i) : new Derived(i / 2);
  object.sum = i * scale;
  const old = i % 2 ? new Old(i) : new Old(i, 2, 3);
  log.push(object.sum, object.name(), object instanceof Derived, old.b, old.count, rest.call(null, i, i), object.late);
  for (const [key, value] of Object.entries(old)) log.push(key, value);
  try {
    if (i % 40 === 39) null.x;
  } catch (error) {
    log.push(error.name);
  }
  if (i === 30) Base.prototype.name = () => "patched";
  if (i === 50) Object.prototype.late = "here";
  if (i === 70) scale = 0.5;
  if (i === 80) Old.prototype = { init() { this.b = "new"; } };
  if (i === 90) Object.defineProperty(Base.prototype, "y", { set(value) { log.push("set" + value); } });
  if (i === 100) Object.setPrototypeOf(Derived.prototype, { name: () => "other" });
}
log.join();
