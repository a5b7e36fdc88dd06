// DOMException, which the other parts throw.
function exceptionPart() {
  const CODES = { __proto__: null, InvalidCharacterError: 5, NotSupportedError: 9, AbortError: 20, TimeoutError: 23, DataCloneError: 25 };

  class DOMException extends Error {
    #name;

    constructor(message = "", name = "Error") {
      super(message);
      this.#name = `${name}`;
    }

    get name() { return #name in this ? this.#name : "Error"; }
    get code() { return CODES[this.#name] ?? 0; }
    get [Symbol.toStringTag]() { return "DOMException"; }
  }

  return { DOMException };
}
