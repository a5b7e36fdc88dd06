const bytes = Uint8Array.of(251, 255, 254, 102);
assertEquals(bytes.toBase64(), "+//+Zg==");
assertEquals(bytes.toBase64({ alphabet: "base64url", omitPadding: true }), "-__-Zg");
assertEquals(bytes.toHex(), "fbfffe66");
assertEquals(Uint8Array.fromHex("FbfFfE66").join(), bytes.join());
assertEquals(Uint8Array.fromBase64("+//+\r\nZg = =\n").join(), bytes.join());
assertEquals(Uint8Array.fromBase64("Zg").buffer.byteLength, 1);
assertThrows(SyntaxError, () => Uint8Array.fromBase64("Zh==", { lastChunkHandling: "strict" }));
assertThrows(SyntaxError, () => Uint8Array.fromBase64("-__-"));
assertThrows(SyntaxError, () => Uint8Array.fromHex("abc"));

// Decoding stops before a group that does not fit.
const { read, written } = new Uint8Array(5).setFromBase64("Zm9vYmFy");
assertEquals(`${read},${written}`, "4,3");

const long = Uint8Array.from({ length: 500 }, (_, index) => index * 7);
assertEquals(Uint8Array.fromBase64(long.toBase64()).toHex(), long.toHex());
