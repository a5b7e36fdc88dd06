// FormData, and `multipart/form-data`.
function formDataPart() {
  const { attach, brand, create, find } = part("recordsPart");
  const own = brand("FormData");
  const formRecord = (pairs) => ({ kind: "FormData", subkind: "", pairs });

  function toValue(value, count, fileName) {
    const blob = find(value, "Blob");
    if (blob === undefined) return count > 2 ? illegal("only a Blob can have a file name") : toUsvString(value);
    const isFile = blob.subkind === "File";
    if (isFile && fileName === undefined) return value;
    return part("blobPart").newFile(blob.bytes, blob.type, optional(fileName, toUsvString) ?? "blob", isFile ? blob.lastModified : undefined);
  }

  function named(object, count, name) {
    own(object);
    requireArguments(count, 1);
    name = toUsvString(name);
    return (pair) => pair[0] === name;
  }

  class FormData {
    constructor(form = undefined) {
      if (form !== undefined) throw new TypeError("there are no form elements to read");
      attach(this, formRecord([]));
    }

    append(name, value, fileName = undefined) {
      const form = own(this);
      requireArguments(arguments.length, 2);
      const pair = [toUsvString(name), toValue(value, arguments.length, fileName)];
      form.pairs.$push(pair);
    }

    set(name, value, fileName = undefined) {
      const form = own(this);
      requireArguments(arguments.length, 2);
      name = toUsvString(name);
      value = toValue(value, arguments.length, fileName);
      form.pairs = withPair(form.pairs, name, value);
    }

    delete(name) {
      const matches = named(this, arguments.length, name);
      own(this).pairs = own(this).pairs.$filter((pair) => !matches(pair));
    }

    get(name) { return own(this).pairs.$find(named(this, arguments.length, name))?.[1] ?? null; }
    getAll(name) { return own(this).pairs.$filter(named(this, arguments.length, name)).$map((pair) => pair[1]); }
    has(name) { return own(this).pairs.$some(named(this, arguments.length, name)); }
  }

  const quoted = (name) => `"${name.$replaceAll("\n", "%0A").$replaceAll("\r", "%0D").$replaceAll('"', "%22")}"`;
  const unquoted = (name) => name.$replaceAll("%0A", "\n").$replaceAll("%0D", "\r").$replaceAll("%22", '"');

  // The boundary is a hash of all that it separates, so none of that can contain it, and no randomness is needed.
  function toMultipart({ pairs }) {
    const sections = pairs.$map((pair) => {
      const head = `\r\nContent-Disposition: form-data; name=${quoted(withLineBreaks(pair[0], "\r\n"))}`;
      const file = find(pair[1], "File");
      if (file === undefined) return encodeUtf8(`${head}\r\n\r\n${withLineBreaks(pair[1], "\r\n")}\r\n`);
      const fileHead = `${head}; filename=${quoted(file.name)}\r\nContent-Type: ${file.type || "application/octet-stream"}\r\n\r\n`;
      return joinBytes([encodeUtf8(fileHead), file.bytes, encodeUtf8("\r\n")]);
    });
    const boundary = `----form${hashBytes("SHA-256", joinBytes(sections)).$toHex().$slice(0, 40)}`;
    const delimiter = encodeUtf8(`--${boundary}`);
    const pieces = [delimiter];
    sections.$forEach((section) => pieces.$push(section, delimiter));
    pieces.$push(encodeUtf8("--\r\n"));
    return { bytes: joinBytes(pieces), type: `multipart/form-data; boundary=${boundary}` };
  }

  const malformed = () => illegal("the body is not valid multipart/form-data");

  function parseSection(head, content) {
    const fields = { __proto__: null };
    for (const line of each(decodeUtf8(head, false).$split("\r\n"))) {
      const colon = line.$indexOf(":");
      if (colon > 0) fields[asciiLowerCase(line.$slice(0, colon).$trim())] = line.$slice(colon + 1).$trim();
    }
    const disposition = fields["content-disposition"] ?? malformed();
    if (!asciiLowerCase(disposition).$startsWith("form-data")) malformed();
    const parameters = parseParameters(disposition, "form-data".length, false);
    const name = unquoted(parameters.$get("name") ?? malformed());
    if (!parameters.$has("filename")) return [name, decodeUtf8(content, false)];
    return [name, part("blobPart").newFile(content, fields["content-type"] ?? "text/plain", unquoted(parameters.$get("filename")))];
  }

  function parseMultipart(body, boundary) {
    const bytes = joinBytes([encodeLatin1("\r\n"), body]);
    const delimiter = encodeLatin1(`\r\n--${boundary ?? malformed()}`);
    const blankLine = encodeLatin1("\r\n\r\n");
    const pairs = [];
    for (let at = findBytes(bytes, delimiter, 0); at >= 0; ) {
      at += delimiter.$length();
      if (bytes[at] === 0x2d && bytes[at + 1] === 0x2d) return pairs;
      while (bytes[at] === 0x20 || bytes[at] === 0x09) at++;
      const headEnd = findBytes(bytes, blankLine, at);
      const end = findBytes(bytes, delimiter, at);
      if (bytes[at] !== 0x0d || bytes[at + 1] !== 0x0a || headEnd < 0 || end < headEnd + 2) break;
      pairs.$push(parseSection(viewOf(bytes, at, headEnd), viewOf(bytes, Math.min(headEnd + 4, end), end)));
      at = end;
    }
    return malformed();
  }

  function parseFormData(bytes, type) {
    if (type?.essence === "multipart/form-data") return create(FormData, formRecord(parseMultipart(bytes, type.parameters.$get("boundary"))));
    if (type?.essence !== "application/x-www-form-urlencoded") throw new TypeError("the body's Content-Type is not that of a form");
    return create(FormData, formRecord(parseForm(decodeUtf8(bytes, false))));
  }

  definePairIterable(FormData, (object) => own(object).pairs);
  showAs(FormData, (object) => objectOfPairs(own(object).pairs));
  return { ...interfaces({ FormData }), parseFormData, toMultipart };
}
