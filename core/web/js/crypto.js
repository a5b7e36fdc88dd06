// `crypto`, less `subtle`. All its randomness comes from the host's secure source.
function cryptoPart() {
  const { brand, create } = part("recordsPart");
  const own = brand("Crypto");
  const MAX_RANDOM_BYTES = 65536;

  class Crypto {
    constructor() { illegal(); }

    get subtle() { return own(this), part("subtlePart").subtle; }

    getRandomValues(array) {
      own(this);
      if (elementOf(array) === undefined && layoutOf(array) === undefined) throw new TypeError("a typed array is required");
      if ((elementOf(array)?.[0] ?? "Float").$startsWith("Float")) throw domException("TypeMismatchError", "the array must be of integers");
      if (array.$byteLength() > MAX_RANDOM_BYTES) {
        throw new (part("exceptionPart").QuotaExceededError)(`at most ${MAX_RANDOM_BYTES} bytes can be filled at once`);
      }
      return randomize(array);
    }

    randomUUID() {
      own(this);
      const bytes = randomize(new Uint8Array(16));
      bytes[6] = (bytes[6] & 0x0f) | 0x40;
      bytes[8] = (bytes[8] & 0x3f) | 0x80;
      const hex = bytes.$toHex();
      return `${hex.$slice(0, 8)}-${hex.$slice(8, 12)}-${hex.$slice(12, 16)}-${hex.$slice(16, 20)}-${hex.$slice(20)}`;
    }
  }

  return { ...interfaces({ Crypto }), crypto: create(Crypto, { kind: "Crypto", subkind: "" }) };
}

function randomize(array) {
  if (!fillRandom(array)) throw domException("OperationError", "this host has no secure source of randomness");
  return array;
}
