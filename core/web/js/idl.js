// Web IDL: interfaces, and the conversion of arguments.

// An instance of an interface keeps its state in a *record*, which scripts cannot reach. A record's `kind` is the
// name of its base interface, and its `subkind` that of a derived one.
function recordsPart() {
  class Adopter {
    constructor(object) { return object; }
  }

  class Holder extends Adopter {
    #record;

    constructor(object, record) {
      super(object);
      this.#record = record;
    }

    static recordOf = (object) => (typeof object === "object" && object !== null && #record in object ? object.#record : undefined);
  }

  const { recordOf } = Holder;
  const attach = (object, record) => new Holder(object, record);

  function find(object, kind) {
    const record = recordOf(object);
    return record !== undefined && (record.kind === kind || record.subkind === kind) ? record : undefined;
  }

  // Gives the function that gets the record of an instance of `kind`, and refuses all else.
  const brand = (kind) => (object) => find(object, kind) ?? illegal(`the value is not a ${kind}`);
  const create = (Class, record) => attach(Object.create(Class.prototype), record);
  return { attach, brand, create, find, recordOf };
}

function illegal(message = "this interface has no constructor") {
  throw new TypeError(message);
}

// Gives each class the attributes of an interface, and gives them back.
function interfaces(classes) {
  const enumerable = { __proto__: null, enumerable: true };
  for (const name of each(Object.keys(classes))) {
    const Class = classes[name];
    const { prototype } = Class;
    for (const key of each(Object.getOwnPropertyNames(prototype))) {
      if (key !== "constructor") Object.defineProperty(prototype, key, enumerable);
    }
    for (const key of each(Object.getOwnPropertyNames(Class))) {
      if (key !== "length" && key !== "name" && key !== "prototype") Object.defineProperty(Class, key, enumerable);
    }
    Object.defineProperty(prototype, Symbol.toStringTag, { __proto__: null, value: name, configurable: true });
  }
  return classes;
}

function defineConstants(Class, constants) {
  for (const name of each(Object.keys(constants))) {
    const descriptor = { __proto__: null, value: constants[name], enumerable: true };
    Object.defineProperty(Class, name, descriptor);
    Object.defineProperty(Class.prototype, name, descriptor);
  }
}

// Makes the console show an instance by its name, and by the object that `fieldsOf` gives for it.
function showAs(Class, fieldsOf) {
  const { name } = Class;
  defineHidden(Class.prototype, Symbol.for("nodejs.util.inspect.custom"), function (depth, options, inspect) {
    return depth < 0 ? `[${name}]` : `${name} ${inspect(fieldsOf(this), options)}`;
  });
}

// Likewise, by the getters that `names` lists.
function showGetters(Class, names) {
  showAs(Class, (object) => {
    const fields = {};
    for (const name of each(names.$split(" "))) define(fields, name, object[name]);
    return fields;
  });
}

// Gives `Class` the members of an iterable of pairs. `pairsOf` gives an instance's current list of them.
function definePairIterable(Class, pairsOf) {
  const { brand, create } = part("recordsPart");
  const kind = `${Class.name} Iterator`;
  const own = brand(kind);
  const prototype = {
    __proto__: IteratorPrototype,
    next() {
      const iterator = own(this);
      const pairs = pairsOf(iterator.owner);
      if (iterator.index >= pairs.length) return { value: undefined, done: true };
      return { value: iterator.pick(pairs[iterator.index++]), done: false };
    },
  };
  Object.defineProperty(prototype, Symbol.toStringTag, { __proto__: null, value: kind, configurable: true });

  function iterate(owner, pick) {
    pairsOf(owner);
    return create({ prototype }, { kind, subkind: "", owner, pick, index: 0 });
  }

  const members = {
    entries() { return iterate(this, (pair) => [pair[0], pair[1]]); },
    keys() { return iterate(this, (pair) => pair[0]); },
    values() { return iterate(this, (pair) => pair[1]); },
    forEach(callback, receiver = undefined) {
      pairsOf(this);
      requireCallable(callback);
      for (let index = 0, pairs; index < (pairs = pairsOf(this)).length; index++) {
        $call(callback, receiver, pairs[index][1], pairs[index][0], this);
      }
    },
  };
  for (const name of each(Object.keys(members))) define(Class.prototype, name, members[name]);
  defineHidden(Class.prototype, Symbol.iterator, members.entries);
}

// Gives `pairs` with the first of this name replaced and the others gone, or with the pair added.
function withPair(pairs, name, value) {
  const first = pairs.$findIndex((pair) => pair[0] === name);
  const kept = pairs.$filter((pair, index) => index === first || pair[0] !== name);
  define(kept, first < 0 ? kept.length : first, [name, value]);
  return kept;
}

function requireArguments(given, needed) {
  if (given < needed) throw new TypeError(`${needed} argument${needed === 1 ? " is" : "s are"} required`);
}

function toUsvString(value) {
  return `${value}`.$toWellFormed();
}

function toByteString(value) {
  const text = `${value}`;
  for (let index = 0; index < text.length; index++) {
    if (text.$charCodeAt(index) > 255) throw new TypeError(`the character at index ${index} is not one byte`);
  }
  return text;
}

function toDictionary(value, what) {
  if (value === undefined || value === null) return { __proto__: null };
  return isObject(value) ? value : illegal(`${what} must be an object`);
}

// `choices` has spaces between its words.
function toChoice(value, choices, what) {
  const text = `${value}`;
  if (text.$includes(" ") || !` ${choices} `.$includes(` ${text} `)) throw new TypeError(`'${text}' is not a valid ${what}`);
  return text;
}

// An integer with [EnforceRange].
function toInteger(value, max, what) {
  const integer = Math.trunc(+value);
  return integer >= 0 && integer <= max ? integer + 0 : illegal(`${what} is out of range`);
}

// Gives undefined for undefined, and what `convert` makes of all else.
function optional(value, convert) {
  return value === undefined ? undefined : convert(value);
}

function toSequence(value, convert, what, method = isObject(value) ? value[Symbol.iterator] : undefined) {
  if (typeof method !== "function") throw new TypeError(`${what} must be iterable`);
  const iterator = $call(method, value);
  const { next } = iterator;
  const items = [];
  for (;;) {
    const step = $call(next, iterator);
    if (!isObject(step)) throw new TypeError("an iterator's result must be an object");
    if (step.done) return items;
    define(items, items.length, convert(step.value));
  }
}

// A sequence of pairs, or a record, as a list of pairs.
function toPairs(object, convert) {
  const method = object[Symbol.iterator];
  if (method !== undefined && method !== null) {
    const pairs = toSequence(object, (item) => toSequence(item, convert, "each pair"), "the list", method);
    return pairs.$every((pair) => pair.length === 2) ? pairs : illegal("each item must be a pair of a name and a value");
  }
  const record = new Map();
  for (const key of each(Reflect.ownKeys(object))) {
    if (Reflect.getOwnPropertyDescriptor(object, key)?.enumerable) record.$set(convert(key), convert(object[key]));
  }
  const pairs = [];
  record.$forEachEntry((value, name) => pairs.$push([name, value]));
  return pairs;
}

function domException(name, message) {
  return new (part("exceptionPart").DOMException)(message, name);
}
