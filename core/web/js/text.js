// TextEncoder, TextDecoder, atob and btoa.
function textPart() {
  const { attach, brand } = part("recordsPart");
  const encoder = brand("TextEncoder");
  const decoder = brand("TextDecoder");

  class TextEncoder {
    constructor() { attach(this, { kind: "TextEncoder", subkind: "" }); }

    get encoding() { return encoder(this), "utf-8"; }
    encode(text = "") { return encoder(this), encodeUtf8(text); }

    encodeInto(text, destination) {
      encoder(this);
      text = `${text}`;
      if (!isBytes(destination)) throw new TypeError("the destination must be a Uint8Array");
      const bytes = encodeUtf8(text.$slice(0, destination.$length() + 1));
      let written = Math.min(bytes.$length(), destination.$length());
      while (written < bytes.$length() && bytes[written] >> 6 === 2) written--;
      const fitting = viewOf(bytes, 0, written);
      if (written > 0) destination.$setBytes(fitting);
      return { read: decodeUtf8(fitting, false).length, written };
    }
  }

  // `held` and `skipped` are the state of a stream; see `decodeText`.
  function decoderRecord(kind, label, options) {
    label = `${label}`;
    const { fatal, ignoreBOM } = toDictionary(options, "the options");
    const encoding = encodingOf(label).$toLowerCase();
    return { kind, subkind: "", encoding, fatal: !!fatal, ignoreBOM: !!ignoreBOM, held: undefined, skipped: 0, hasBegun: false, transform: undefined };
  }

  function decode(record, input, isStream) {
    const { encoding, fatal, held, skipped, hasBegun } = record;
    record.held = undefined;
    record.skipped = 0;
    record.hasBegun = false;
    const bytes = held === undefined ? input : joinBytes([held, copyBytes(input)]);
    let text;
    if (encoding === "utf-8" && !isStream && held === undefined) {
      text = decodeUtf8(bytes, fatal);
    } else {
      const decoded = decodeText(encoding, bytes, skipped, fatal, !isStream);
      text = decoded[0];
      if (isStream) {
        const rest = copyBytes(bytes, decoded[1]);
        record.held = rest.$length() === 0 ? undefined : rest;
        record.skipped = decoded[2];
        record.hasBegun = hasBegun || text !== "";
      }
    }
    return !hasBegun && !record.ignoreBOM && text[0] === "\ufeff" && encoding.$startsWith("utf") ? text.$slice(1) : text;
  }

  class TextDecoder {
    constructor(label = "utf-8", options = undefined) { attach(this, decoderRecord("TextDecoder", label, options)); }

    get encoding() { return decoder(this).encoding; }
    get fatal() { return decoder(this).fatal; }
    get ignoreBOM() { return decoder(this).ignoreBOM; }

    decode(input = undefined, options = undefined) {
      const record = decoder(this);
      if (input !== undefined && !isBufferSource(input)) throw new TypeError("the input must be a buffer or a view of one");
      return decode(record, input, options !== undefined && !!toDictionary(options, "the options").stream);
    }
  }

  function btoa(data) {
    requireArguments(arguments.length, 1);
    const bytes = encodeLatin1(`${data}`);
    if (bytes === undefined) throw domException("InvalidCharacterError", "the string has a character outside Latin-1");
    return bytes.$toBase64();
  }

  function atob(data) {
    requireArguments(arguments.length, 1);
    const bytes = decodeBase64(`${data}`, "base64");
    if (bytes === undefined) throw domException("InvalidCharacterError", "the string is not valid base64");
    return decodeLatin1(bytes);
  }

  return { ...interfaces({ TextEncoder, TextDecoder }), atob, btoa, decode, decoderRecord };
}

// It gives undefined if the text is not valid.
function decodeBase64(text, alphabet) {
  try {
    return fromBase64(text, { __proto__: null, alphabet });
  } catch (error) {
    if (Object.getPrototypeOf(error) !== SyntaxError.prototype) throw error;
  }
}

function textStreamsPart() {
  const { attach, brand } = part("recordsPart");
  const { decode, decoderRecord } = part("textPart");
  const { newTransform } = part("transformPart");
  const encoder = brand("TextEncoderStream");
  const decoder = brand("TextDecoderStream");

  class TextEncoderStream {
    constructor() {
      // The first half of a surrogate pair waits for the next chunk.
      let held = "";
      const transform = newTransform((chunk, give) => {
        const text = held + `${chunk}`;
        held = text.$charCodeAt(text.length - 1) >> 10 === 0xd800 >> 10 ? text[text.length - 1] : "";
        if (text.length > held.length) give(encodeUtf8(text.$slice(0, text.length - held.length)));
      }, (give) => {
        if (held !== "") give(encodeUtf8(held));
      });
      attach(this, { kind: "TextEncoderStream", subkind: "", transform });
    }

    get encoding() { return encoder(this), "utf-8"; }
    get readable() { return encoder(this).transform.readable.object; }
    get writable() { return encoder(this).transform.writable.object; }
  }

  class TextDecoderStream {
    constructor(label = "utf-8", options = undefined) {
      const record = decoderRecord("TextDecoderStream", label, options);
      const pass = (text, give) => { if (text !== "") give(text); };
      record.transform = newTransform((chunk, give) => {
        if (!isBufferSource(chunk)) throw new TypeError("a chunk must be a buffer or a view of one");
        pass(decode(record, chunk, true), give);
      }, (give) => pass(decode(record, undefined, false), give));
      attach(this, record);
    }

    get encoding() { return decoder(this).encoding; }
    get fatal() { return decoder(this).fatal; }
    get ignoreBOM() { return decoder(this).ignoreBOM; }
    get readable() { return decoder(this).transform.readable.object; }
    get writable() { return decoder(this).transform.writable.object; }
  }

  return interfaces({ TextEncoderStream, TextDecoderStream });
}
