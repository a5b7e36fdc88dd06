// Headers. As on other servers, no name is forbidden to scripts.
function headersPart() {
  const { attach, brand, create, find } = part("recordsPart");
  const own = brand("Headers");

  // `fields` maps a name in lower case to its values. `sorted` is what iterators see, while that is known.
  const headersRecord = () => ({ kind: "Headers", subkind: "", object: undefined, fields: new Map(), sorted: undefined, isImmutable: false });

  function toName(value) {
    const name = `${value}`;
    return isToken(name) ? name.$toLowerCase() : illegal(`'${name}' is not a valid name of a header`);
  }

  function toValue(given) {
    const value = trimHttp(toByteString(given));
    return value.$includes("\n") || value.$includes("\r") || value.$includes("\0") ? illegal("a header's value cannot have a line break or a NUL") : value;
  }

  function fieldsToChange(headers) {
    if (headers.isImmutable) throw new TypeError("these headers cannot be changed");
    headers.sorted = undefined;
    return headers.fields;
  }

  function append(headers, name, value) {
    name = toName(name);
    value = toValue(value);
    const fields = fieldsToChange(headers);
    if (fields.$has(name)) fields.$get(name).$push(value);
    else fields.$set(name, [value]);
  }

  function get(headers, name) {
    const values = headers.fields.$get(name);
    return values === undefined ? null : values.$join(", ");
  }

  function pairsOf(headers) {
    if (headers.sorted !== undefined) return headers.sorted;
    const pairs = [];
    headers.fields.$forEachEntry((values, name) => {
      if (name === "set-cookie") values.$forEach((value) => pairs.$push([name, value]));
      else pairs.$push([name, values.$join(", ")]);
    });
    return headers.sorted = pairs.$sort(comparePairs);
  }

  function copyOf(headers) {
    const copy = headersRecord();
    headers.fields.$forEachEntry((values, name) => copy.fields.$set(name, values.$slice(0)));
    return copy;
  }

  // The record for a HeadersInit.
  function toHeaders(init) {
    if (init === undefined) return headersRecord();
    if (!isObject(init)) throw new TypeError("the headers must be an object");
    if (find(init, "Headers") !== undefined && init[Symbol.iterator] === entries) return copyOf(own(init));
    const headers = headersRecord();
    toPairs(init, toByteString).$forEach((pair) => append(headers, pair[0], pair[1]));
    return headers;
  }

  function checked(object, given, needed) {
    const headers = own(object);
    requireArguments(given, needed);
    return headers;
  }

  class Headers {
    constructor(init = undefined) { attach(this, toHeaders(init)); }

    append(name, value) { append(checked(this, arguments.length, 2), name, value); }
    get(name) { return get(checked(this, arguments.length, 1), toName(name)); }
    has(name) { return checked(this, arguments.length, 1).fields.$has(toName(name)); }
    getSetCookie() { return (own(this).fields.$get("set-cookie") ?? []).$slice(0); }

    delete(name) {
      const headers = checked(this, arguments.length, 1);
      name = toName(name);
      fieldsToChange(headers).$delete(name);
    }

    set(name, value) {
      const headers = checked(this, arguments.length, 2);
      name = toName(name);
      value = toValue(value);
      fieldsToChange(headers).$set(name, [value]);
    }
  }

  definePairIterable(Headers, (object) => pairsOf(own(object)));
  const { entries } = Headers.prototype;
  showAs(Headers, (object) => objectOfPairs(pairsOf(own(object))));
  return { ...interfaces({ Headers }), append, copyOf, get, pairsOf, toHeaders, objectOf: (headers) => (headers.object ??= create(Headers, headers)) };
}

// For the console: an object with each name's value, or a list of its values.
function objectOfPairs(pairs) {
  const lists = new Map();
  pairs.$forEach((pair) => (lists.$get(pair[0]) ?? lists.$set(pair[0], []).$get(pair[0])).$push(pair[1]));
  const object = {};
  lists.$forEachEntry((values, name) => define(object, name, values.length === 1 ? values[0] : values));
  return object;
}
