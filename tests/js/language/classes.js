// Classes: the order of initialisation, `super`, and private members.

const log = [];
class Base {
  field = log.push("base field");
  static count = 0;
  constructor(value) {
    log.push(`base ${new.target.name}`);
    this.value = value;
  }
  get double() {
    return this.value * 2;
  }
  static make() {
    return new this(7);
  }
}
class Derived extends Base {
  other = log.push("derived field");
  static {
    this.count = super.count + 1;
  }
  constructor(value) {
    assertThrows(ReferenceError, () => this);
    (() => super(value + 1))();
    log.push("derived");
  }
  get double() {
    return super.double + 1;
  }
}
assertEquals(Derived.make().double, 17);
assertEquals(log.join(), "base field,base Derived,derived field,derived");
assertEquals(`${Base.count},${Derived.count}`, "0,1");
assertThrows(TypeError, () => Base(1));
assertThrows(TypeError, () => class extends (() => {}) {});

class Returns extends Base {
  constructor(result) {
    return result;
  }
}
assertEquals(new Returns(log), log);
assertThrows(ReferenceError, () => new Returns(undefined));
assertThrows(TypeError, () => new Returns(1));

// Each evaluation of a class has its own private names.
const makeBox = () =>
  class {
    #content = 1;
    get #next() {
      return ++this.#content;
    }
    #twice() {
      return this.#next + this.#next;
    }
    static open(box) {
      return box.#twice();
    }
    static is(box) {
      return #content in box;
    }
  };
const [Box, OtherBox] = [makeBox(), makeBox()];
for (let turn = 0; turn < 3; turn++) {
  assertEquals(Box.open(Object.freeze(new Box())), 5);
  assertThrows(TypeError, () => OtherBox.open(new Box()));
  assert(Box.is(new Box()) && !Box.is(new OtherBox()));
}

class List extends Array {}
assertEquals(new List(1, 2, 3).map((x) => x).constructor, List);
