(async () => {
  await show("backpressure", async () => {
    const log = [];
    let count = 0;
    await new ReadableStream({ pull: (controller) => (count < 4 ? controller.enqueue(++count) : controller.close()) }, { highWaterMark: 0 })
      .pipeThrough(new TransformStream({
        start: (controller) => controller.enqueue("start"),
        transform: async (chunk, controller) => controller.enqueue(2 * chunk),
        flush: (controller) => controller.enqueue("flush"),
      }))
      .pipeTo(new WritableStream({ write: (chunk) => void log.push(chunk), close: () => void log.push("closed") }));
    return log;
  });
  await show("an error goes both ways", async () => {
    const log = [];
    const source = new ReadableStream({ pull: (controller) => controller.enqueue(1), cancel: (reason) => void log.push(["cancel", reason]) });
    await source.pipeThrough(new TransformStream({ transform() { throw "bad"; } }))
      .pipeTo(new WritableStream({ abort: (reason) => void log.push(["abort", reason]) })).catch((reason) => log.push(["pipe", reason]));
    await pause();
    return log.sort();
  });
  await show("cancelling reaches the transformer", async () => {
    let seen;
    const { readable, writable } = new TransformStream({ cancel(reason) { seen = reason; } });
    await readable.cancel("enough");
    return [seen, await writable.getWriter().closed.catch((reason) => reason)];
  });
  await show("terminate", async () => {
    const { readable, writable } = new TransformStream({ transform: (chunk, controller) => (controller.enqueue(chunk), controller.terminate()) });
    const writer = writable.getWriter();
    writer.write(1);
    return [await collect(readable), await writer.closed.catch((error) => error.name)];
  });
  await show("sizes", () => {
    const writer = new WritableStream({}, new ByteLengthQueuingStrategy({ highWaterMark: 10 })).getWriter();
    writer.write(new Uint8Array(4));
    return [writer.desiredSize, new CountQueuingStrategy({ highWaterMark: 2 }).size()];
  });
  await show("tee", () => Promise.all(ReadableStream.from([1, Promise.resolve(2)]).tee().map(collect)));
  await show("a reader's own buffer", async () => {
    const reader = new Blob(["abcde"]).stream().getReader({ mode: "byob" });
    const reads = [await reader.read(new Uint16Array(2)), await reader.read(new Uint8Array(9))];
    return reads.map(({ value, done }) => [[...value], done]);
  });
  await show("locked", () => { const stream = new ReadableStream(); stream.getReader(); stream.getReader(); });

  await show("a split surrogate pair", async () => (await collect(ReadableStream.from(["a\ud83d", "\ude00", "\ud83d"]).pipeThrough(new TextEncoderStream()))).map(hex));
  for (const [label, text] of [
    ["utf8", "efbbbff09f9880e2e282ace2"], ["utf-16", "fffe3dd800de3dd8"], ["utf-16be", "d83dde0000"], ["latin1", "80e9"], ["koi8-r", "f0d2c9"],
    ["sjis", "82a082"], ["gb18030", "81308130d6d0"], ["euc-kr", "c7d1"], ["big5", "a4a4"], ["iso-2022-jp", "1b2442242224241b284241"],
  ]) {
    await show(`${label}, whole and by the byte`, async () => {
      const data = Uint8Array.fromHex(text);
      const pieces = await collect(ReadableStream.from([...data].map((byte) => Uint8Array.of(byte))).pipeThrough(new TextDecoderStream(label)));
      return [new TextDecoder(label).encoding, new TextDecoder(label).decode(data), pieces.join("")];
    });
  }
  await show("fatal", () => new TextDecoder("utf-8", { fatal: true }).decode(Uint8Array.of(0xe2, 0x41), { stream: true }));
  await show("no such encoding", () => new TextDecoder("iso-2022-kr"));

  const through = (chunks, transform) => new Response(ReadableStream.from(chunks).pipeThrough(transform)).bytes();
  const text = bytes(Array.from({ length: 300 }, (_, index) => index * index).join().repeat(170));
  for (const format of ["gzip", "deflate", "deflate-raw"]) {
    await show(`${format} there and back`, async () => {
      const packed = await through([text.subarray(0, 5), text.subarray(5)], new CompressionStream(format));
      const unpacked = await through([packed.subarray(0, 3), packed.subarray(3, -3), packed.subarray(-3)], new DecompressionStream(format));
      return [packed.length < text.length / 10, unpacked.toBase64() === text.toBase64()];
    });
  }
  // It has an extra field, a name and a comment.
  const gzip = Uint8Array.fromHex("1f8b081c0000000000030200414261006200cb48cdc9c9070086a6103605000000");
  await show("gzip by the byte", async () => hex(await through([...gzip].map((byte) => Uint8Array.of(byte)), new DecompressionStream("gzip"))));
  await show("gzip cut short", () => through([gzip.subarray(0, -1)], new DecompressionStream("gzip")));
  await show("gzip with a wrong checksum", () => through([gzip.with(-5, 0)], new DecompressionStream("gzip")));
  await show("deflate with more after it", () => through([Uint8Array.fromHex("789c03000000000141")], new DecompressionStream("deflate")));
  await show("not bytes", () => through([1], new CompressionStream("gzip")));
})();
