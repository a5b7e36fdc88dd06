// Blob and File. Their bytes never change, so slices and clones share them.
function blobPart() {
  const { attach, brand, create, find } = part("recordsPart");
  const blob = brand("Blob");
  const file = brand("File");

  function toType(value = "") {
    const type = `${value}`;
    for (let index = 0; index < type.length; index++) if (type[index] < " " || type[index] > "~") return "";
    return type.$toLowerCase();
  }

  const blobRecord = (bytes, type) => ({ kind: "Blob", subkind: "", bytes, type, name: "", lastModified: 0 });
  const toPiece = (piece) => find(piece, "Blob")?.bytes ?? (isBufferSource(piece) ? piece : toUsvString(piece));

  function construct(parts, options) {
    const pieces = toSequence(parts, toPiece, "the parts");
    const { endings = "transparent", type } = toDictionary(options, "the options");
    const isNative = toChoice(endings, "transparent native", "kind of line ending") === "native";
    const encode = (text) => encodeUtf8(isNative ? withLineBreaks(text, "\n") : text);
    return blobRecord(joinBytes(pieces.$map((piece) => (typeof piece === "string" ? encode(piece) : copyBytes(piece)))), toType(type));
  }

  // A `long long` with [Clamp], as a place in `size` bytes.
  function toPlace(value, size) {
    const number = +value || 0;
    const rounded = Math.abs(number % 1) === 0.5 ? 2 * Math.round(number / 2) : Math.round(number);
    return rounded < 0 ? Math.max(size + rounded, 0) : Math.min(rounded, size);
  }

  const newBlob = (bytes, type) => create(Blob, blobRecord(bytes, toType(type)));

  class Blob {
    constructor(parts = undefined, options = undefined) {
      attach(this, construct(parts === undefined ? each([]) : parts, options));
    }

    get size() { return blob(this).bytes.$length(); }
    get type() { return blob(this).type; }

    slice(start = 0, end = Infinity, contentType = "") {
      const { bytes } = blob(this);
      const from = toPlace(start, bytes.$length());
      return newBlob(viewOf(bytes, from, Math.max(from, toPlace(end, bytes.$length()))), contentType);
    }

    stream() { return streamOfBytes(blob(this).bytes).object; }
    async text() { return textOf(blob(this).bytes); }
    async arrayBuffer() { return copyBytes(blob(this).bytes).$buffer(); }
    async bytes() { return copyBytes(blob(this).bytes); }
  }

  class File extends Blob {
    constructor(parts, name, options = undefined) {
      requireArguments(arguments.length, 2);
      super();
      const { bytes, type } = construct(parts, options);
      const lastModified = optional(options?.lastModified, (time) => (Number.isFinite(time = +time) ? Math.trunc(time) : 0)) ?? currentTime();
      Object.assign(blob(this), { subkind: "File", bytes, type, name: toUsvString(name), lastModified });
    }

    get name() { return file(this).name; }
    get lastModified() { return file(this).lastModified; }
  }

  showGetters(Blob, "size type");
  showGetters(File, "size type name lastModified");
  return {
    ...interfaces({ Blob, File }),
    newBlob,
    newFile: (bytes, type, name, lastModified = currentTime()) => create(File, { ...blobRecord(bytes, toType(type)), subkind: "File", name, lastModified }),
  };
}

function withLineBreaks(text, lineBreak) {
  return text.$replaceAll("\r\n", "\n").$replaceAll("\r", "\n").$replaceAll("\n", lineBreak);
}
