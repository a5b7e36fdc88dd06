function same(what, actual, expected) {
  if (actual !== expected) throw new Error(`${what}: ${actual} is not ${expected}`);
}

// The same text, stored as UTF-16 even if it is Latin-1.
const widened = (text) => `\u20ac${text}`.slice(1);

// Gives undefined for input that is invalid or too deep.
function unlessRefused(parse) {
  try {
    return { value: parse() };
  } catch (error) {
    if (!(error instanceof SyntaxError || error instanceof RangeError)) throw error;
  }
}

function checkRegExp(input) {
  const [, pattern, flags, subject] = /^([^]*)\/([a-z]*)\/([^/]*)$/.exec(input) ?? [, input, "", input];
  const regexp = unlessRefused(() => new RegExp(pattern, flags))?.value;
  if (!regexp) return false;
  const describe = (regexp, text) => {
    regexp.lastIndex = 0;
    const match = regexp.exec(text);
    if (match) same("the match", text.substr(match.index, match[0].length), match[0]);
    return JSON.stringify(match && [match.index, match, match.groups, match.indices, regexp.lastIndex]);
  };
  const expected = describe(regexp, subject);
  same("on UTF-16", describe(regexp, widened(subject)), expected);
  same("from its source", describe(new RegExp(regexp.source, flags), subject), expected);
  // This matches the same, but has no prefix or first character to search for.
  const hidden = unlessRefused(() => new RegExp(`(?:(?!)[^]?|${pattern})`, flags))?.value;
  if (hidden) same("with no shortcuts", describe(hidden, subject), expected);
  if (!regexp.sticky) {
    regexp.lastIndex = 0;
    same("replacing each match with itself", subject.replace(regexp, "$&"), subject);
  }
  subject.split(regexp);
  return true;
}

function checkJson(input) {
  const parsed = unlessRefused(() => JSON.parse(input));
  const text = parsed && unlessRefused(() => JSON.stringify(parsed.value))?.value;
  if (!text) return false;
  const agrees = (what, parse) => {
    const other = unlessRefused(() => JSON.stringify(parse()));
    if (other || input.length < 50) same(what, other?.value, text);
  };
  agrees("from UTF-16", () => JSON.parse(widened(input)));
  agrees("with a reviver", () => JSON.parse(input, (key, value) => value));
  agrees("after indenting", () => JSON.parse(JSON.stringify(parsed.value, null, 1)));
  agrees("with a replacer", () => JSON.parse(JSON.stringify(parsed.value, (key, value) => value)));
  if (!/__proto__|\\u005f/i.test(input + text)) agrees("as source", () => (0, eval)(`(${input})`));
  return true;
}
