// URL and URLSearchParams.
function urlPart() {
  const { attach, brand, create } = part("recordsPart");
  const ownUrl = brand("URL");
  const ownParams = brand("URLSearchParams");
  const withoutMark = (query) => (query[0] === "?" ? query.$slice(1) : query);

  // A URL's query is made again only when it is next read, so that many changes cost no more than one.
  function changePairs(params, pairs) {
    params.pairs = pairs;
    if (params.url !== undefined) params.url.isQueryStale = true;
  }

  function partsOf(url) {
    if (url.isQueryStale) {
      url.parts = updateUrl(url.parts.href, "search", serializeForm(url.params.pairs));
      url.isQueryStale = false;
    }
    return url.parts;
  }

  function matcher(name, value) {
    name = toUsvString(name);
    value = optional(value, toUsvString);
    return (pair) => pair[0] === name && (value === undefined || pair[1] === value);
  }

  function pairsFor(object, given, needed) {
    const { pairs } = ownParams(object);
    requireArguments(given, needed);
    return pairs;
  }

  const paramsRecord = (pairs, url) => ({ kind: "URLSearchParams", subkind: "", pairs, url });

  class URLSearchParams {
    constructor(init = "") {
      attach(this, paramsRecord(isObject(init) ? toPairs(init, toUsvString) : parseForm(withoutMark(toUsvString(init))), undefined));
    }

    get size() { return ownParams(this).pairs.length; }

    get(name) { return pairsFor(this, arguments.length, 1).$find(matcher(name))?.[1] ?? null; }
    getAll(name) { return pairsFor(this, arguments.length, 1).$filter(matcher(name)).$map((pair) => pair[1]); }
    has(name, value = undefined) { return pairsFor(this, arguments.length, 1).$some(matcher(name, value)); }

    append(name, value) {
      pairsFor(this, arguments.length, 2);
      const pair = [toUsvString(name), toUsvString(value)];
      const params = ownParams(this);
      params.pairs.$push(pair);
      changePairs(params, params.pairs);
    }

    delete(name, value = undefined) {
      pairsFor(this, arguments.length, 1);
      const matches = matcher(name, value);
      changePairs(ownParams(this), ownParams(this).pairs.$filter((pair) => !matches(pair)));
    }

    set(name, value) {
      pairsFor(this, arguments.length, 2);
      name = toUsvString(name);
      value = toUsvString(value);
      changePairs(ownParams(this), withPair(ownParams(this).pairs, name, value));
    }

    sort() { changePairs(ownParams(this), ownParams(this).pairs.$sort(comparePairs)); }
    toString() { return serializeForm(ownParams(this).pairs); }

    [Symbol.for("nodejs.util.inspect.custom")](depth, options, inspect) {
      const pairs = ownParams(this).pairs.$map((pair) => `${inspect(pair[0])} => ${inspect(pair[1])}`);
      return pairs.length === 0 ? "URLSearchParams {}" : `URLSearchParams { ${pairs.$join(", ")} }`;
    }
  }

  const parse = (input, base) => parseUrl(`${input}`, base === undefined ? base : `${base}`);
  const urlRecord = (parts) => ({ kind: "URL", subkind: "", parts, params: undefined, paramsObject: undefined, isQueryStale: false });

  function parseOrThrow(input, base) {
    input = `${input}`;
    const parts = parse(input, base);
    if (parts !== null) return parts;
    const error = new TypeError("Invalid URL");
    define(error, "code", "ERR_INVALID_URL");
    define(error, "input", input);
    throw error;
  }

  function replaceParts(url, parts, isQueryNew) {
    url.parts = parts;
    url.isQueryStale = false;
    if (isQueryNew && url.params !== undefined) url.params.pairs = parseForm(withoutMark(parts.search));
  }

  function update(object, name, value) {
    const url = ownUrl(object);
    value = `${value}`;
    replaceParts(url, updateUrl(partsOf(url).href, name, value) ?? url.parts, name === "search");
  }

  const read = (object) => partsOf(ownUrl(object));

  class URL {
    constructor(input, base = undefined) {
      requireArguments(arguments.length, 1);
      attach(this, urlRecord(parseOrThrow(input, base)));
    }

    static canParse(input, base = undefined) {
      requireArguments(arguments.length, 1);
      return parse(input, base) !== null;
    }

    static parse(input, base = undefined) {
      requireArguments(arguments.length, 1);
      const parts = parse(input, base);
      return parts && create(URL, urlRecord(parts));
    }

    get href() { return read(this).href; }
    set href(value) { replaceParts(ownUrl(this), parseOrThrow(value), true); }
    get origin() { return read(this).origin; }
    get protocol() { return read(this).protocol; }
    set protocol(value) { update(this, "protocol", value); }
    get username() { return read(this).username; }
    set username(value) { update(this, "username", value); }
    get password() { return read(this).password; }
    set password(value) { update(this, "password", value); }
    get host() { return read(this).host; }
    set host(value) { update(this, "host", value); }
    get hostname() { return read(this).hostname; }
    set hostname(value) { update(this, "hostname", value); }
    get port() { return read(this).port; }
    set port(value) { update(this, "port", value); }
    get pathname() { return read(this).pathname; }
    set pathname(value) { update(this, "pathname", value); }
    get search() { return read(this).search; }
    set search(value) { update(this, "search", value); }
    get hash() { return read(this).hash; }
    set hash(value) { update(this, "hash", value); }

    get searchParams() {
      const url = ownUrl(this);
      url.params ??= paramsRecord(parseForm(withoutMark(url.parts.search)), url);
      return url.paramsObject ??= create(URLSearchParams, url.params);
    }

    toString() { return read(this).href; }
    toJSON() { return read(this).href; }
  }

  definePairIterable(URLSearchParams, (object) => ownParams(object).pairs);
  showGetters(URL, "href origin protocol username password host hostname port pathname search searchParams hash");
  return interfaces({ URL, URLSearchParams });
}

function comparePairs(a, b) {
  return a[0] < b[0] ? -1 : a[0] > b[0] ? 1 : 0;
}

// Cuts `text` into pieces that the natives for URLs take, and never inside an escape or a surrogate pair.
function piecesOf(text) {
  const PIECE_LENGTH = 1 << 16;
  const pieces = [];
  for (let start = 0, end; start < text.length; start = end) {
    end = start + PIECE_LENGTH;
    if (end < text.length) {
      if (text[end - 1] === "%" || text.$codePointAt(end - 1) > 0xffff) end--;
      else if (text[end - 2] === "%") end -= 2;
    }
    pieces.$push(text.$slice(start, end));
  }
  return pieces;
}

function unescapeBytes(text) {
  return joinBytes(piecesOf(text).$map((piece) => percentDecode(piece)));
}

// `application/x-www-form-urlencoded`, to a list of pairs and back.
function parseForm(query) {
  const unescape = (text) => (text.$includes("%") ? decodeUtf8(unescapeBytes(text), false) : text);
  return query.$replaceAll("+", " ").$split("&").$filter((pair) => pair !== "").$map((pair) => {
    const cut = pair.$includes("=") ? pair.$indexOf("=") : pair.length;
    return [unescape(pair.$slice(0, cut)), unescape(pair.$slice(cut + 1))];
  });
}

function serializeForm(pairs) {
  const escape = (text) => piecesOf(text).$map((piece) => escapeForForm(piece)).$join("");
  return pairs.$map((pair) => `${escape(pair[0])}=${escape(pair[1])}`).$join("&");
}
