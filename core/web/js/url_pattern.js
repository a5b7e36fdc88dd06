// URLPattern: https://urlpattern.spec.whatwg.org/
function urlPatternPart() {
  const { attach, brand } = part("recordsPart");
  const { compile, escapePattern, tokenize } = part("patternSyntaxPart");
  const own = brand("URLPattern");
  const COMPONENTS = "protocol username password hostname port pathname search hash".$split(" ");
  const SPECIAL_PORTS = { __proto__: null, ftp: "21", file: "", http: "80", https: "443", ws: "80", wss: "443" };
  const PLAIN = { delimiter: "", prefix: "", ignoresCase: false };
  const without = (mark, text) => (text[0] === mark ? text.$slice(1) : text);

  // The canonical text of each component, which the URL parser finds.

  const refuse = (name, value) => illegal(`'${value}' is not a valid ${name}`);
  const viaSetter = (name, value, base = "https://dummy.invalid/") => (updateUrl(base, name, value) ?? refuse(name, value))[name];
  const CANONICAL = {
    protocol: (value) => (parseUrl(`${value}://dummy.invalid/`, undefined) ?? refuse("protocol", value)).protocol.$split(":")[0],
    username: (value) => viaSetter("username", value),
    password: (value) => viaSetter("password", value),
    hostname: (value) => viaSetter("hostname", value),
    port: (value, protocol = "") => viaSetter("port", value, `${SPECIAL_PORTS[protocol] ? protocol : "dummy"}://dummy.invalid/`),
    // The parser would put a slash before a relative path, and take a first dot for a segment.
    pathname: (value) => (value[0] === "/" ? viaSetter("pathname", value) : viaSetter("pathname", `/-${value}`).$slice(2)),
    search: (value) => viaSetter("search", `?${value}`, "dummy://dummy.invalid/").$slice(1),
    hash: (value) => viaSetter("hash", `#${value}`).$slice(1),
  };
  const opaquePath = (value) => parseUrl(`dummy:-${value}-`, undefined).pathname.$slice(1, value.$includes("?") || value.$includes("#") ? undefined : -1);
  const ipv6Host = (value) => (trimOf(value, "0123456789abcdefABCDEF[]:") === "" ? value.$toLowerCase() : refuse("IPv6 address", value));
  const isIpv6 = (pattern) => pattern.length > 1 && (pattern[0] === "[" || pattern.$startsWith("{[") || pattern.$startsWith("\\["));
  const matchesSpecialScheme = ({ regExp }) => Object.keys(SPECIAL_PORTS).$some((scheme) => regExp.$exec(scheme) !== null);

  function componentsOf(url) {
    const { username, password, hostname, port, pathname } = url;
    return { protocol: url.protocol.$slice(0, -1), username, password, hostname, port, pathname, search: url.search.$slice(1), hash: url.hash.$slice(1) };
  }

  // https://urlpattern.spec.whatwg.org/#constructor-string-parsing
  function parseConstructorString(input) {
    const ORDER = "init protocol authority username password hostname port pathname search hash done".$split(" ");
    const rank = (name) => ORDER.$findIndex((other) => other === name);
    const tokens = tokenize(input, false);
    const init = { __proto__: null };
    let state = "init", start = 0, at = 0, step = 1, groupDepth = 0, bracketDepth = 0, isSpecial = false;
    const tokenAt = (index) => tokens[Math.min(index, tokens.length - 1)];
    const is = (value, index = at) => tokenAt(index).value === value && ["char", "escaped", "invalid"].$includes(tokenAt(index).type);
    const text = () => input.$slice(tokenAt(start).index, tokens[at].index);
    // A `?` after a group or a wildcard is its modifier.
    const isSearch = () => is("?") || (tokens[at].value === "?" && (at === 0 || !["name", "regexp", "close", "asterisk"].$includes(tokens[at - 1].type)));

    function change(next, skip) {
      if (state !== "init" && state !== "authority") init[state] = text();
      for (const passed of each(state === "init" || next === "done" ? [] : ["hostname", "pathname", "search"])) {
        if (rank(state) < rank(passed) && rank(passed) < rank(next)) init[passed] ??= passed === "pathname" && isSpecial ? "/" : "";
      }
      state = next;
      start = at += skip;
      step = 0;
    }

    function rewind(next) {
      state = next;
      at = start;
      step = 0;
    }

    // Goes on to the pathname, the search or the hash, if one begins here.
    function changeToTail() {
      if (is("/") && rank(state) < rank("pathname")) change("pathname", 0);
      else if (isSearch() && state !== "search") change("search", 1);
      else if (is("#")) change("hash", 1);
    }

    for (; at < tokens.length; at += step) {
      const { type } = tokens[at];
      step = 1;
      if (type === "end") {
        if (state === "init") {
          rewind("init");
          if (is("#")) change("hash", 1);
          else if (isSearch()) change("search", 1);
          else change("pathname", 0);
        } else if (state === "authority") {
          rewind("hostname");
        } else {
          change("done", 0);
          break;
        }
      } else if (type === "open") {
        groupDepth++;
      } else if (groupDepth > 0) {
        if (type === "close") groupDepth--;
      } else if (state === "init") {
        if (is(":")) rewind("protocol");
      } else if (state === "protocol") {
        if (!is(":")) continue;
        isSpecial = matchesSpecialScheme(compile(text(), PLAIN, CANONICAL.protocol));
        if (is("/", at + 1) && is("/", at + 2)) change("authority", 3);
        else change(isSpecial ? "authority" : "pathname", 1);
      } else if (state === "authority") {
        if (is("@")) rewind("username");
        else if (is("/") || isSearch() || is("#")) rewind("hostname");
      } else if (state === "username" || state === "password") {
        if (state === "username" && is(":")) change("password", 1);
        else if (is("@")) change("hostname", 1);
      } else if (state === "hostname" && (is("[") || is("]"))) {
        bracketDepth += is("[") ? 1 : -1;
      } else if (state === "hostname" && is(":") && bracketDepth === 0) {
        change("port", 1);
      } else if (state !== "hash") {
        changeToTail();
      }
    }
    if ("hostname" in init) init.port ??= "";
    return init;
  }

  // A string, or a URLPatternInit with only the members that are there.
  function toInput(value = null) {
    if (value !== null && !isObject(value)) return toUsvString(value);
    const init = { __proto__: null };
    for (const name of each(["baseURL"].$concat(COMPONENTS))) {
      const member = value?.[name];
      if (member !== undefined) init[name] = toUsvString(member);
    }
    return init;
  }

  // https://urlpattern.spec.whatwg.org/#process-a-urlpatterninit
  function process(init, isPattern) {
    const result = { __proto__: null };
    const fromBase = (text) => (isPattern ? escapePattern(text) : text);
    const baseUrl = optional(init.baseURL, (text) => parseUrl(text, undefined) ?? refuse("base URL", text));
    const base = optional(baseUrl, componentsOf);
    // A component comes from the base unless it is given, or one that comes before it in a URL is.
    for (const name of each(base === undefined ? [] : ["protocol", "hostname", "port", "username", "password", "pathname", "search", "hash"])) {
      const isCredential = name === "username" || name === "password";
      if (name in init && !isCredential) break;
      if (!isCredential || !(isPattern || "username" in init || name in init)) result[name] = fromBase(base[name]);
    }
    for (const name of each(COMPONENTS.$filter((name) => name in init))) {
      let value = init[name];
      if (name === "protocol" && value.$endsWith(":")) value = value.$slice(0, -1);
      if (name === "search" || name === "hash") value = without(name === "search" ? "?" : "#", value);
      const isAbsolute = value[0] === "/" || (isPattern && (value.$startsWith("\\/") || value.$startsWith("{/")));
      if (name === "pathname" && base?.pathname[0] === "/" && !isAbsolute) {
        const path = fromBase(base.pathname);
        value = path.$slice(0, path.length - path.$split("/").$pop().length) + value;
      }
      const isOpaque = name === "pathname" && !!result.protocol && !(result.protocol in SPECIAL_PORTS);
      result[name] = isPattern || value === "" ? value : isOpaque ? opaquePath(value) : CANONICAL[name](value, result.protocol);
    }
    return result;
  }

  function compileAll(input, baseUrl, ignoresCase) {
    const init = typeof input === "string" ? parseConstructorString(input) : input;
    if (baseUrl !== undefined) init.baseURL = init === input ? illegal("only a string can have a base URL beside it") : baseUrl;
    else if (init !== input && !("protocol" in init)) throw new TypeError("a relative pattern needs a base URL");
    const patterns = process(init, true);
    if (patterns.port !== undefined && SPECIAL_PORTS[patterns.protocol] === patterns.port) patterns.port = "";
    const components = { __proto__: null };
    for (const name of each(COMPONENTS)) {
      const pattern = patterns[name] ?? "*";
      let options = name === "pathname" || name === "search" || name === "hash" ? { ...PLAIN, ignoresCase } : PLAIN;
      let encode = CANONICAL[name];
      if (name === "hostname") {
        options = { ...PLAIN, delimiter: "." };
        if (isIpv6(pattern)) encode = ipv6Host;
      } else if (name === "pathname") {
        if (matchesSpecialScheme(components.protocol)) options = { delimiter: "/", prefix: "/", ignoresCase };
        else encode = opaquePath;
      }
      components[name] = compile(pattern, options, encode);
    }
    return components;
  }

  function match({ components }, given, baseUrl) {
    const input = toInput(given);
    baseUrl = optional(baseUrl, toUsvString);
    let values;
    if (typeof input === "string") {
      values = optional(parseUrl(input, baseUrl) ?? undefined, componentsOf);
    } else {
      if (baseUrl !== undefined) throw new TypeError("only a string can have a base URL beside it");
      try {
        values = process(input, false);
      } catch {
        return null;
      }
    }
    if (values === undefined) return null;
    const result = { inputs: baseUrl !== undefined ? [input, baseUrl] : [typeof input === "string" ? input : { ...input }] };
    for (const name of each(COMPONENTS)) {
      const found = components[name].regExp.$exec(values[name] ?? "");
      if (found === null) return null;
      const groups = {};
      components[name].names.$forEach((group, index) => define(groups, group, found[index + 1]));
      define(result, name, { groups, input: values[name] ?? "" });
    }
    return result;
  }

  class URLPattern {
    constructor(input = undefined, baseOrOptions = undefined, options = undefined) {
      input = toInput(input);
      const hasBase = arguments.length > 2 || (baseOrOptions !== undefined && baseOrOptions !== null && !isObject(baseOrOptions));
      const baseUrl = hasBase ? toUsvString(baseOrOptions) : undefined;
      const { ignoreCase } = toDictionary(hasBase ? options : baseOrOptions, "the options");
      attach(this, { kind: "URLPattern", subkind: "", components: compileAll(input, baseUrl, !!ignoreCase) });
    }

    test(input = undefined, baseURL = undefined) { return match(own(this), input, baseURL) !== null; }
    exec(input = undefined, baseURL = undefined) { return match(own(this), input, baseURL); }

    get protocol() { return own(this).components.protocol.pattern; }
    get username() { return own(this).components.username.pattern; }
    get password() { return own(this).components.password.pattern; }
    get hostname() { return own(this).components.hostname.pattern; }
    get port() { return own(this).components.port.pattern; }
    get pathname() { return own(this).components.pathname.pattern; }
    get search() { return own(this).components.search.pattern; }
    get hash() { return own(this).components.hash.pattern; }
    get hasRegExpGroups() { return COMPONENTS.$some((name) => own(this).components[name].hasRegExpGroups); }
  }

  showGetters(URLPattern, `${COMPONENTS.$join(" ")} hasRegExpGroups`);
  return interfaces({ URLPattern });
}
