// TextEncoder, TextDecoder, atob and btoa.
function textPart(native) {
  const ENCODINGS = {
    __proto__: null,
    "utf-8": "utf-8", "utf8": "utf-8", "unicode-1-1-utf-8": "utf-8",
    "utf-16le": "utf-16le", "utf-16": "utf-16le", "utf-16be": "utf-16be",
    "windows-1252": "windows-1252", "latin1": "windows-1252", "iso-8859-1": "windows-1252",
    "ascii": "windows-1252", "us-ascii": "windows-1252",
  };
  // What windows-1252 has for the bytes from 0x80 to 0x9F.
  const WINDOWS_1252 = "€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8DŽ\x8F\x90‘’“”•–—˜™š›œ\x9DžŸ";

  function fromUnits(count, unitAt) {
    let text = "";
    for (let index = 0; index < count; index++) text += String.fromCharCode(unitAt(index));
    return text;
  }

  function bytesOf(input) {
    if (input === undefined) return new Uint8Array(0);
    if (ArrayBuffer.isView(input)) return new Uint8Array(input.buffer, input.byteOffset, input.byteLength);
    if (input !== null && native.classOf(input).endsWith("ArrayBuffer")) return new Uint8Array(input);
    throw new TypeError("the input must be a buffer or a view of one");
  }

  // How many bytes at the end begin a character and do not finish it.
  function unfinished(bytes, encoding) {
    const end = bytes.length;
    if (encoding === "windows-1252") return 0;
    if (encoding !== "utf-8") {
      const odd = end % 2;
      const high = bytes[end - odd - (encoding === "utf-16le" ? 1 : 2)];
      return odd + (high >= 0xd8 && high < 0xdc ? 2 : 0);
    }
    for (let count = 1; count <= 3 && count <= end; count++) {
      const byte = bytes[end - count];
      if (byte >= 0xc2 && byte < 0xf5) return count < (byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : 2) ? count : 0;
      if (byte < 0x80 || byte >= 0xc0) break;
    }
    return 0;
  }

  function decode(bytes, encoding, isFatal) {
    if (encoding === "utf-8") return native.decodeUtf8(bytes, isFatal);
    if (encoding === "windows-1252") {
      return fromUnits(bytes.length, (at) => (bytes[at] >> 5 === 4 ? WINDOWS_1252.charCodeAt(bytes[at] - 0x80) : bytes[at]));
    }
    const low = encoding === "utf-16le" ? 0 : 1;
    const text = fromUnits(bytes.length >> 1, (at) => bytes[2 * at + low] | (bytes[2 * at + 1 - low] << 8));
    const isCut = bytes.length % 2 === 1;
    if (isFatal && (isCut || !text.isWellFormed())) throw new TypeError("the data is not valid UTF-16");
    return text.toWellFormed() + (isCut && unfinished(bytes, encoding) === 1 ? "\ufffd" : "");
  }

  class TextEncoder {
    get encoding() { return "utf-8"; }
    get [Symbol.toStringTag]() { return "TextEncoder"; }

    encode(text = "") { return native.encodeUtf8(text); }

    encodeInto(text, destination) {
      if (!(destination instanceof Uint8Array)) throw new TypeError("the destination must be a Uint8Array");
      const bytes = native.encodeUtf8(`${text}`.slice(0, destination.length + 1));
      let written = Math.min(bytes.length, destination.length);
      while (written < bytes.length && bytes[written] >> 6 === 2) written--;
      const fitting = bytes.subarray(0, written);
      destination.set(fitting);
      return { read: native.decodeUtf8(fitting, false).length, written };
    }
  }

  class TextDecoder {
    #encoding;
    #fatal;
    #ignoreBOM;
    // The state of a stream: the bytes that were held back, and whether any text has come.
    #held = undefined;
    #hasBegun = false;

    constructor(label = "utf-8", options = undefined) {
      this.#encoding = ENCODINGS[`${label}`.trim().toLowerCase()];
      if (this.#encoding === undefined) throw new RangeError(`the encoding "${label}" is not supported`);
      this.#fatal = !!options?.fatal;
      this.#ignoreBOM = !!options?.ignoreBOM;
    }

    get encoding() { return this.#encoding; }
    get fatal() { return this.#fatal; }
    get ignoreBOM() { return this.#ignoreBOM; }
    get [Symbol.toStringTag]() { return "TextDecoder"; }

    decode(input = undefined, options = undefined) {
      let bytes = bytesOf(input);
      const [held, hasBegun, isStream] = [this.#held, this.#hasBegun, !!options?.stream];
      [this.#held, this.#hasBegun] = [undefined, false];
      if (held !== undefined) {
        const joined = new Uint8Array(held.length + bytes.length);
        joined.set(held);
        joined.set(bytes, held.length);
        bytes = joined;
      }
      const end = bytes.length - (isStream ? unfinished(bytes, this.#encoding) : 0);
      const text = decode(bytes.subarray(0, end), this.#encoding, this.#fatal);
      if (isStream) [this.#held, this.#hasBegun] = [end < bytes.length ? bytes.slice(end) : undefined, hasBegun || text !== ""];
      return !hasBegun && !this.#ignoreBOM && text[0] === "\ufeff" ? text.slice(1) : text;
    }
  }

  function invalidCharacter(message) {
    return new (native.part("exceptionPart").DOMException)(message, "InvalidCharacterError");
  }

  function btoa(data) {
    const bytes = native.encodeLatin1(`${data}`);
    if (bytes === undefined) throw invalidCharacter("the string has a character outside Latin-1");
    return bytes.toBase64();
  }

  function atob(data) {
    const text = `${data}`;
    let bytes;
    try {
      bytes = Uint8Array.fromBase64(text);
    } catch (error) {
      throw error instanceof SyntaxError ? invalidCharacter("the string is not valid base64") : error;
    }
    return native.decodeLatin1(bytes);
  }

  return { TextEncoder, TextDecoder, atob, btoa };
}
