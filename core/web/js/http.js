// The syntax of HTTP's fields, and MIME types: https://mimesniff.spec.whatwg.org/

function isToken(text) {
  for (let index = 0; index < text.length; index++) {
    const unit = text.$charCodeAt(index);
    const isAlphanumeric = ((unit | 32) >= 97 && (unit | 32) <= 122) || (unit >= 48 && unit <= 57);
    if (!isAlphanumeric && unit !== 45 && !"!#$%&'*+.^_`|~".$includes(text[index])) return false;
  }
  return text !== "";
}

// Whether it can stand between quotes, or be a status line's reason.
function isFieldText(text) {
  for (let index = 0; index < text.length; index++) {
    const unit = text.$charCodeAt(index);
    if ((unit < 32 && unit !== 9) || unit === 127 || unit > 255) return false;
  }
  return true;
}

function trimHttp(text) {
  return text[0] > " " && text[text.length - 1] > " " ? text : trimOf(text, " \t\r\n");
}

// Reads the `;name=value` pairs from `at` on, into a Map. Those of a form's part have no escapes, and any characters.
function parseParameters(text, at, isMimeType) {
  const parameters = new Map();
  const until = (stops) => {
    const start = at;
    while (at < text.length && !stops.$includes(text[at])) at++;
    return text.$slice(start, at);
  };
  for (until(";"); at++ < text.length; until(";")) {
    while (at < text.length && " \t\r\n".$includes(text[at])) at++;
    const name = asciiLowerCase(until(";="));
    if (text[at] !== "=") continue;
    const isQuoted = text[++at] === '"';
    let value = "";
    if (isQuoted) {
      for (at++; (value += until(isMimeType ? '"\\' : '"')), text[at] === "\\"; at += 2) value += text[at + 1] ?? "\\";
    } else {
      value = trimOf(`.${until(";")}`, " \t\r\n").$slice(1);
    }
    if ((isQuoted || value !== "") && isToken(name) && (!isMimeType || isFieldText(value)) && !parameters.$has(name)) parameters.$set(name, value);
  }
  return parameters;
}

// It gives `{ essence, parameters }`, or undefined.
function parseMimeType(text) {
  text = trimHttp(text);
  const slash = text.$indexOf("/");
  const end = text.$includes(";") ? text.$indexOf(";") : text.length;
  const essence = trimHttp(text.$slice(0, end));
  if (slash < 0 || !isToken(essence.$slice(0, slash)) || !isToken(essence.$slice(slash + 1))) return undefined;
  return { essence: essence.$toLowerCase(), parameters: parseParameters(text, end, true) };
}

function serializeMimeType({ essence, parameters }) {
  parameters.$forEachEntry((value, name) => {
    essence += `;${name}=${isToken(value) ? value : `"${value.$replaceAll("\\", "\\\\").$replaceAll('"', '\\"')}"`}`;
  });
  return essence;
}

// https://fetch.spec.whatwg.org/#concept-header-extract-mime-type
function extractMimeType(field) {
  let type;
  let charset;
  for (let start = 0, at = 0, isQuoted = false; at <= field.length; at++) {
    if (field[at] === '"') isQuoted = !isQuoted;
    if (isQuoted && field[at] === "\\" && at + 1 < field.length) at++;
    else if (at === field.length || (field[at] === "," && !isQuoted)) {
      const next = parseMimeType(field.$slice(start, at));
      start = at + 1;
      if (next === undefined || next.essence === "*/*") continue;
      if (next.essence !== type?.essence) charset = next.parameters.$get("charset");
      else if (charset !== undefined && !next.parameters.$has("charset")) next.parameters.$set("charset", charset);
      type = next;
    }
  }
  return type;
}
