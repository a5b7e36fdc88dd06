// The algorithms of Web Crypto: https://w3c.github.io/webcrypto/#algorithm-overview
//
// Each has the `usages` of each type of its keys, its `formats`, a function for each operation, and under `read` the
// functions that convert an operation's parameters. An operation may change its input, which is a copy.
function algorithmsPart() {
  const HASHES = { __proto__: null, "SHA-1": 512, "SHA-256": 512, "SHA-384": 1024, "SHA-512": 1024 };
  const BLOCK_SIZE = 16;
  const SIGNING = { __proto__: null, private: table("sign"), public: table("verify") };
  const toOctets = (value, what) => toInteger(value, 0xffffffff, what);

  function fail(name, message) {
    throw domException(name, message);
  }

  function nameIn(names, algorithm) {
    const given = isObject(algorithm) ? algorithm.name : algorithm;
    if (given === undefined && isObject(algorithm)) throw new TypeError("an algorithm must have a name");
    const wanted = asciiLowerCase(`${given}`);
    return Object.keys(names).$find((name) => name.$toLowerCase() === wanted) ?? fail("NotSupportedError", `the algorithm '${wanted}' is not supported`);
  }

  const toHash = (algorithm) => nameIn(HASHES, algorithm);
  const required = (value, what) => (value === undefined ? illegal(`the algorithm must have its ${what}`) : value);
  const hashOf = (given) => toHash(required(given.hash, "hash"));
  const hashSuffix = (hash) => hash.$slice("SHA-".length);

  function normalize(algorithm, operation) {
    const name = nameIn(ALGORITHMS, algorithm);
    if (!(operation in ALGORITHMS[name])) fail("NotSupportedError", `${name} cannot be used for that`);
    return { __proto__: null, ...ALGORITHMS[name].read[operation]?.(isObject(algorithm) ? algorithm : { __proto__: null }), name };
  }

  const toBase64Url = (bytes) => bytes.$toBase64({ __proto__: null, alphabet: "base64url", omitPadding: true });
  const member = (jwk, name) => decodeBase64(jwk[name] ?? badKey(`it has no ${name}`), "base64url") ?? badKey(`its ${name} is not base64url`);

  function checkAlg(jwk, alg) {
    if (jwk.alg !== undefined && jwk.alg !== alg) badKey(`its alg is not ${alg}`);
  }

  // HMAC.

  function hmacKey({ hash }, bytes, length) {
    if (length % 8 !== 0) bytes[bytes.$length() - 1] &= 0xff00 >> (length % 8);
    return { algorithm: { name: "HMAC", hash: { name: hash }, length }, material: bytes };
  }

  const readHmac = (given) => ({ hash: hashOf(given), length: optional(given.length, (length) => toOctets(length, "the length")) });
  const HMAC = {
    __proto__: null,
    usages: { __proto__: null, secret: table("sign verify") },
    formats: table("raw jwk"),
    kty: "oct",
    use: "sig",
    read: { __proto__: null, generateKey: readHmac, importKey: readHmac, lengthOf: readHmac },
    lengthOf: ({ hash, length = HASHES[hash] }) => length || illegal("the length cannot be zero"),
    generateKey(parameters) {
      const length = parameters.length ?? HASHES[parameters.hash];
      if (length === 0) fail("OperationError", "the length cannot be zero");
      return hmacKey(parameters, randomize(new Uint8Array(Math.ceil(length / 8))), length);
    },
    importKey(format, data, parameters) {
      if (format === "jwk") checkAlg(data, `HS${hashSuffix(parameters.hash)}`);
      const bytes = format === "jwk" ? member(data, "k") : data;
      const length = parameters.length ?? 8 * bytes.$length();
      if (length === 0 || Math.ceil(length / 8) !== bytes.$length()) badKey("its length is wrong");
      return hmacKey(parameters, bytes, length);
    },
    exportKey: (format, { algorithm, material }) => (format === "raw" ? material : { alg: `HS${hashSuffix(algorithm.hash.name)}`, k: toBase64Url(material) }),
    sign: (_, key, data) => hmac(key.algorithm.hash.name, key.material, data),
    verify: (_, key, { signature, data }) => areSameBytes(hmac(key.algorithm.hash.name, key.material, data), signature),
  };

  // AES.

  function aes(mode, readParameters, encrypt, decrypt) {
    const name = `AES-${mode}`;
    const isLength = (length) => length === 128 || length === 192 || length === 256;
    const readLength = (given) => ({ length: toInteger(required(given.length, "length"), 0xffff, "the length") });
    const lengthOf = ({ length }) => (isLength(length) ? length : fail("OperationError", "an AES key has 128, 192 or 256 bits"));
    return {
      __proto__: null,
      usages: { __proto__: null, secret: table("encrypt decrypt wrapKey unwrapKey") },
      formats: table("raw jwk"),
      kty: "oct",
      use: "enc",
      read: { __proto__: null, generateKey: readLength, lengthOf: readLength, encrypt: readParameters, decrypt: readParameters },
      lengthOf,
      encrypt,
      decrypt,
      generateKey: (parameters) => ({ algorithm: { name, length: parameters.length }, material: randomize(new Uint8Array(lengthOf(parameters) / 8)) }),
      importKey(format, data) {
        const material = format === "jwk" ? member(data, "k") : data;
        const length = 8 * material.$length();
        if (!isLength(length)) badKey("an AES key has 128, 192 or 256 bits");
        if (format === "jwk") checkAlg(data, `A${length}${mode}`);
        return { algorithm: { name, length }, material };
      },
      exportKey: (format, { algorithm, material }) => (format === "raw" ? material : { alg: `A${algorithm.length}${mode}`, k: toBase64Url(material) }),
    };
  }

  const cannotDecrypt = () => fail("OperationError", "the data could not be decrypted");
  const cbcVector = ({ iv }) => (iv.$length() === BLOCK_SIZE ? iv : fail("OperationError", "the iv must be 16 bytes"));

  const AES_CBC = aes("CBC", (given) => ({ iv: toBytes(given.iv, "the iv") }), (parameters, key, data) => {
    const count = BLOCK_SIZE - (data.$length() % BLOCK_SIZE);
    const padded = joinBytes([data, new Uint8Array(count).$fill(count)]);
    aesCbc(true, key.material, cbcVector(parameters), padded);
    return padded;
  }, (parameters, key, data) => {
    const length = data.$length();
    aesCbc(false, key.material, cbcVector(parameters), data);
    if (length === 0 || length % BLOCK_SIZE !== 0) cannotDecrypt();
    // The whole block is looked at, wherever the padding is wrong.
    const count = data[length - 1];
    let faults = ((count - 1) | (BLOCK_SIZE - count)) >> 31;
    for (let back = 0; back < BLOCK_SIZE; back++) faults |= ((back - count) >> 31) & (data[length - 1 - back] ^ count);
    return faults === 0 ? viewOf(data, 0, length - count) : cannotDecrypt();
  });

  function gcmTagSize({ iv, tagLength }) {
    if (iv.$length() === 0) fail("OperationError", "the iv cannot be empty");
    return [32, 64, 96, 104, 112, 120, 128].$includes(tagLength) ? tagLength / 8 : fail("OperationError", `a tag cannot have ${tagLength} bits`);
  }

  const AES_GCM = aes("GCM", (given) => ({
    additionalData: optional(given.additionalData, (data) => toBytes(data, "the additional data")),
    iv: toBytes(given.iv, "the iv"),
    tagLength: optional(given.tagLength, (length) => toInteger(length, 255, "the tag's length")) ?? 128,
  }), (parameters, key, data) => {
    const size = gcmTagSize(parameters);
    const tag = aesGcm(true, key.material, parameters.iv, parameters.additionalData, data);
    return joinBytes([data, viewOf(tag, 0, size)]);
  }, (parameters, key, data) => {
    const size = gcmTagSize(parameters);
    const end = data.$length() - size;
    const text = end < 0 ? cannotDecrypt() : viewOf(data, 0, end);
    const tag = aesGcm(false, key.material, parameters.iv, parameters.additionalData, text);
    return areSameBytes(viewOf(tag, 0, size), viewOf(data, end)) ? text : cannotDecrypt();
  });

  // Deriving keys.

  function derivation(name, readParameters, derive) {
    return {
      __proto__: null,
      usages: { __proto__: null, secret: table("deriveKey deriveBits") },
      formats: table("raw"),
      read: { __proto__: null, deriveBits: readParameters },
      lengthOf: () => null,
      importKey: (_, material) => ({ algorithm: { name }, material }),
      deriveBits(parameters, key, length) {
        if (length === null || length % 8 !== 0) fail("OperationError", "the length must be a multiple of 8");
        return derive(parameters, key.material, length / 8);
      },
    };
  }

  // RFC 5869.
  const HKDF = derivation("HKDF", (given) => ({
    hash: hashOf(given), info: toBytes(given.info, "the info"), salt: toBytes(given.salt, "the salt"),
  }), ({ hash, info, salt }, material, size) => {
    const key = hmac(hash, salt, material);
    if (size > 255 * key.$length()) fail("OperationError", "HKDF cannot give so many bits");
    const blocks = [new Uint8Array(0)];
    for (let count = 0; count * key.$length() < size; count++) {
      blocks.$push(hmac(hash, key, joinBytes([blocks[count], info, new Uint8Array(1).$fill(count + 1)])));
    }
    return viewOf(joinBytes(blocks), 0, size);
  });

  const PBKDF2 = derivation("PBKDF2", (given) => ({
    hash: hashOf(given), iterations: toOctets(required(given.iterations, "iterations"), "the iterations"), salt: toBytes(given.salt, "the salt"),
  }), ({ hash, iterations, salt }, material, size) => {
    return iterations > 0 ? pbkdf2(hash, material, salt, iterations, size) : fail("OperationError", "there must be an iteration");
  });

  // Signatures. A key's material is as `decodeKey` gives it.

  const decoded = (family, format, bytes, exponent) => decodeKey(family, format, bytes, exponent) ?? badKey(`it is not a ${family} key in that format`);

  function randomPair(family) {
    // A few strings of bytes are too large to be a key on P-256.
    for (;;) {
      const pair = decodeKey(family, "private", randomize(new Uint8Array(32)));
      if (pair !== undefined) return pair;
    }
  }

  function importOnCurve(family, format, data, pointOf) {
    if (format !== "jwk") return decoded(family, format, data);
    if (data.crv !== family) badKey(`its crv is not ${family}`);
    const publicKey = decoded(family, "raw", pointOf(data));
    const pair = data.d === undefined ? publicKey : decoded(family, "private", member(data, "d"));
    return areSameBytes(pair[0], publicKey[0]) ? pair : badKey("its public and private parts do not belong together");
  }

  function exportOnCurve(family, format, { material }, coordinatesOf) {
    if (format !== "jwk") return format === "raw" ? material[0] : encodeKey(family, format, material[0], material[1]);
    return { crv: family, ...coordinatesOf(material[0]), ...optional(material[1], (secret) => ({ d: toBase64Url(secret) })) };
  }

  const readCurve = (given) => ({ namedCurve: `${required(given.namedCurve, "namedCurve")}` });
  const readHash = (given) => ({ hash: hashOf(given) });
  const onP256 = ({ name, namedCurve }) => (namedCurve === "P-256" ? { name, namedCurve } : fail("NotSupportedError", "the only curve is P-256"));
  const coordinate = (jwk, name) => (member(jwk, name).$length() === 32 ? member(jwk, name) : badKey(`its ${name} is not 32 bytes`));

  const ECDSA = {
    __proto__: null,
    usages: SIGNING,
    formats: table("raw spki pkcs8 jwk"),
    kty: "EC",
    use: "sig",
    read: { __proto__: null, generateKey: readCurve, importKey: readCurve, sign: readHash, verify: readHash },
    generateKey: (parameters) => ({ algorithm: onP256(parameters), material: randomPair("P-256") }),
    importKey(format, data, parameters) {
      const algorithm = onP256(parameters);
      if (format === "jwk") checkAlg(data, "ES256");
      return { algorithm, material: importOnCurve("P-256", format, data, (jwk) => joinBytes([encodeLatin1("\x04"), coordinate(jwk, "x"), coordinate(jwk, "y")])) };
    },
    exportKey: (format, key) => exportOnCurve("P-256", format, key, (point) => ({ x: toBase64Url(viewOf(point, 1, 33)), y: toBase64Url(viewOf(point, 33)) })),
    sign: ({ hash }, key, data) => p256Sign(key.material[1], hashBytes(hash, data)),
    verify: ({ hash }, key, { signature, data }) => p256Verify(key.material[0], hashBytes(hash, data), signature),
  };

  const Ed25519 = {
    __proto__: null,
    usages: SIGNING,
    formats: table("raw spki pkcs8 jwk"),
    kty: "OKP",
    use: "sig",
    read: { __proto__: null },
    generateKey: ({ name }) => ({ algorithm: { name }, material: randomPair(name) }),
    importKey(format, data, { name }) {
      if (format === "jwk" && data.alg !== "EdDSA") checkAlg(data, name);
      return { algorithm: { name }, material: importOnCurve(name, format, data, (jwk) => member(jwk, "x")) };
    },
    exportKey: (format, key) => exportOnCurve("Ed25519", format, key, (point) => ({ alg: "Ed25519", x: toBase64Url(point) })),
    sign: (_, key, data) => ed25519Sign(key.material[1], data),
    verify: (_, key, { signature, data }) => ed25519Verify(key.material[0], data, signature),
  };

  function rsa(algPrefix, readVerify) {
    return {
      __proto__: null,
      usages: { __proto__: null, public: SIGNING.public },
      formats: table("spki jwk"),
      kty: "RSA",
      use: "sig",
      read: { __proto__: null, importKey: readHash, verify: readVerify },
      importKey(format, data, { name, hash }) {
        if (format === "jwk") checkAlg(data, algPrefix + hashSuffix(hash));
        const material = format === "jwk" ? decoded("RSA", "raw", member(data, "n"), member(data, "e")) : decoded("RSA", format, data);
        const modulusLength = 8 * material[0].$length() - (Math.clz32(material[0][0]) - 24);
        return { algorithm: { name, modulusLength, publicExponent: material[1], hash: { name: hash } }, material };
      },
      exportKey(format, { algorithm, material }) {
        if (format === "spki") return encodeKey("RSA", format, material[0], material[1]);
        return { alg: algPrefix + hashSuffix(algorithm.hash.name), n: toBase64Url(material[0]), e: toBase64Url(material[1]) };
      },
      verify({ saltLength }, { algorithm: { hash }, material }, { signature, data }) {
        return rsaVerify(hash.name, material[0], material[1], hashBytes(hash.name, data), signature, saltLength);
      },
    };
  }

  const ALGORITHMS = {
    __proto__: null,
    HMAC,
    "AES-CBC": AES_CBC,
    "AES-GCM": AES_GCM,
    HKDF,
    PBKDF2,
    ECDSA,
    Ed25519,
    "RSASSA-PKCS1-v1_5": rsa("RS", undefined),
    "RSA-PSS": rsa("PS", (given) => ({ saltLength: toOctets(required(given.saltLength, "saltLength"), "the salt's length") })),
  };
  return { ALGORITHMS, normalize, toHash };
}
