// The web's other globals. globals.out is what node prints.
const log = console.log;
const attempt = (work) => { try { return work(); } catch (error) { return error.name; } };

const url = new URL("../c d?x=1&y=%C3%A9+z#top", "https://user:pw@EXAMPLE.com:443/a/b/");
log(url);
url.searchParams.append("q", "a&b ü");
url.port = 8080;
url.hash = "";
url.protocol = "nonsense:";
log(`${url}`, JSON.stringify({ url }), new URL("http://bücher.example").host, attempt(() => new URL("nope")), URL.canParse("a:b"), URL.parse("/"));
url.search = "?fresh=1";
log([...url.searchParams], url.searchParams.size);
const params = new URLSearchParams({ b: 2, a: "%zz" });
params.append("b", 3);
params.sort();
log(params.toString(), params.getAll("b"), params.get("none"), params.has("b", "3"));
params.set("b", 0);
params.delete("a");
log(params, new URLSearchParams("?a&=b&&c=%ff%4"), attempt(() => new URLSearchParams([["a"]])));

const encoder = new TextEncoder();
log(encoder.encode("é😀\ud800"), encoder.encodeInto("a😀b", new Uint8Array(4)), encoder.encodeInto("a😀b", new Uint8Array(5)));
const decoder = new TextDecoder();
log([...encoder.encode("\ufeffé😀\ufeff")].map((byte) => escape(decoder.decode(Uint8Array.of(byte), { stream: true }))).join());
log(escape(decoder.decode(Uint8Array.of(0x61, 0xff, 0xe2, 0x82))), attempt(() => new TextDecoder("utf8", { fatal: true }).decode(Uint8Array.of(0xff))));
const long = "aé漢😀".repeat(3000);
log(decoder.decode(encoder.encode(long).buffer) === long, attempt(() => new TextDecoder("klingon")), attempt(() => decoder.decode("text")));
log(new TextDecoder("utf-16le").decode(Uint16Array.of(0xfeff, 0xd83d, 0xde00)), new TextDecoder("latin1").decode(Uint8Array.of(0x80, 0xe9)));
log(btoa("é\0x"), escape(atob(" 6QB4\n")), atob("YQ"), attempt(() => btoa("漢")), attempt(() => atob("a")), attempt(() => atob("YQ=")));

const bytes = Uint8Array.of(1, 2, 3);
const original = { when: new Date(5), pattern: /a/y, map: new Map([[1, new Set([2n])]]), holes: [1, , 3], bytes, tail: bytes.subarray(1) };
original.self = original;
const copy = structuredClone(original);
log(copy, copy !== original, copy.bytes.buffer === copy.tail.buffer, copy.bytes.buffer !== bytes.buffer);
log(structuredClone(new TypeError("t", { cause: 1 })) instanceof TypeError, attempt(() => structuredClone({ f() {} })), attempt(() => structuredClone(Symbol())));
log(structuredClone(bytes, { transfer: [bytes.buffer] }), bytes.length);

log(typeof performance.now(), attempt(() => setTimeout("code")), attempt(() => queueMicrotask()));
setTimeout((word) => log(word), 0, "timer");
queueMicrotask((...args) => log("microtask", args));
