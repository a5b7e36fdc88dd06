// DOMException, which the other parts throw.
function exceptionPart() {
  const { attach, brand } = part("recordsPart");
  const own = brand("DOMException");
  const quota = brand("QuotaExceededError");
  // In the order of their legacy codes: each constant, and the name that has its code.
  const LEGACY = "INDEX_SIZE:IndexSize DOMSTRING_SIZE HIERARCHY_REQUEST:HierarchyRequest WRONG_DOCUMENT:WrongDocument "
    + "INVALID_CHARACTER:InvalidCharacter NO_DATA_ALLOWED NO_MODIFICATION_ALLOWED:NoModificationAllowed NOT_FOUND:NotFound "
    + "NOT_SUPPORTED:NotSupported INUSE_ATTRIBUTE:InUseAttribute INVALID_STATE:InvalidState SYNTAX:Syntax "
    + "INVALID_MODIFICATION:InvalidModification NAMESPACE:Namespace INVALID_ACCESS:InvalidAccess VALIDATION "
    + "TYPE_MISMATCH:TypeMismatch SECURITY:Security NETWORK:Network ABORT:Abort URL_MISMATCH:URLMismatch "
    + "QUOTA_EXCEEDED:QuotaExceeded TIMEOUT:Timeout INVALID_NODE_TYPE:InvalidNodeType DATA_CLONE:DataClone";
  const constants = { __proto__: null };
  const codes = { __proto__: null };
  LEGACY.$split(" ").$forEach((entry, index) => {
    const names = entry.$split(":");
    constants[`${names[0]}_ERR`] = index + 1;
    if (names.length > 1) codes[`${names[1]}Error`] = index + 1;
  });

  // An instance is a real error, so that it has a stack.
  class DOMException {
    constructor(message = "", options = "Error") {
      const error = Reflect.construct(Error, [], new.target);
      const text = `${message}`;
      const name = isObject(options) && "name" in options ? options.name : options;
      if (isObject(options) && "cause" in options) defineHidden(error, "cause", options.cause);
      return attach(error, { kind: "DOMException", subkind: "", name: `${name}`, message: text, quota: null, requested: null });
    }

    get name() { return own(this).name; }
    get message() { return own(this).message; }
    get code() { return codes[own(this).name] ?? 0; }
  }

  function toAmount(value) {
    if (value === undefined) return null;
    const amount = +value;
    if (!Number.isFinite(amount)) throw new TypeError("an amount must be finite");
    if (amount < 0) throw new RangeError("an amount cannot be negative");
    return amount;
  }

  class QuotaExceededError extends DOMException {
    constructor(message = "", options = undefined) {
      super(message, "QuotaExceededError");
      options = toDictionary(options, "the options");
      const record = own(this);
      record.subkind = "QuotaExceededError";
      record.quota = toAmount(options.quota);
      record.requested = toAmount(options.requested);
      if (record.requested !== null && record.requested < record.quota) throw new RangeError("less than the quota was requested");
    }

    get quota() { return quota(this).quota; }
    get requested() { return quota(this).requested; }
  }

  Object.setPrototypeOf(DOMException.prototype, Error.prototype);
  defineConstants(DOMException, constants);
  return interfaces({ DOMException, QuotaExceededError });
}
