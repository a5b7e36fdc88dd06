// CompressionStream and DecompressionStream. The natives do DEFLATE, and here are gzip's and zlib's wrappers.
function compressionPart() {
  const { attach, brand } = part("recordsPart");
  const { newTransform } = part("transformPart");
  const compression = brand("CompressionStream");
  const decompression = brand("DecompressionStream");
  // Input is compressed in runs of this size, each by itself.
  const RUN_SIZE = 1 << 18;
  const WINDOW_SIZE = 1 << 15;
  // More than a saved decompressor takes.
  const STATE_SIZE = 1 << 15;
  const toFormat = (format) => toChoice(format, "deflate deflate-raw gzip", "compression format");

  function toChunk(chunk) {
    if (isBufferSource(chunk) && classOf(layoutOf(chunk)?.buffer ?? chunk) === "ArrayBuffer") return copyBytes(chunk);
    throw new TypeError("a chunk must be a buffer that is not shared, or a view of one");
  }

  const littleEndian = (word) => String.fromCharCode(word & 255, (word >>> 8) & 255, (word >>> 16) & 255, word >>> 24);
  const bigEndian = (word) => String.fromCharCode(word >>> 24, (word >>> 16) & 255, (word >>> 8) & 255, word & 255);

  function compressor(format) {
    let header = format === "gzip" ? "\x1f\x8b\x08\0\0\0\0\0\0\xff" : format === "deflate" ? "\x78\x9c" : "";
    let checksum = format === "gzip" ? 0 : 1;
    let total = 0;
    let waiting = [];
    let waitingLength = 0;

    function compress(bytes, isLast, give) {
      checksum = (format === "gzip" ? crc32 : adler32)(checksum, bytes);
      total += bytes.$length();
      const trailer = !isLast ? "" : format === "gzip" ? littleEndian(checksum) + littleEndian(total) : format === "deflate" ? bigEndian(checksum) : "";
      const output = joinBytes([encodeLatin1(header), deflate(bytes, isLast), encodeLatin1(trailer)]);
      header = "";
      give(output);
    }

    return newTransform((chunk, give) => {
      waiting.$push(toChunk(chunk));
      waitingLength += waiting[waiting.length - 1].$length();
      if (waitingLength < RUN_SIZE) return;
      const bytes = joinBytes(waiting);
      const end = waitingLength - (waitingLength % RUN_SIZE);
      waiting = [copyBytes(bytes, end)];
      waitingLength -= end;
      for (let at = 0; at < end; at += RUN_SIZE) compress(viewOf(bytes, at, at + RUN_SIZE), false, give);
    }, (give) => compress(joinBytes(waiting), true, give));
  }

  // Gives a function that takes the bytes of a gzip header one at a time, and says when it has had the last.
  function gzipHeaderReader() {
    const HAS_CHECKSUM = 2, HAS_EXTRA = 4, HAS_NAME = 8, HAS_COMMENT = 16, RESERVED = 0xe0;
    // `count` is how many bytes of the present field have come. A flag is cleared when its field ends.
    let isPastStart = false, flags = 0, count = 0, extraLength = 0;
    return (byte) => {
      const end = (flag) => { flags &= ~flag; count = 0; };
      count++;
      if (!isPastStart) {
        if (count <= 3 ? byte !== "\x1f\x8b\x08".$charCodeAt(count - 1) : count === 4 && (byte & RESERVED) !== 0) illegal("the data is not gzip");
        if (count === 4) flags = byte & ~1;
        isPastStart = count === 10;
        if (isPastStart) end(0);
      } else if (flags & HAS_EXTRA) {
        if (count <= 2) extraLength |= byte << (8 * (count - 1));
        if (count === extraLength + 2) end(HAS_EXTRA);
      } else if (flags & (HAS_NAME | HAS_COMMENT)) {
        if (byte === 0) end(flags & HAS_NAME || HAS_COMMENT);
      } else if (count === 2) {
        end(HAS_CHECKSUM);
      }
      return isPastStart && flags === 0;
    };
  }

  function decompressor(format) {
    const state = new Uint8Array(STATE_SIZE);
    const window = new Uint8Array(WINDOW_SIZE);
    let readHeader = format === "gzip" ? gzipHeaderReader() : undefined;
    let checksum = 0;
    let total = 0;
    // What must still come, once the compressed data has ended.
    let trailer;

    return newTransform((chunk, give) => {
      const bytes = toChunk(chunk);
      const end = bytes.$length();
      let at = 0;
      while (readHeader !== undefined && at < end) if (readHeader(bytes[at++])) readHeader = undefined;
      for (let hasMore = false; trailer === undefined && (at < end || hasMore); ) {
        const start = total % WINDOW_SIZE;
        const step = inflate(state, window, start, viewOf(bytes, at), format === "deflate");
        const output = copyBytes(window, start, start + step[1]);
        at += step[0];
        total += step[1];
        hasMore = step[3];
        if (format === "gzip") checksum = crc32(checksum, output);
        if (step[2]) trailer = format === "gzip" ? littleEndian(checksum) + littleEndian(total) : "";
        if (step[1] > 0) give(output);
      }
      for (; at < end; trailer = trailer.$slice(1)) {
        if (bytes[at++] !== trailer.$charCodeAt(0)) throw new TypeError(trailer === "" ? "something follows the compressed data" : "the checksum is wrong");
      }
    }, () => {
      if (trailer !== "") throw new TypeError("the compressed data is cut short");
    });
  }

  class CompressionStream {
    constructor(format) { attach(this, { kind: "CompressionStream", subkind: "", transform: compressor(toFormat(format)) }); }

    get readable() { return compression(this).transform.readable.object; }
    get writable() { return compression(this).transform.writable.object; }
  }

  class DecompressionStream {
    constructor(format) { attach(this, { kind: "DecompressionStream", subkind: "", transform: decompressor(toFormat(format)) }); }

    get readable() { return decompression(this).transform.readable.object; }
    get writable() { return decompression(this).transform.writable.object; }
  }

  return interfaces({ CompressionStream, DecompressionStream });
}
