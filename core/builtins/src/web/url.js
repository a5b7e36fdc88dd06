// URL and URLSearchParams.
function urlPart(native) {
  const INSPECT = Symbol.for("nodejs.util.inspect.custom");
  const HEX = "0123456789ABCDEF";
  const wellFormed = (value) => `${value}`.toWellFormed();

  function encodeComponent(text) {
    let encoded = "";
    for (const byte of native.encodeUtf8(text)) {
      const character = String.fromCharCode(byte);
      const isPlain = (byte >= 48 && byte < 58) || ((byte | 32) >= 97 && (byte | 32) < 123) || "*-._".includes(character);
      encoded += isPlain ? character : byte === 32 ? "+" : `%${HEX[byte >> 4]}${HEX[byte & 15]}`;
    }
    return encoded;
  }

  function decodeComponent(text) {
    const bytes = native.encodeUtf8(text.replaceAll("+", " "));
    const digit = (at) => (bytes[at] < 128 ? HEX.indexOf(String.fromCharCode(bytes[at]).toUpperCase()) : -1);
    let length = 0;
    for (let at = 0; at < bytes.length; at++) {
      const isEscape = bytes[at] === 37 && digit(at + 1) >= 0 && digit(at + 2) >= 0;
      bytes[length++] = isEscape ? digit(++at) * 16 + digit(++at) : bytes[at];
    }
    return native.decodeUtf8(bytes.subarray(0, length), false);
  }

  function parseQuery(query) {
    return (query[0] === "?" ? query.slice(1) : query).split("&").filter((pair) => pair !== "").map((pair) => {
      const cut = pair.includes("=") ? pair.indexOf("=") : pair.length;
      return [decodeComponent(pair.slice(0, cut)), decodeComponent(pair.slice(cut + 1))];
    });
  }

  function toPair(item) {
    const pair = Object(item) === item ? [...item] : [];
    if (pair.length !== 2) throw new TypeError("each item must be a pair of a name and a value");
    return pair.map(wellFormed);
  }

  // Makes `params` show `query`, and tell `onChange` of its changes.
  let follow;

  class URLSearchParams {
    #pairs;
    #onChange = undefined;

    static {
      follow = (params, query, onChange) => {
        params.#pairs = parseQuery(query);
        params.#onChange = onChange;
        return params;
      };
    }

    constructor(init = "") {
      if (Object(init) !== init) this.#pairs = parseQuery(init === null ? "null" : wellFormed(init));
      else this.#pairs = [...(init[Symbol.iterator] == null ? Object.entries(init) : init)].map(toPair);
    }

    #replace(pairs) {
      this.#pairs = pairs;
      this.#onChange?.(this.toString());
    }

    static #matcher(name, value) {
      [name, value] = [wellFormed(name), value === undefined ? value : wellFormed(value)];
      return (pair) => pair[0] === name && (value === undefined || pair[1] === value);
    }

    get size() { return this.#pairs.length; }
    get [Symbol.toStringTag]() { return "URLSearchParams"; }

    get(name) { return this.#pairs.find(URLSearchParams.#matcher(name))?.[1] ?? null; }
    getAll(name) { return this.#pairs.filter(URLSearchParams.#matcher(name)).map((pair) => pair[1]); }
    has(name, value = undefined) { return this.#pairs.some(URLSearchParams.#matcher(name, value)); }

    append(name, value) {
      this.#pairs.push([wellFormed(name), wellFormed(value)]);
      this.#replace(this.#pairs);
    }

    delete(name, value = undefined) {
      const matches = URLSearchParams.#matcher(name, value);
      this.#replace(this.#pairs.filter((pair) => !matches(pair)));
    }

    set(name, value) {
      const added = [wellFormed(name), wellFormed(value)];
      const first = this.#pairs.findIndex((pair) => pair[0] === added[0]);
      const others = this.#pairs.filter((pair) => pair[0] !== added[0]);
      this.#replace(others.toSpliced(first < 0 ? others.length : first, 0, added));
    }

    sort() { this.#replace(this.#pairs.toSorted(([a], [b]) => (a < b ? -1 : a > b ? 1 : 0))); }

    *entries() { for (let index = 0; index < this.#pairs.length; index++) yield [...this.#pairs[index]]; }
    *keys() { for (const pair of this.entries()) yield pair[0]; }
    *values() { for (const pair of this.entries()) yield pair[1]; }
    [Symbol.iterator]() { return this.entries(); }

    forEach(callback, receiver = undefined) {
      requireCallable(callback);
      for (const [name, value] of this.entries()) $call(callback, receiver, value, name, this);
    }

    toString() { return this.#pairs.map((pair) => pair.map(encodeComponent).join("=")).join("&"); }

    [INSPECT](depth, options, inspect) {
      const pairs = this.#pairs.map((pair) => pair.map((text) => inspect(text)).join(" => "));
      return pairs.length === 0 ? "URLSearchParams {}" : `URLSearchParams { ${pairs.join(", ")} }`;
    }
  }

  const parse = (input, base) => native.parseUrl(`${input}`, base === undefined ? base : `${base}`);

  class URL {
    #parts;
    #params = undefined;

    constructor(input, base = undefined) { this.#parse(input, base); }

    static canParse(input, base = undefined) { return parse(input, base) !== null; }
    static parse(input, base = undefined) { return parse(input, base) && new URL(input, base); }

    #parse(input, base) {
      const parts = parse(input, base);
      if (parts === null) throw Object.assign(new TypeError("Invalid URL"), { code: "ERR_INVALID_URL", input: `${input}` });
      this.#parts = parts;
      if (this.#params !== undefined) this.#follow();
    }

    #update(name, value) {
      this.#parts = native.updateUrl(this.#parts.href, name, `${value}`) ?? this.#parts;
    }

    #follow() {
      this.#params = follow(this.#params ?? new URLSearchParams(), this.#parts.search, (query) => this.#update("search", query));
      return this.#params;
    }

    get href() { return this.#parts.href; }
    set href(href) { this.#parse(href); }
    get origin() { return this.#parts.origin; }
    get searchParams() { return this.#params ?? this.#follow(); }
    get [Symbol.toStringTag]() { return "URL"; }

    static {
      for (const name of ["protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "hash"]) {
        Object.defineProperty(URL.prototype, name, {
          get() { return this.#parts[name]; },
          set(value) {
            this.#update(name, value);
            if (name === "search" && this.#params !== undefined) this.#follow();
          },
          configurable: true,
        });
      }
    }

    toString() { return this.#parts.href; }
    toJSON() { return this.#parts.href; }

    [INSPECT](depth, options, inspect) {
      const { hash, ...before } = this.#parts;
      return `URL ${inspect({ ...before, searchParams: this.searchParams, hash })}`;
    }
  }

  return { URL, URLSearchParams };
}
