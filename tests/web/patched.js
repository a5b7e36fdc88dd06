// Uses each API, and calls nothing standard itself. With `isPatching`, it first makes every standard global, method and
// getter throw. That must change nothing.
async function useEverything(isPatching) {
  const { defineProperty, getOwnPropertyDescriptor, getPrototypeOf, ownKeys } = Reflect;
  const [Bytes, KeyedMap, globalObject] = [Uint8Array, Map, globalThis];
  const names = `Object Function Array String Number Boolean Symbol BigInt Math JSON Reflect RegExp Date Promise Iterator Error TypeError
    RangeError SyntaxError Map Set WeakMap WeakRef ArrayBuffer DataView Uint8Array Uint16Array parseInt parseFloat`.split(/\s+/);
  const holders = names.flatMap((name) => [globalThis[name], globalThis[name].prototype ?? {}]);
  holders.push(...[Uint8Array, Uint8Array.prototype, [].values(), new Map().values(), new Set().values(), ""[Symbol.iterator]()].map(getPrototypeOf));
  const iteratorKey = Symbol.iterator;
  const map = new KeyedMap([[1, new Set([2])]]);
  const patched = () => { throw "a patched function was called"; };
  const victims = holders.flatMap((holder) => ownKeys(holder).map((key) => ({ holder, key, ...getOwnPropertyDescriptor(holder, key) })))
    // `await` itself reads a promise's constructor, and the console shows an object's tag and constructor.
    .filter(({ key, value, get }) => key !== "constructor" && key !== Symbol.toStringTag && (get || typeof value === "function"))
    .concat(names.map((key) => ({ holder: globalObject, key })));
  for (let index = 0; isPatching && index < victims.length; index++) defineProperty(victims[index].holder, victims[index].key, { get: patched });

  // An iterable that needs nothing standard.
  const list = (...items) => ({ [iteratorKey]: (index = 0) => ({ next: () => ({ done: index === items.length, value: items[index++] }) }) });
  const text = (stream) => new Response(stream).text();

  console.log("%s %d", "format", 1, { map, list: [1, "two", /x/g], bytes: new Bytes(2) }, structuredClone(map));
  const url = new URL("../é?b=2&a=1+1", "https://a.test/x/y");
  url.searchParams.sort();
  url.searchParams.set("c", "&");
  console.log(url.href, new URLPattern("/:name", url.href).exec(url.href).pathname.groups.name, atob(btoa("é")));

  const controller = new AbortController();
  AbortSignal.any(list(controller.signal)).onabort = (event) => console.log(event.type, event.target.reason.name);
  controller.abort();
  const { port1, port2 } = new MessageChannel();
  port2.onmessage = ({ data }) => setTimeout(console.log, 0, "message", data);
  port1.postMessage([1]);

  const form = new FormData();
  form.append("file", new File(list("a", new Bytes(1)), "name"));
  const request = new Request(url, { method: "POST", body: form, headers: { a: "b" } });
  console.log((await request.clone().formData()).get("file").size, request.headers.get("a"), await Response.json({ a: [1] }).json());
  const packed = new Blob(list("héllo")).stream().pipeThrough(new CompressionStream("gzip")).tee()[0];
  const unpacked = packed.pipeThrough(new DecompressionStream("gzip")).pipeThrough(new TextDecoderStream()).pipeThrough(new TransformStream());
  console.log(await text(unpacked.pipeThrough(new TextEncoderStream())), await (await fetch("data:;base64,YQ")).text());

  const { subtle } = crypto;
  const secret = await subtle.importKey("raw", new Bytes(8), "HKDF", false, list("deriveKey"));
  const cipher = { name: "AES-GCM", iv: new Bytes(12), length: 128 };
  const key = await subtle.deriveKey({ name: "HKDF", hash: "SHA-256", salt: cipher.iv, info: cipher.iv }, secret, cipher, true, list("encrypt"));
  const { privateKey } = await subtle.generateKey("Ed25519", true, list("sign"));
  console.log((await subtle.exportKey("jwk", key)).k, (await subtle.exportKey("jwk", privateKey)).crv, crypto.randomUUID().length);
  console.log(new Bytes(await subtle.encrypt(cipher, key, cipher.iv))[0]);
}
