// structuredClone. It fills containers from a work list, so depth costs no stack.
function clonePart(native) {
  const ERRORS = { __proto__: null, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError };
  const typedArrayName = Object.getOwnPropertyDescriptor(Object.getPrototypeOf(Int8Array.prototype), Symbol.toStringTag).get;
  const hidden = (value) => ({ value, writable: true, configurable: true });

  function refuse(what) {
    throw new (native.part("exceptionPart").DOMException)(`${what} could not be cloned`, "DataCloneError");
  }

  function copyBuffer(buffer) {
    if (buffer.detached) refuse("a detached ArrayBuffer");
    const copy = new ArrayBuffer(buffer.byteLength, buffer.resizable ? { maxByteLength: buffer.maxByteLength } : undefined);
    new Uint8Array(copy).set(new Uint8Array(buffer));
    return copy;
  }

  function copyError(error) {
    const copy = new (ERRORS[error.name] ?? Error)(Object.hasOwn(error, "message") ? error.message : undefined);
    return Object.defineProperty(copy, "stack", hidden(error.stack));
  }

  // A copy of `object` that lacks what it contains.
  function shell(object, kind, clone) {
    switch (kind) {
      case "Ordinary": case "Arguments": case "MappedArguments": return {};
      case "Array": return new Array(object.length);
      case "Map": return new Map();
      case "Set": return new Set();
      case "Date": return new Date(object);
      case "RegExp": return new RegExp(object.source, object.flags);
      case "Error": return copyError(object);
      case "BooleanWrapper": case "NumberWrapper": case "StringWrapper": case "BigIntWrapper": return Object(object.valueOf());
      case "ArrayBuffer": return copyBuffer(object);
      case "SharedArrayBuffer": return object;
      case "DataView": return new DataView(clone(object.buffer), object.byteOffset, object.byteLength);
      case "TypedArray": return new globalThis[$call(typedArrayName, object)](clone(object.buffer), object.byteOffset, object.length);
      default: return refuse(typeof object === "function" ? "a function" : `an object of class ${kind}`);
    }
  }

  function fill(object, kind, copy, clone) {
    if (kind === "Map") {
      for (const [key, value] of [...$call(Map.prototype.entries, object)]) copy.set(clone(key), clone(value));
    } else if (kind === "Set") {
      for (const value of [...$call(Set.prototype.values, object)]) copy.add(clone(value));
    } else if (kind === "Error") {
      if (Object.hasOwn(object, "cause")) Object.defineProperty(copy, "cause", hidden(clone(object.cause)));
    } else if (kind === "Ordinary" || kind === "Array" || kind.endsWith("Arguments")) {
      for (const key of Object.keys(object)) if (Object.hasOwn(object, key)) define(copy, key, clone(object[key]));
    }
  }

  function structuredClone(value, options = undefined) {
    if (arguments.length === 0) throw new TypeError("structuredClone needs a value");
    const transferred = [...(options?.transfer ?? [])];
    const isTransferable = (item) => Object(item) === item && native.classOf(item) === "ArrayBuffer" && !item.detached;
    if (!transferred.every(isTransferable) || new Set(transferred).size < transferred.length) refuse("the transfer list");

    const copies = new Map();
    const clone = (item) => {
      if (typeof item === "symbol") refuse("a symbol");
      if (Object(item) !== item) return item;
      if (!copies.has(item)) copies.set(item, shell(item, native.classOf(item), clone));
      return copies.get(item);
    };
    const result = clone(value);
    // The loop also meets the entries that it adds.
    for (const [object, copy] of copies) fill(object, native.classOf(object), copy, clone);
    for (const buffer of transferred) buffer.transfer(0);
    return result;
  }

  return { structuredClone };
}
