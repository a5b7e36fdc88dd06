// The pattern strings of URLPattern: https://urlpattern.spec.whatwg.org/#pattern-strings
function patternSyntaxPart() {
  const NAME = new RegExp("[$_\\p{ID_Start}][$\\u200c\\u200d\\p{ID_Continue}]*", "uy");
  const NAME_PART = new RegExp("^[$\\u200c\\u200d\\p{ID_Continue}]", "u");
  const FULL_WILDCARD = ".*";
  const SIMPLE_TOKENS = { __proto__: null, "*": "asterisk", "+": "modifier", "?": "modifier", "{": "open", "}": "close" };
  const characterAt = (text, at) => (text.$codePointAt(at) > 0xffff ? text.$slice(at, at + 2) : text[at]);
  const startsName = (text) => NAME_PART.$exec(text) !== null;

  function escapeWith(special, text) {
    let escaped = "";
    for (let at = 0; at < text.length; at++) escaped += special.$includes(text[at]) ? `\\${text[at]}` : text[at];
    return escaped;
  }

  const escapeRegExp = (text) => escapeWith(".+*?^${}()[]|/\\", text);
  const escapePattern = (text) => escapeWith("+*?:{}()\\", text);

  // The index after the `)` that closes the group at `start`, or -1 if that is not valid.
  function endOfGroup(input, start) {
    let depth = 1;
    if (input[start + 1] === "?" || input[start + 1] === ")") return -1;
    for (let at = start + 1; at < input.length && input[at] < "\x80"; at++) {
      if (input[at] === "\\") {
        if (!(input[++at] < "\x80")) break;
      } else if (input[at] === ")") {
        if (--depth === 0) return at + 1;
      } else if (input[at] === "(") {
        if (input[at + 1] !== "?") break;
        depth++;
      }
    }
    return -1;
  }

  function tokenize(input, isStrict) {
    const tokens = [];
    for (let at = 0; at < input.length; ) {
      const character = characterAt(input, at);
      let type = SIMPLE_TOKENS[character] ?? "char";
      let value = character;
      let end = at + character.length;
      if (character === "\\") {
        type = end < input.length ? "escaped" : "invalid";
        if (type === "escaped") end += (value = characterAt(input, end)).length;
      } else if (character === ":") {
        NAME.lastIndex = end;
        const name = NAME.$exec(input)?.[0];
        type = name === undefined ? "invalid" : "name";
        if (type === "name") end += (value = name).length;
      } else if (character === "(") {
        const close = endOfGroup(input, at);
        type = close < 0 ? "invalid" : "regexp";
        if (type === "regexp") value = input.$slice(at + 1, (end = close) - 1);
      }
      if (type === "invalid" && isStrict) throw new TypeError(`the pattern '${input}' is not valid at index ${at}`);
      tokens.$push({ type, value, index: at });
      at = end;
    }
    tokens.$push({ type: "end", value: "", index: input.length });
    return tokens;
  }

  const segmentWildcard = ({ delimiter }) => `[^${escapeRegExp(delimiter)}]+?`;

  // A part's `type` is "fixed", "regexp", "segment" or "full". `encode` makes fixed text canonical.
  function parse(input, options, encode) {
    const tokens = tokenize(input, true);
    const parts = [];
    const names = new Map();
    let at = 0;
    let pending = "";
    let nextNumber = 0;
    const take = (type) => (tokens[at].type === type ? tokens[at++] : undefined);
    const require = (type) => take(type) ?? illegal(`the pattern '${input}' is not valid at index ${tokens[at].index}`);
    const takeMatcher = (name) => take("regexp") ?? (name === undefined ? take("asterisk") : undefined);
    const takeModifier = () => (take("modifier") ?? take("asterisk"))?.value ?? "";
    const encoded = (text) => (text === "" ? "" : encode(text));
    const addFixed = (text, modifier) => text === "" || parts.$push({ type: "fixed", value: encode(text), modifier, name: "", prefix: "", suffix: "" });

    function takeText() {
      let text = "";
      for (let token; (token = take("char") ?? take("escaped")) !== undefined; ) text += token.value;
      return text;
    }

    function flush() {
      addFixed(pending, "");
      pending = "";
    }

    function add(prefix, nameToken, matcher, suffix, modifier) {
      const isFixed = nameToken === undefined && matcher === undefined;
      if (isFixed && modifier === "") return void (pending += prefix);
      flush();
      if (isFixed) return void addFixed(prefix, modifier);
      const value = matcher === undefined ? segmentWildcard(options) : matcher.type === "asterisk" ? FULL_WILDCARD : matcher.value;
      const type = value === segmentWildcard(options) ? "segment" : value === FULL_WILDCARD ? "full" : "regexp";
      const name = nameToken?.value ?? `${nextNumber++}`;
      if (names.$has(name)) throw new TypeError(`the pattern '${input}' has the name ${name} twice`);
      names.$set(name, true);
      parts.$push({ type, value, modifier, name, prefix: encoded(prefix), suffix: encoded(suffix) });
    }

    while (at < tokens.length) {
      const character = take("char")?.value ?? "";
      const name = take("name");
      const matcher = takeMatcher(name);
      if (name !== undefined || matcher !== undefined) {
        const isPrefix = character === options.prefix;
        if (!isPrefix) pending += character;
        add(isPrefix ? character : "", name, matcher, "", takeModifier());
      } else if (character !== "" || tokens[at].type === "escaped") {
        pending += character || take("escaped").value;
      } else if (take("open") !== undefined) {
        const prefix = takeText();
        const innerName = take("name");
        const innerMatcher = takeMatcher(innerName);
        const suffix = takeText();
        require("close");
        add(prefix, innerName, innerMatcher, suffix, takeModifier());
      } else {
        flush();
        require("end");
      }
    }
    return parts;
  }

  function toRegExpSource(parts) {
    const pieces = parts.$map(({ type, value, modifier, prefix, suffix }) => {
      if (type === "fixed") return modifier === "" ? escapeRegExp(value) : `(?:${escapeRegExp(value)})${modifier}`;
      const before = escapeRegExp(prefix);
      const after = escapeRegExp(suffix);
      const repeats = modifier === "*" || modifier === "+";
      if (before + after === "") return repeats ? `((?:${value})${modifier})` : `(${value})${modifier}`;
      if (!repeats) return `(?:${before}(${value})${after})${modifier}`;
      return `(?:${before}((?:${value})(?:${after}${before}(?:${value}))*)${after})${modifier === "*" ? "?" : ""}`;
    });
    return `^${pieces.$join("")}$`;
  }

  const isNumbered = ({ name }) => name[0] >= "0" && name[0] <= "9";

  function needsGroup(part, previous, next, options) {
    const { type, modifier, prefix, suffix } = part;
    if (suffix !== "" || (prefix !== "" && prefix !== options.prefix)) return true;
    if (!isNumbered(part) && type === "segment" && modifier === "" && next?.prefix === "" && next.suffix === "") {
      if (next.type === "fixed" ? startsName(next.value) : isNumbered(next)) return true;
    }
    return prefix === "" && previous?.type === "fixed" && previous.value[previous.value.length - 1] === options.prefix;
  }

  function toPatternString(parts, options) {
    return parts.$map((part, index) => {
      const { type, value, modifier, name, prefix, suffix } = part;
      if (type === "fixed") return modifier === "" ? escapePattern(value) : `{${escapePattern(value)}}${modifier}`;
      const previous = index > 0 ? parts[index - 1] : undefined;
      const isNamed = !isNumbered(part);
      const isGrouped = needsGroup(part, previous, index + 1 < parts.length ? parts[index + 1] : undefined, options);
      const canBeAsterisk = previous === undefined || previous.type === "fixed" || previous.modifier !== "" || isGrouped || prefix !== "";
      let text = escapePattern(prefix) + (isNamed ? `:${name}` : "");
      if (type === "full" && !isNamed && canBeAsterisk) text += "*";
      else if (type !== "segment" || !isNamed) text += `(${value})`;
      else if (startsName(suffix)) text += "\\";
      text += escapePattern(suffix);
      return (isGrouped ? `{${text}}` : text) + modifier;
    }).$join("");
  }

  // `options` has the `delimiter` of segments, the `prefix` that a group takes along, and `ignoresCase`.
  function compile(input, options, encode) {
    const parts = parse(input, options, encode);
    let regExp;
    try {
      regExp = new RegExp(toRegExpSource(parts), options.ignoresCase ? "vi" : "v");
    } catch (error) {
      throw new TypeError(`the pattern '${input}' has a regular expression that is not valid`, { cause: error });
    }
    const names = parts.$filter(({ type }) => type !== "fixed").$map(({ name }) => name);
    return { pattern: toPatternString(parts, options), regExp, names, hasRegExpGroups: parts.$some(({ type }) => type === "regexp") };
  }

  return { compile, escapePattern, tokenize };
}
