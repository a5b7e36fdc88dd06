// Keys and signatures that were made for this test, with OpenSSL.
const RSA_SPKI = Uint8Array.fromBase64("MIGfMA0GCSqGSIb3DQEBAQUAA4GNADCBiQKBgQDo9YNORYQkbYY6WLBxw+znPj4I4tlAJtq+EaGKvT4BgBgT1G1iY6ae3lrUGy23codebGaabFuftqJjwsp3ggkT+NDP+n96LDkgvnHyAoqfsXKcT6jDIuyiGn97uJqdvsnnanC23QxcbDawrOUx5P0itf/FFGlPCiiYkH5oux0YRQIDAQAB");
const RSA_PKCS1 = Uint8Array.fromBase64("zV14zlTaipAG69w0UQT90pv/FNXyeZxPoqMmvMZPxjJzK0z9egbWm408Eiyyoapygg7k3G8zk52HxAt8GGzE/ZoDmZHuVGtq1eqJDc/I+S1Z3w1yOUerrdO6yzqFETr/lxStvKvNry7kZ1UuCc+eaQiGBSGDZOj87AGHLJRjvFo=");
const RSA_PSS = Uint8Array.fromBase64("BiiNwRi/YL9OqS5oCFkIZFFAbnXxZ8WYJR9kp4RaU85sbJGWfZd8I1QCebKJxEIrCmwRpttAPAa5kdeeHzSQegTaXE8XArOapyndqCIL3Gs40lCBqELwQtQ6PFkwXXZDk8Ke1FW4JeEOocKReB00i1s10nEwIm79qmMwIn+EiE8=");
const EC_PKCS8 = Uint8Array.fromBase64("MIGHAgEAMBMGByqGSM49AgEGCCqGSM49AwEHBG0wawIBAQQgbcD3TEoHn0JwnSaUMxwpgJLlll349otLz0v8DigQ7BGhRANCAATPPJOH0jiA7F5PJItXB+dcro0+gtF3DaqCuF9+rulP8V05EwTcsvh76TSxjAyUKh6Y6xg3iEa8JWj1vBvD0I4A");
const EC_SIGNATURE = Uint8Array.fromBase64("lA/fcuXhWBjTxc3+0/1nQoxENG6zLRSogQ5BxseQ/K7Izn9ZUJFJJ/6m6J+bTzvwJNbDrOBfttrOHER1rjjM7w==");

(async () => {
  const { subtle } = crypto;
  const message = bytes("message");
  const counting = (length) => Uint8Array.from({ length }, (_, index) => index);
  const raw = (length, algorithm, ...usages) => subtle.importKey("raw", counting(length), algorithm, algorithm !== "HKDF" && algorithm !== "PBKDF2", usages);
  const sorted = (object) => Object.entries(object).sort();

  await show("random", () => [crypto.getRandomValues(new BigUint64Array(4)).every(Boolean), /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/.test(crypto.randomUUID())]);
  await show("random floats", () => crypto.getRandomValues(new Float32Array(1)));
  await show("too much randomness", () => crypto.getRandomValues(new Uint8Array(65537)));

  for (const hash of ["sha-1", "SHA-256", "SHA-384", "SHA-512"]) {
    await show(hash, async () => hex(await subtle.digest(hash, message)));
    await show(`HMAC ${hash}`, async () => hex(await subtle.sign("HMAC", await raw(200, { name: "HMAC", hash }, "sign"), message)));
    await show(`HKDF ${hash}`, async () => hex(await subtle.deriveBits({ name: "HKDF", hash, salt: counting(0), info: message }, await raw(9, "HKDF", "deriveBits"), 560)));
    await show(`PBKDF2 ${hash}`, async () => hex(await subtle.deriveBits({ name: "PBKDF2", hash, salt: message, iterations: 3 }, await raw(9, "PBKDF2", "deriveBits"), 560)));
  }
  await show("no such hash", () => subtle.digest("MD5", message));
  await show("HMAC verify", async () => {
    const key = await subtle.generateKey({ name: "HMAC", hash: "SHA-256" }, false, ["verify", "sign"]);
    const mac = await subtle.sign("HMAC", key, message);
    return [key.algorithm.length, await subtle.verify("HMAC", key, mac, message), await subtle.verify("HMAC", key, mac.slice(0, 16), message)];
  });
  await show("a key's usages cannot be widened", async () => {
    const key = await raw(16, { name: "HMAC", hash: "SHA-1" }, "verify");
    Reflect.set(key.usages, 0, "sign");
    return subtle.sign("HMAC", structuredClone(key), message);
  });
  await show("not extractable", async () => subtle.exportKey("raw", await subtle.generateKey({ name: "AES-GCM", length: 128 }, false, ["encrypt"])));

  for (const [size, algorithm] of [
    [16, { name: "AES-GCM", iv: counting(12) }], [24, { name: "AES-GCM", iv: counting(17), additionalData: message, tagLength: 96 }], [32, { name: "AES-CBC", iv: counting(16) }],
  ]) {
    const key = await raw(size, algorithm.name, "encrypt", "decrypt");
    const sealed = new Uint8Array(await subtle.encrypt(algorithm, key, counting(32)));
    await show(`${algorithm.name} ${size}`, async () => [hex(sealed), hex(await subtle.decrypt(algorithm, key, sealed))]);
    await show(`${algorithm.name} ${size} changed`, () => subtle.decrypt(algorithm, key, sealed.with(31, sealed[31] ^ 1)));
    await show(`${algorithm.name} ${size} long`, async () => hex(await subtle.digest("SHA-1", await subtle.encrypt(algorithm, key, new Uint8Array(65555)))));
  }
  await show("derive and wrap", async () => {
    const parameters = { name: "HKDF", hash: "SHA-256", salt: message, info: message };
    const wrapper = await subtle.deriveKey(parameters, await raw(9, "HKDF", "deriveKey"), { name: "AES-GCM", length: 128 }, true, ["wrapKey", "unwrapKey"]);
    const cipher = { name: "AES-GCM", iv: counting(12) };
    const wrapped = await subtle.wrapKey("jwk", await raw(16, "AES-CBC", "encrypt"), wrapper, cipher);
    return [hex(await subtle.exportKey("raw", wrapper)), sorted(await subtle.exportKey("jwk", await subtle.unwrapKey("jwk", wrapped, wrapper, cipher, "AES-CBC", true, ["encrypt"])))];
  });

  const P256 = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-512" };
  await show("ECDSA", async () => {
    const privateKey = await subtle.importKey("pkcs8", EC_PKCS8, P256, true, ["sign"]);
    const { d, key_ops, ...jwk } = await subtle.exportKey("jwk", privateKey);
    const publicKey = await subtle.importKey("jwk", jwk, P256, true, ["verify"]);
    const verify = (signature) => subtle.verify(P256, publicKey, signature, message);
    const encoded = [hex(await subtle.exportKey("spki", publicKey)), hex(await subtle.exportKey("pkcs8", privateKey))];
    return [d, encoded, await verify(EC_SIGNATURE), await verify(EC_SIGNATURE.toReversed()), await verify(await subtle.sign(P256, privateKey, message))];
  });
  await show("a point that is not on the curve", () => subtle.importKey("raw", counting(65).with(0, 4), P256, true, []));
  await show("Ed25519", async () => {
    const privateKey = await subtle.importKey("pkcs8", Uint8Array.fromHex(`302e020100300506032b657004220420${hex(counting(32))}`), "Ed25519", true, ["sign"]);
    const { x } = await subtle.exportKey("jwk", privateKey);
    const publicKey = await subtle.importKey("jwk", { kty: "OKP", crv: "Ed25519", x }, "Ed25519", true, ["verify"]);
    const signature = await subtle.sign("Ed25519", privateKey, message);
    const verdicts = [await subtle.verify("Ed25519", publicKey, signature, message), await subtle.verify("Ed25519", publicKey, signature, counting(1))];
    return [hex(signature), hex(await subtle.exportKey("spki", publicKey)), hex(await subtle.exportKey("pkcs8", privateKey)), verdicts];
  });
  for (const algorithm of [P256, { name: "Ed25519" }]) {
    await show(`a new ${algorithm.name} pair`, async () => {
      const { publicKey, privateKey } = await subtle.generateKey(algorithm, false, ["sign", "verify"]);
      const isValid = await subtle.verify(algorithm, publicKey, await subtle.sign(algorithm, privateKey, message), message);
      return [isValid, publicKey.extractable, privateKey.extractable, publicKey.usages, privateKey.usages];
    });
  }
  for (const [algorithm, signature] of [[{ name: "RSASSA-PKCS1-v1_5", hash: "SHA-256" }, RSA_PKCS1], [{ name: "RSA-PSS", hash: "SHA-384", saltLength: 20 }, RSA_PSS]]) {
    await show(algorithm.name, async () => {
      const jwk = await subtle.exportKey("jwk", await subtle.importKey("spki", RSA_SPKI, algorithm, true, ["verify"]));
      const key = await subtle.importKey("jwk", jwk, algorithm, true, ["verify"]);
      const verdicts = [await subtle.verify(algorithm, key, signature, message), await subtle.verify(algorithm, key, signature, counting(1))];
      return [jwk.alg, jwk.e, key.algorithm.modulusLength, hex(await subtle.exportKey("spki", key)) === hex(RSA_SPKI), verdicts];
    });
  }
})();
