// structuredClone. It fills containers from a work list, so depth costs no stack.
function clonePart() {
  const { attach, recordOf } = part("recordsPart");
  const ERRORS = { __proto__: null, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError };

  function refuse(what) {
    throw domException("DataCloneError", `${what} could not be cloned`);
  }

  function copyBuffer(buffer) {
    if (buffer.$detached()) refuse("a detached ArrayBuffer");
    if (!buffer.$resizable()) return copyBytes(buffer).$buffer();
    const copy = new ArrayBuffer(buffer.$bufferLength(), { maxByteLength: buffer.$maxByteLength() });
    new Uint8Array(copy).$setBytes(new Uint8Array(buffer));
    return copy;
  }

  function copyView(view, clone) {
    let layout;
    try {
      // Each throws for a view that its buffer has shrunk away from.
      if (elementOf(view) !== undefined) view.$at(0);
      layout = layoutOf(view);
    } catch {
      refuse("a view that is out of bounds");
    }
    const { buffer, offset, length, elementSize, View } = layout;
    return new View(clone(buffer), offset, followsBuffer(view) ? undefined : length / elementSize);
  }

  function copyError(error) {
    const message = Object.getOwnPropertyDescriptor(error, "message");
    const copy = new (ERRORS[error.name] ?? Error)(message !== undefined && Object.hasOwn(message, "value") ? message.value : undefined);
    return defineHidden(copy, "stack", error.stack);
  }

  function copyInstance(object, record) {
    switch (record.kind) {
      case "DOMException": {
        const { DOMException, QuotaExceededError } = part("exceptionPart");
        const copy = record.subkind === "" ? new DOMException() : new QuotaExceededError();
        Object.assign(recordOf(copy), record);
        return defineHidden(copy, "stack", object.stack);
      }
      // Nothing changes these records.
      case "Blob": return attach(Object.create(part("blobPart")[record.subkind || "Blob"].prototype), record);
      case "CryptoKey": return part("subtlePart").copyKey(record);
      default: return refuse(`a ${record.subkind || record.kind}`);
    }
  }

  // A copy of `object` that lacks what it contains.
  function shell(object, kind, clone) {
    const record = recordOf(object);
    if (record !== undefined) return copyInstance(object, record);
    switch (kind) {
      case "Ordinary": case "Arguments": case "MappedArguments": return {};
      case "Array": return new Array(object.length);
      case "Map": return new Map();
      case "Set": return new Set();
      case "Date": return new Date(object.$getTime());
      case "RegExp": return new RegExp(object.$source(), flagsOf(object));
      case "Error": return copyError(object);
      case "BooleanWrapper": case "NumberWrapper": case "StringWrapper": case "BigIntWrapper": return Object(primitiveOf(object));
      case "ArrayBuffer": return copyBuffer(object);
      case "SharedArrayBuffer": return object;
      case "DataView": case "TypedArray": return copyView(object, clone);
      default: return refuse(typeof object === "function" ? "a function" : `an object of class ${kind}`);
    }
  }

  function fill(object, kind, copy, clone) {
    const items = [];
    if (kind === "Map") {
      object.$forEachEntry((value, key) => items.$push(key, value));
      for (let index = 0; index < items.length; index += 2) copy.$set(clone(items[index]), clone(items[index + 1]));
    } else if (kind === "Set") {
      object.$forEachMember((value) => items.$push(value));
      items.$forEach((value) => copy.$add(clone(value)));
    } else if (kind === "Error") {
      if (Object.hasOwn(object, "cause")) defineHidden(copy, "cause", clone(object.cause));
    } else if ((kind === "Ordinary" && recordOf(object) === undefined) || kind === "Array" || kind.$endsWith("Arguments")) {
      Object.keys(object).$forEach((key) => { if (Object.hasOwn(object, key)) define(copy, key, clone(object[key])); });
    }
  }

  const isPort = (object) => recordOf(object)?.subkind === "MessagePort";
  const isTransferable = (object) => (isPort(object) ? recordOf(object).state !== undefined : classOf(object) === "ArrayBuffer" && !object.$detached());

  // Gives the copy as `data`, and the new `ports`.
  function cloneWithTransfer(value, transfer) {
    const copies = new Map();
    const listed = new Set();
    const ports = [];
    for (const object of each(transfer)) {
      if (!isTransferable(object) || listed.$memberCount() === listed.$add(object).$memberCount()) refuse("the transfer list");
      if (!isPort(object)) continue;
      ports.$push(part("messagesPart").portFor(recordOf(object)));
      copies.$set(object, ports[ports.length - 1]);
    }
    const clone = (item) => {
      if (typeof item === "symbol") refuse("a symbol");
      if (!isObject(item)) return item;
      if (!copies.$has(item)) copies.$set(item, shell(item, classOf(item), clone));
      return copies.$get(item);
    };
    const data = clone(value);
    // The loop also meets the entries that it adds.
    copies.$forEachEntry((copy, object) => fill(object, classOf(object), copy, clone));
    if (!transfer.$every(isTransferable)) refuse("the transfer list");
    for (const object of each(transfer)) {
      if (isPort(object)) part("messagesPart").finishTransfer(recordOf(object), copies.$get(object));
      else object.$transferToFixedLength(0);
    }
    return { data, ports };
  }

  function toTransferList(list) {
    return list === undefined ? [] : toSequence(list, (item) => (isObject(item) ? item : illegal("only objects can be transferred")), "the transfer list");
  }

  return {
    cloneWithTransfer,
    toTransferList,
    structuredClone(value, options = undefined) {
      requireArguments(arguments.length, 1);
      return cloneWithTransfer(value, toTransferList(toDictionary(options, "the options").transfer)).data;
    },
  };
}

function flagsOf(regExp) {
  const NAMES = ["hasIndices", "global", "ignoreCase", "multiline", "dotAll", "unicode", "unicodeSets", "sticky"];
  return NAMES.$map((name, index) => (Reflect.get(RegExpGetters, name, regExp) ? "dgimsuvy"[index] : "")).$join("");
}
