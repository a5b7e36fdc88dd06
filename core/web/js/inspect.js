// Shows any value as readable text, in the notation that node's console uses. It calls no getter of
// an own property and no trap of a proxy.
function inspectPart() {
  const { LINE_WIDTH, inColumns, enclose } = part("layoutPart");
  const CUSTOM = Symbol.for("nodejs.util.inspect.custom");
  const MAX_ITEMS = 100;
  const MAX_STRING = 10000;
  const ESCAPES = { __proto__: null, "\b": "\\b", "\t": "\\t", "\n": "\\n", "\f": "\\f", "\r": "\\r", "\\": "\\\\" };
  const { getOwnPropertyDescriptor, getPrototypeOf } = Object;
  const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

  function quote(text) {
    const mark = ["'", '"', "`"].$find((mark) => !text.$includes(mark)) ?? "'";
    let quoted = mark;
    for (let at = 0; at < text.length; at++) {
      const code = text.$codePointAt(at);
      const character = code > 0xffff ? text[at] + text[++at] : text[at];
      const hex = () => code.$inRadix(16).$toUpperCase().$padStart(2, "0");
      if (character === mark || character in ESCAPES) quoted += ESCAPES[character] ?? `\\${mark}`;
      else if (code < 0x20 || (code >= 0x7f && code < 0xa0)) quoted += `\\x${hex()}`;
      else quoted += code >= 0xd800 && code < 0xe000 ? `\\u${code.$inRadix(16)}` : character;
    }
    return quoted + mark;
  }

  function showString(text, indent) {
    const more = text.length > MAX_STRING ? `... ${plural(text.length - MAX_STRING, "more character")}` : "";
    text = text.$slice(0, MAX_STRING);
    if (text.length <= Math.max(16, LINE_WIDTH - indent - 4)) return quote(text) + more;
    const lines = text.$split("\n").$map((line, index, all) => (index < all.length - 1 ? `${line}\n` : line));
    return lines.$filter((line) => line !== "").$map(quote).$join(` +\n${" ".$repeat(indent + 2)}`) + more;
  }

  function showPrimitive(value, indent) {
    if (typeof value === "string") return showString(value, indent);
    if (typeof value === "bigint") return `${value}n`;
    return Object.is(value, -0) ? "-0" : String(value);
  }

  function showKey(key) {
    if (typeof key === "symbol") return String(key);
    const isLetter = (unit) => unit === "_" || (unit >= "a" && unit <= "z") || (unit >= "A" && unit <= "Z");
    const isName = key !== "" && key.$split("").$every((unit, at) => isLetter(unit) || (at > 0 && unit >= "0" && unit <= "9"));
    return key === "__proto__" ? "['__proto__']" : isName ? key : quote(key);
  }

  // The name of the nearest constructor that `object` is an instance of, or null.
  function constructorName(object) {
    for (let holder = getPrototypeOf(object); holder !== null; holder = getPrototypeOf(holder)) {
      holder = unproxied(holder);
      const made = getOwnPropertyDescriptor(holder, "constructor")?.value;
      if (typeof made === "function" && typeof made.name === "string" && made.name !== "") return made.name;
    }
    return null;
  }

  function unproxied(object) {
    for (let target; (target = proxyTarget(object)) !== object; ) object = target;
    return object;
  }

  function ownKeys(object, kind) {
    if (kind === "Array" || kind === "TypedArray" || kind === "StringWrapper") return namedKeys(object);
    if (kind === "ModuleNamespace") return Reflect.ownKeys(object).$filter((key) => typeof key === "string");
    return Reflect.ownKeys(object).$filter((key) => getOwnPropertyDescriptor(object, key).enumerable);
  }

  function functionLabel(object, name) {
    if (name === "Function" && object.$functionText().$startsWith("class")
        && getOwnPropertyDescriptor(object, "prototype")?.writable === false) {
      const parent = getPrototypeOf(object)?.name;
      return `[class ${object.name || "(anonymous)"}${parent ? ` extends ${parent}` : ""}]`;
    }
    return `[${name ?? "Function"}${typeof object.name === "string" && object.name ? `: ${object.name}` : " (anonymous)"}]`;
  }

  function errorLabel(error, name, indent) {
    let stack = typeof error.stack === "string" && error.stack !== "" ? error.stack : error.$errorText();
    if (name !== null && name.$endsWith("Error") && stack.$startsWith("Error") && name !== "Error") stack = name + stack.$slice("Error".length);
    return (stack.$includes("\n    at ") ? stack : `[${stack}]`).$replaceAll("\n", `\n${" ".$repeat(indent)}`);
  }

  class Inspection {
    #maxDepth;
    // The objects that are being shown, outermost first, and the numbers of those that contain themselves.
    #path = [];
    #cycles = new Map();
    #indent = 0;
    // The depth of the object that was last begun.
    #latestDepth = 0;

    constructor(maxDepth) { this.#maxDepth = maxDepth; }

    show(value) {
      if (!isObject(value)) return showPrimitive(value, this.#indent);
      let object;
      try {
        object = unproxied(value);
      } catch {
        return "<Revoked Proxy>";
      }
      if (this.#path.$includes(object)) {
        if (!this.#cycles.$has(object)) this.#cycles.$set(object, this.#cycles.$size() + 1);
        return `[Circular *${this.#cycles.$get(object)}]`;
      }
      const custom = object[CUSTOM];
      if (typeof custom === "function" && getOwnPropertyDescriptor(object, "constructor")?.value?.prototype !== object) {
        const depth = this.#maxDepth - this.#path.length;
        const shown = $call(custom, value, depth, { depth, stylize: (text) => text }, inspect);
        if (typeof shown === "string") return shown.$replaceAll("\n", `\n${" ".$repeat(this.#indent)}`);
        if (shown !== value) return this.show(shown);
      }
      return object === value ? this.#showObject(object) : `Proxy(${this.#showObject(object)})`;
    }

    #inner(value) {
      this.#indent += 2;
      const shown = this.show(value);
      this.#indent -= 2;
      return shown;
    }

    #slot(object, key) {
      let property;
      try {
        property = getOwnPropertyDescriptor(object, key) ?? { value: object[key] };
      } catch {
        return "<uninitialized>";
      }
      if (property.get) return property.set ? "[Getter/Setter]" : "[Getter]";
      return property.set ? "[Setter]" : this.#inner(property.value);
    }

    #elements(array, length) {
      const pieces = [];
      let index = 0;
      let present;
      while (index < length && pieces.length < MAX_ITEMS) {
        if (Object.hasOwn(array, index)) {
          pieces.$push(this.#slot(array, index++));
          continue;
        }
        present ??= Object.keys(array).$map(Number);
        const next = present.$find((later) => later > index && Number.isInteger(later)) ?? length;
        pieces.$push(`<${plural(next - index, "empty item")}>`);
        index = next;
      }
      return index < length ? pieces.$concat([`... ${plural(length - index, "more item")}`]) : pieces;
    }

    // The entries of a Map, or the members of a Set.
    #items(collection, isMap) {
      const size = isMap ? collection.$size() : collection.$memberCount();
      const iterator = isMap ? collection.$entries() : collection.$members();
      const pieces = [];
      for (let step; pieces.length < MAX_ITEMS && !(step = isMap ? iterator.$nextEntry() : iterator.$nextMember()).done; ) {
        pieces.$push(isMap ? `${this.#inner(step.value[0])} => ${this.#inner(step.value[1])}` : this.#inner(step.value));
      }
      return size > MAX_ITEMS ? pieces.$concat([`... ${plural(size - MAX_ITEMS, "more item")}`]) : pieces;
    }

    // Says how `object` is shown: by a `label` that stands alone, or by a `title` before its `contents`.
    #form(object, kind, name) {
      const tag = object[Symbol.toStringTag];
      const isListed = getOwnPropertyDescriptor(object, Symbol.toStringTag)?.enumerable;
      const suffix = typeof tag === "string" && tag !== "" && tag !== name && !isListed ? `[${tag}] ` : "";
      const title = (size = "") => (name === null ? `[${kind === "Ordinary" ? "Object" : kind}${size}: null prototype] ` : `${name}${size} `) + suffix;
      const field = (label, value) => `[${label}]: ${this.#inner(value)}`;
      switch (kind) {
        case "Array": case "TypedArray":
          return { title: name === "Array" && suffix === "" ? "" : title(`(${lengthOf(object, kind)})`), isList: true, contents: () => this.#elements(object, lengthOf(object, kind)) };
        case "Arguments": case "MappedArguments":
          return { title: "[Arguments] " };
        case "Map": case "Set":
          return { title: title(`(${lengthOf(object, kind)})`), contents: () => this.#items(object, kind === "Map") };
        case "WeakMap": case "WeakSet":
          return { title: title(), contents: () => ["<items unknown>"] };
        case "WeakRef":
          return { title: title(), contents: () => [this.#inner(object.$deref())] };
        case "Promise": {
          const state = promiseState(object);
          return { title: title(), contents: () => [state ? `${state[0] ? "" : "<rejected> "}${this.#inner(state[1])}` : "<pending>"] };
        }
        case "ArrayBuffer": case "SharedArrayBuffer":
          return { title: title(), contents: () => [bufferContents(object), field("byteLength", new Uint8Array(isDetached(object) ? 0 : object).$length())] };
        case "DataView":
          return { title: title(), contents: () => [["byteLength", "length"], ["byteOffset", "offset"], ["buffer", "buffer"]].$map((names) => field(names[0], layoutOf(object)[names[1]])) };
        case "ModuleNamespace":
          return { title: "[Module: null prototype] " };
        case "Date":
          return { label: Number.isNaN(object.$getTime()) ? "Invalid Date" : object.$toISOString() };
        case "RegExp":
          return { label: `/${object.$source()}/${flagsOf(object)}` };
        case "Error":
          return { label: errorLabel(object, name, this.#indent) };
        case "BooleanWrapper": case "NumberWrapper": case "StringWrapper": case "SymbolWrapper": case "BigIntWrapper": {
          const type = kind.$slice(0, -"Wrapper".length);
          return { label: `[${type}: ${showPrimitive(primitiveOf(object), 0)}]` };
        }
        default:
          if (typeof object === "function") return { label: functionLabel(object, name) };
          if (kind === "Generator" || kind === "AsyncGenerator" || kind.$endsWith("Iterator")) return { title: `Object ${suffix}` };
          return { title: name === "Object" && suffix === "" ? "" : title() };
      }
    }

    #showObject(object) {
      const kind = classOf(object);
      const name = constructorName(object);
      const { label, title = `${label} `, isList = false, contents } = { __proto__: null, ...this.#form(object, kind, name) };
      let keys = ownKeys(object, kind);
      let hiddenKeys = [];
      if (kind === "Error") {
        keys = keys.$filter((key) => !(["name", "message", "stack"].$includes(key) && label.$includes(object[key])));
        hiddenKeys = ["cause", "errors"].$filter((key) => Object.hasOwn(object, key) && !keys.$includes(key));
      }
      const opener = isList ? "[" : "{";
      const closer = isList ? "]" : "}";
      const isEmpty = contents === undefined || lengthOf(object, kind) === 0;
      if (isEmpty && keys.length + hiddenKeys.length === 0) return label ?? title + opener + closer;

      const depth = this.#path.length;
      if (depth > this.#maxDepth) return name === null ? title.$trim() : `[${name}]`;
      this.#path.$push(object);
      this.#latestDepth = depth;
      let pieces = (contents?.() ?? [])
        .$concat(keys.$map((key) => `${showKey(key)}: ${this.#slot(object, key)}`))
        .$concat(hiddenKeys.$map((key) => `[${key}]: ${this.#slot(object, key)}`));
      this.#path.$pop();

      let levels = this.#latestDepth - depth;
      if (isList && pieces.length > 6) {
        const isNumeric = pieces.$every((_, at) => ["number", "bigint"].$includes(typeof getOwnPropertyDescriptor(object, at)?.value));
        const count = Math.min(pieces.length - Number(lengthOf(object, kind) > MAX_ITEMS), MAX_ITEMS + 1);
        const rows = inColumns(pieces, count, this.#indent, isNumeric);
        if (rows.length < pieces.length) levels = Infinity;
        pieces = rows;
      }
      const reference = this.#cycles.$has(object) ? `<ref *${this.#cycles.$get(object)}> ` : "";
      return enclose(reference + title + opener, pieces, closer, this.#indent, levels);
    }
  }

  // How many items an object has, if it is of a kind that has any.
  function lengthOf(object, kind) {
    if (kind === "Array" || kind === "TypedArray") return kind === "Array" ? object.length : object.$length();
    return kind === "Map" ? object.$size() : kind === "Set" ? object.$memberCount() : undefined;
  }

  const isDetached = (buffer) => classOf(buffer) === "ArrayBuffer" && buffer.$detached();

  function bufferContents(buffer) {
    if (isDetached(buffer)) return "(detached)";
    const length = new Uint8Array(buffer).$length();
    const bytes = [];
    for (let at = 0; at < Math.min(length, MAX_ITEMS); at++) bytes.$push(new Uint8Array(buffer, at, 1).$toHex());
    const more = length > MAX_ITEMS ? ` ... ${plural(length - MAX_ITEMS, "more byte")}` : "";
    return `[Uint8Contents]: <${bytes.$join(" ")}${more}>`;
  }

  // `options.depth` is how many levels of objects are shown below the first; null is all.
  function inspect(value, options = undefined) {
    const depth = options?.depth;
    return new Inspection(depth === undefined ? 2 : (depth ?? Infinity)).show(value);
  }

  return { inspect };
}
