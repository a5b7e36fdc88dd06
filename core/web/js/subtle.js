// SubtleCrypto and CryptoKey: the steps that all algorithms share. `algorithms.js` has each one's own.
//
// A key's record has its `type`, its `algorithm`, `isExtractable`, its `usages`, and its `material`.
function subtlePart() {
  const { brand, create } = part("recordsPart");
  const { ALGORITHMS, normalize, toHash } = part("algorithmsPart");
  const ownKey = brand("CryptoKey");
  const ownSubtle = brand("SubtleCrypto");
  const USAGES = "encrypt decrypt sign verify deriveKey deriveBits wrapKey unwrapKey";
  const toFormat = (format) => toChoice(format, "raw spki pkcs8 jwk", "format of a key");
  const toUsages = (usages) => toSequence(usages, (usage) => toChoice(usage, USAGES, "usage of a key"), "the usages");

  // What a script sees of the algorithm and the usages are copies, so changing them changes nothing.
  const copyKey = (key) => create(CryptoKey, { ...key, shownAlgorithm: undefined, shownUsages: undefined });

  function newKey({ type, algorithm, material }, isExtractable, wanted) {
    const allowed = ALGORITHMS[algorithm.name].usages[type];
    const usages = USAGES.$split(" ").$filter((usage) => wanted.$includes(usage) && usage in allowed);
    if (type !== "public" && usages.length === 0) throw domException("SyntaxError", "the key must have a usage");
    return copyKey({ kind: "CryptoKey", subkind: "", type, algorithm, material, isExtractable, usages });
  }

  function checkUsages(name, usages, types) {
    const refused = usages.$find((usage) => !types.$some((type) => usage in (ALGORITHMS[name].usages[type] ?? { __proto__: null })));
    if (refused !== undefined) throw domException("SyntaxError", `this ${name} key cannot be used to ${refused}`);
  }

  function checkKey(key, { name }, usage) {
    if (key.algorithm.name !== name) throw domException("InvalidAccessError", `the key is not for ${name}`);
    if (!key.usages.$includes(usage)) throw domException("InvalidAccessError", `the key may not be used to ${usage}`);
  }

  function toJwk(value) {
    if (!isObject(value) || isBufferSource(value)) throw new TypeError("a JSON Web Key must be an object");
    const jwk = { __proto__: null, ext: optional(value.ext, (flag) => !!flag) };
    for (const name of each("alg crv d e k kty n use x y".$split(" "))) jwk[name] = optional(value[name], (text) => `${text}`);
    jwk.key_ops = optional(value.key_ops, (list) => toSequence(list, (usage) => `${usage}`, "key_ops"));
    return jwk;
  }

  function checkJwk(jwk, { kty, use }, isExtractable, usages) {
    if (jwk.kty !== kty) badKey(`its kty is not ${kty}`);
    if (usages.length > 0 && jwk.use !== undefined && jwk.use !== use) badKey(`its use is not ${use}`);
    if (jwk.ext === false && isExtractable) badKey("it is not extractable");
    if (jwk.key_ops === undefined) return;
    const seen = new Map();
    jwk.key_ops.$forEach((usage) => seen.$set(usage, true));
    if (seen.$size() < jwk.key_ops.length || !usages.$every((usage) => seen.$has(usage))) badKey("its key_ops do not allow these usages");
  }

  function importKey(format, data, parameters, isExtractable, usages) {
    const { name } = parameters;
    const algorithm = ALGORITHMS[name];
    const isPrivate = format === "pkcs8" || (format === "jwk" && data.d !== undefined);
    const type = "secret" in algorithm.usages ? "secret" : isPrivate ? "private" : "public";
    if (!(format in algorithm.formats) || !(type in algorithm.usages)) {
      throw domException("NotSupportedError", `a ${type} ${name} key cannot be imported as ${format}`);
    }
    checkUsages(name, usages, [type]);
    if (isExtractable && !("exportKey" in algorithm)) throw domException("SyntaxError", `a ${name} key cannot be extractable`);
    if (format === "jwk") checkJwk(data, algorithm, isExtractable, usages);
    return newKey({ type, ...algorithm.importKey(format, data, parameters) }, isExtractable, usages);
  }

  // It gives bytes, or a JSON Web Key.
  function exportKey(format, key) {
    const algorithm = ALGORITHMS[key.algorithm.name];
    if (!("exportKey" in algorithm)) throw domException("NotSupportedError", `a ${key.algorithm.name} key cannot be exported`);
    if (!key.isExtractable) throw domException("InvalidAccessError", "the key is not extractable");
    if (!(format in algorithm.formats)) throw domException("NotSupportedError", `the key cannot be exported as ${format}`);
    if (format !== "jwk" && (format === "pkcs8") !== (key.type === "private")) {
      throw domException("InvalidAccessError", `a ${key.type} key cannot be exported as ${format}`);
    }
    const exported = algorithm.exportKey(format, key);
    return format === "jwk" ? { key_ops: key.usages.$slice(0), ext: true, kty: algorithm.kty, ...exported } : exported;
  }

  // Does `operation` with a key that must allow `usage`.
  function apply(operation, usage, algorithm, keyObject, getInput) {
    const key = ownKey(keyObject);
    const parameters = normalize(algorithm, operation);
    const input = getInput();
    checkKey(key, parameters, usage);
    return ALGORITHMS[parameters.name][operation](parameters, key, input);
  }

  // Each method does its work at once, and gives the promise of it.
  function perform(object, given, needed, work) {
    return promiseOf(() => {
      ownSubtle(object);
      requireArguments(given, needed);
      const result = work();
      return isBytes(result) ? copyBytes(result).$buffer() : result;
    });
  }

  const copyOf = (data) => () => toBytes(data, "the data");

  class SubtleCrypto {
    constructor() { illegal(); }

    digest(algorithm, data) { return perform(this, arguments.length, 2, () => hashBytes(toHash(algorithm), copyOf(data)())); }
    encrypt(algorithm, key, data) { return perform(this, arguments.length, 3, () => apply("encrypt", "encrypt", algorithm, key, copyOf(data))); }
    decrypt(algorithm, key, data) { return perform(this, arguments.length, 3, () => apply("decrypt", "decrypt", algorithm, key, copyOf(data))); }
    sign(algorithm, key, data) { return perform(this, arguments.length, 3, () => apply("sign", "sign", algorithm, key, copyOf(data))); }

    verify(algorithm, key, signature, data) {
      const input = () => ({ signature: toBytes(signature, "the signature"), data: toBytes(data, "the data") });
      return perform(this, arguments.length, 4, () => apply("verify", "verify", algorithm, key, input));
    }

    deriveBits(algorithm, baseKey, length = null) {
      return perform(this, arguments.length, 2, () => apply("deriveBits", "deriveBits", algorithm, baseKey, () => (length === null ? null : length >>> 0)));
    }

    deriveKey(algorithm, baseKey, derivedKeyType, extractable, keyUsages) {
      return perform(this, arguments.length, 5, () => {
        const usages = toUsages(keyUsages);
        const parameters = normalize(derivedKeyType, "importKey");
        const sizing = normalize(derivedKeyType, "lengthOf");
        const secret = apply("deriveBits", "deriveKey", algorithm, baseKey, () => ALGORITHMS[sizing.name].lengthOf(sizing));
        return importKey("raw", secret, parameters, !!extractable, usages);
      });
    }

    generateKey(algorithm, extractable, keyUsages) {
      return perform(this, arguments.length, 3, () => {
        const usages = toUsages(keyUsages);
        const parameters = normalize(algorithm, "generateKey");
        checkUsages(parameters.name, usages, ["secret", "private", "public"]);
        const key = ALGORITHMS[parameters.name].generateKey(parameters);
        if ("secret" in ALGORITHMS[parameters.name].usages) return newKey({ ...key, type: "secret" }, !!extractable, usages);
        const publicKey = newKey({ ...key, type: "public", material: [key.material[0], undefined] }, true, usages);
        return { publicKey, privateKey: newKey({ ...key, type: "private" }, !!extractable, usages) };
      });
    }

    importKey(format, keyData, algorithm, extractable, keyUsages) {
      return perform(this, arguments.length, 5, () => {
        format = toFormat(format);
        const usages = toUsages(keyUsages);
        const parameters = normalize(algorithm, "importKey");
        return importKey(format, format === "jwk" ? toJwk(keyData) : toBytes(keyData, "the key"), parameters, !!extractable, usages);
      });
    }

    exportKey(format, key) { return perform(this, arguments.length, 2, () => exportKey(toFormat(format), ownKey(key))); }

    wrapKey(format, key, wrappingKey, wrapAlgorithm) {
      return perform(this, arguments.length, 4, () => apply("encrypt", "wrapKey", wrapAlgorithm, wrappingKey, () => {
        const exported = exportKey(toFormat(format), ownKey(key));
        return isBytes(exported) ? copyBytes(exported) : encodeUtf8(JSON.stringify({ __proto__: null, ...exported }));
      }));
    }

    unwrapKey(format, wrappedKey, unwrappingKey, unwrapAlgorithm, unwrappedKeyAlgorithm, extractable, keyUsages) {
      return perform(this, arguments.length, 7, () => {
        format = toFormat(format);
        const usages = toUsages(keyUsages);
        const parameters = normalize(unwrappedKeyAlgorithm, "importKey");
        let data = apply("decrypt", "unwrapKey", unwrapAlgorithm, unwrappingKey, copyOf(wrappedKey));
        try {
          if (format === "jwk") data = toJwk(JSON.parse(textOf(data)));
        } catch {
          badKey("it is not a JSON Web Key");
        }
        return importKey(format, data, parameters, !!extractable, usages);
      });
    }
  }

  class CryptoKey {
    constructor() { illegal(); }

    get type() { return ownKey(this).type; }
    get extractable() { return ownKey(this).isExtractable; }
    get algorithm() { return ownKey(this).shownAlgorithm ??= part("clonePart").cloneWithTransfer(ownKey(this).algorithm, []).data; }
    get usages() { return ownKey(this).shownUsages ??= ownKey(this).usages.$slice(0); }
  }

  showGetters(CryptoKey, "type extractable algorithm usages");
  return { ...interfaces({ CryptoKey, SubtleCrypto }), copyKey, subtle: create(SubtleCrypto, { kind: "SubtleCrypto", subkind: "" }) };
}

function badKey(cause) {
  throw domException("DataError", `the key is not valid: ${cause}`);
}
