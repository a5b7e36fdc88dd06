// Describes values as the protocol's `RemoteObject`s, and keeps the objects that the client can name. Arguments and
// results that are not a script's own values are JSON. Describing a value runs no trap, and no getter but `stack`.
/**
 * @param {(object: object) => unknown[]} internals its class, and then the name and the value of each hidden slot
 * @param {(method: string, params: string) => void} notify
 */
(function mirror(internals, notify) {
  "use strict";
  const { parse, stringify } = JSON;
  const { apply, getOwnPropertyDescriptor, getPrototypeOf, ownKeys } = Reflect;
  const functionToString = Function.prototype.toString;
  const PREVIEW_LENGTH = 5;
  const LIST_PREVIEW_LENGTH = 100;
  const MAX_ENTRIES = 1000;
  const SUBTYPES = {
    __proto__: null, Array: "array", Arguments: "array", MappedArguments: "array", TypedArray: "typedarray",
    Error: "error", Date: "date", RegExp: "regexp", Map: "map", Set: "set", WeakMap: "weakmap", WeakSet: "weakset",
    Promise: "promise", Proxy: "proxy", CallableProxy: "proxy", Generator: "generator", ArrayBuffer: "arraybuffer",
    DataView: "dataview", MapIterator: "iterator", SetIterator: "iterator",
  };
  const CONSOLE_TYPES = {
    log: "log", info: "info", debug: "debug", warn: "warning", error: "error", dir: "dir", table: "table",
    group: "startGroup", groupCollapsed: "startGroupCollapsed", groupEnd: "endGroup",
  };
  /** The console's values are kept only for so many calls. */
  const MAX_CONSOLE_GROUPS = 1000;

  /** @type {Map<string, { value: unknown, group: string }>} */
  const kept = new Map();
  /** @type {Map<string, string[]>} */
  const groups = new Map();
  let keptCount = 0;
  /** @type {(() => void)[]} */
  const restorers = [];

  const isObject = (value) => (typeof value === "object" && value !== null) || typeof value === "function";
  const subtypeOf = (object) => SUBTYPES[internals(object)[0]];
  const isIndex = (key) => typeof key === "string" && `${key >>> 0}` === key;
  const getterOf = (prototype, key) => getOwnPropertyDescriptor(prototype, key).get;
  const SIZES = {
    __proto__: null,
    array: function () { return getOwnPropertyDescriptor(this, "length")?.value; },
    typedarray: getterOf(getPrototypeOf(Int8Array.prototype), "length"),
    map: getterOf(Map.prototype, "size"),
    set: getterOf(Set.prototype, "size"),
  };
  /** The Rust side reads no lone surrogate. */
  const toJson = (record) => stringify(record, (_, item) => (typeof item === "string" ? item.toWellFormed() : item));

  function keep(value, group) {
    const id = `${++keptCount}`;
    kept.set(id, { value, group });
    if (!groups.has(group)) groups.set(group, []);
    groups.get(group).push(id);
    return id;
  }

  function find(id) {
    if (!kept.has(id)) throw new Error("Could not find object with given id");
    return kept.get(id);
  }

  function releaseObjectGroup(group) {
    for (const id of groups.get(group) ?? []) kept.delete(id);
    groups.delete(group);
  }

  /** An object and its prototypes, up to any proxy. */
  function* chainOf(object) {
    for (; object !== null && subtypeOf(object) !== "proxy"; object = getPrototypeOf(object)) yield object;
  }

  function classNameOf(object) {
    for (const holder of chainOf(object)) {
      const constructor = getOwnPropertyDescriptor(holder, "constructor")?.value;
      if (typeof constructor !== "function" || subtypeOf(constructor) === "proxy") continue;
      const name = getOwnPropertyDescriptor(constructor, "name")?.value;
      if (typeof name === "string" && name !== "") return name;
    }
    return subtypeOf(object) === "proxy" ? "Proxy" : "Object";
  }

  function summaryOf(object, subtype, className) {
    try {
      if (typeof object === "function") return apply(functionToString, object, []);
      if (subtype === "error") return typeof object.stack === "string" ? object.stack : className;
      if (subtype === "date") return apply(Date.prototype.toString, object, []);
      if (subtype === "regexp") return apply(RegExp.prototype.toString, object, []);
      return subtype in SIZES ? `${className}(${apply(SIZES[subtype], object, [])})` : className;
    } catch {
      return className;
    }
  }

  function describePrimitive(value) {
    const type = typeof value;
    if (value === null) return { type, subtype: "null", value };
    if (type === "bigint") return { type, unserializableValue: `${value}n`, description: `${value}n` };
    if (type === "symbol") return { type, description: String(value) };
    if (type !== "number") return { type, value };
    const description = Object.is(value, -0) ? "-0" : `${value}`;
    const isJson = Number.isFinite(value) && description !== "-0";
    return isJson ? { type, value, description } : { type, unserializableValue: description, description };
  }

  /** All but the id and the preview. */
  function outline(value) {
    if (!isObject(value)) return describePrimitive(value);
    const subtype = subtypeOf(value);
    const className = classNameOf(value);
    return { type: typeof value, subtype, className, description: summaryOf(value, subtype, className) };
  }

  function previewOf(object, { type, subtype, description }) {
    const isList = subtype === "array" || subtype === "typedarray";
    const limit = isList ? LIST_PREVIEW_LENGTH : PREVIEW_LENGTH;
    const length = isList ? Math.min(apply(SIZES[subtype], object, []), limit + 1) : 0;
    const keys = isList ? Array.from({ length }, (_, index) => `${index}`) : subtype === "proxy" ? [] : ownKeys(object);
    const shown = keys.filter((key) => getOwnPropertyDescriptor(object, key)?.enumerable);
    const properties = shown.slice(0, limit).map((key) => {
      const property = getOwnPropertyDescriptor(object, key);
      if (!("value" in property)) return { name: String(key), type: "accessor" };
      const { type, subtype, description } = bareOutline(property.value);
      return { name: String(key), type, subtype, value: type === "function" ? "" : description };
    });
    const preview = { type, subtype, description, overflow: shown.length > limit, properties };
    if (subtype !== "map" && subtype !== "set") return preview;
    const entries = entriesOf(object, subtype === "map").take(limit).map(([key, value]) => (
      { key: subtype === "map" ? bareOutline(key) : undefined, value: bareOutline(value) }
    ));
    return { ...preview, entries: entries.toArray(), overflow: apply(SIZES[subtype], object, []) > limit };
  }

  const entriesOf = (collection, isMap) => apply((isMap ? Map : Set).prototype.entries, collection, []);

  /** A preview with no properties. */
  function bareOutline(item) {
    const { type, subtype, description, value } = outline(item);
    return { type, subtype, description: (description ?? `${value}`).slice(0, 100), overflow: isObject(item), properties: [] };
  }

  function describe(value, { objectGroup, generatePreview, returnByValue }) {
    if (returnByValue && isObject(value)) return { type: typeof value, value };
    const remote = outline(value);
    if (isObject(value) || typeof value === "symbol") remote.objectId = keep(value, objectGroup ?? "");
    if (generatePreview && isObject(value) && typeof value === "object") remote.preview = previewOf(value, remote);
    return remote;
  }

  function valueOf({ objectId, unserializableValue: text, value }) {
    if (objectId !== undefined) return find(objectId).value;
    if (text === undefined) return value;
    return text.endsWith("n") ? BigInt(text.slice(0, -1)) : Number(text);
  }

  function describeProperty(holder, key, options) {
    let property;
    try {
      property = getOwnPropertyDescriptor(holder, key);
    } catch (error) {
      // A module's export that has not been initialised.
      return { name: String(key), value: describe(error, options), wasThrown: true, configurable: false, enumerable: true };
    }
    const described = { ...property, name: String(key) };
    for (const part of ["value", "get", "set"]) if (part in property) described[part] = describe(property[part], options);
    if (typeof key === "symbol") described.symbol = describe(key, options);
    return described;
  }

  function hiddenSlotsOf(object) {
    const [kind, ...flat] = internals(object);
    const slots = [];
    for (let index = 0; index < flat.length; index += 2) slots.push([flat[index], flat[index + 1]]);
    if (kind === "Map" || kind === "Set") {
      const entries = entriesOf(object, kind === "Map").take(MAX_ENTRIES);
      const show = ([key, value]) => (kind === "Map" ? { __proto__: null, key, value } : value);
      slots.push(["[[Entries]]", entries.map(show).toArray()]);
    }
    const prototype = SUBTYPES[kind] === "proxy" ? null : getPrototypeOf(object);
    if (prototype !== null) slots.push(["[[Prototype]]", prototype]);
    return slots;
  }

  function getProperties({ objectId, ownProperties, accessorPropertiesOnly, nonIndexedPropertiesOnly, generatePreview }) {
    const { value: object, group } = find(objectId);
    if (!isObject(object)) return { result: [] };
    const options = { objectGroup: group, generatePreview };
    const seen = new Set();
    const result = [];
    for (const holder of chainOf(object)) {
      for (const key of ownKeys(holder)) {
        if (seen.has(key) || (nonIndexedPropertiesOnly && isIndex(key))) continue;
        seen.add(key);
        const property = describeProperty(holder, key, options);
        if (!accessorPropertiesOnly || "get" in property) result.push({ ...property, isOwn: holder === object });
      }
      if (ownProperties) break;
    }
    if (accessorPropertiesOnly) return { result };
    const slots = hiddenSlotsOf(object).map(([name, value]) => ({ name, value: describe(value, options) }));
    const isPrivate = ({ name }) => name.startsWith("#");
    return { result, privateProperties: slots.filter(isPrivate), internalProperties: slots.filter((slot) => !isPrivate(slot)) };
  }

  function captureConsole(executionContextId) {
    const { console } = globalThis;
    if (restorers.length > 0 || !isObject(console)) return;
    let callCount = 0;
    for (const [name, type] of Object.entries(CONSOLE_TYPES)) {
      const original = console[name];
      if (typeof original !== "function") continue;
      const { [name]: relay } = {
        [name](...values) {
          const objectGroup = `console ${callCount++ % MAX_CONSOLE_GROUPS}`;
          releaseObjectGroup(objectGroup);
          const args = values.map((value) => describe(value, { objectGroup, generatePreview: true }));
          notify("Runtime.consoleAPICalled", toJson({ type, args, executionContextId, timestamp: Date.now() }));
          return apply(original, this, values);
        },
      };
      Reflect.set(console, name, relay);
      restorers.push(() => console[name] === relay && Reflect.set(console, name, original));
    }
  }

  return {
    describe: (value, options) => toJson(describe(value, parse(options))),
    valueOf: (argument) => valueOf(parse(argument)),
    getProperties: (params) => toJson(getProperties(parse(params))),
    callFunctionOn(target, params) {
      const { objectId, arguments: values = [] } = parse(params);
      return apply(target, objectId === undefined ? globalThis : find(objectId).value, values.map(valueOf));
    },
    objectOf(names, values) {
      const object = { __proto__: null };
      names.forEach((name, index) => { object[name] = values[index]; });
      return object;
    },
    matches: (pattern, url) => new RegExp(pattern).test(url),
    releaseObject(id) { kept.delete(id); },
    releaseObjectGroup,
    captureConsole,
    releaseConsole() { for (const restore of restorers.splice(0)) restore(); },
  };
})
