// Stand-ins for what a script could patch, and small things that many parts need.

function isObject(value) {
  return (typeof value === "object" && value !== null) || typeof value === "function";
}

// Lets `for-of` go over an array. It also meets the items that are added meanwhile.
function each(list) {
  let index = 0;
  const iterator = {
    __proto__: null,
    next: () => (index < list.length ? { done: false, value: list[index++] } : { done: true, value: undefined }),
    [Symbol.iterator]: () => iterator,
  };
  return iterator;
}

// The built-in methods of these names would consult `Symbol.species`.
function $map(convert) {
  const converted = [];
  for (let index = 0; index < this.length; index++) define(converted, index, convert(this[index], index, this));
  return converted;
}

function $filter(isKept) {
  const kept = [];
  for (let index = 0; index < this.length; index++) if (isKept(this[index], index)) define(kept, kept.length, this[index]);
  return kept;
}

function $concat(more) {
  const joined = this.$slice(0);
  for (let index = 0; index < more.length; index++) define(joined, joined.length, more[index]);
  return joined;
}

function $slice(start, end = this.length) {
  if (typeof this === "string") return this.$sliceText(start, end);
  return this.$filter((_, index) => index >= start && index < end);
}

function $includes(wanted) {
  return typeof this === "string" ? this.$includesText(wanted) : this.$includesItem(wanted);
}

// An object that can be looked into for any key.
function table(words) {
  const members = { __proto__: null };
  words.$split(" ").$forEach((word) => { members[word] = true; });
  return members;
}

function defineHidden(object, key, value) {
  return Object.defineProperty(object, key, { __proto__: null, value, writable: true, configurable: true });
}

function asciiLowerCase(text) {
  let lower = "";
  for (let index = 0; index < text.length; index++) {
    const unit = text.$charCodeAt(index);
    lower += unit >= 65 && unit <= 90 ? String.fromCharCode(unit + 32) : text[index];
  }
  return lower;
}

// `text` without the characters of `blanks` at its ends.
function trimOf(text, blanks) {
  let start = 0;
  let end = text.length;
  while (start < end && blanks.$includes(text[start])) start++;
  while (end > start && blanks.$includes(text[end - 1])) end--;
  return text.$slice(start, end);
}

// Promises.

function deferred() {
  return Promise.$withResolvers();
}

// Resolves what `deferred` gave. It follows a plain promise in as many jobs as usual, but without its `then`.
function settle({ promise, resolve, reject }, value) {
  const isPlain = isObject(value) && classOf(value) === "Promise" && Object.getPrototypeOf(value) === Promise.prototype;
  if (isPlain && !Object.hasOwn(value, "then")) enqueue(() => react(value, resolve, reject));
  else resolve(value);
  return promise;
}

// A new promise, even for a promise, as in Web IDL.
function resolvedWith(value) {
  return settle(deferred(), value);
}

// As `react`, for handlers that give promises.
function chain(promise, onFulfilled, onRejected = undefined) {
  const result = deferred();
  const follow = (handler) => (value) => void settle(result, promiseOf(() => handler(value)));
  react(promise, follow(onFulfilled), onRejected === undefined ? result.reject : follow(onRejected));
  return result.promise;
}

function rejectedWith(reason) {
  const { promise, reject } = deferred();
  reject(reason);
  return promise;
}

// The promise of what `work` gives or throws.
function promiseOf(work) {
  try {
    const result = work();
    return isObject(result) && classOf(result) === "Promise" ? result : resolvedWith(result);
  } catch (error) {
    return rejectedWith(error);
  }
}

function markHandled(promise) {
  react(promise, undefined, ignore);
  return promise;
}

function ignore() {}

// Makes an error that has nobody to go to end the run, as an uncaught one does.
function report(error) {
  enqueue(() => { throw error; });
}

// Bytes.

// What Web IDL calls getting a copy of the bytes.
function toBytes(source, what) {
  if (!isBufferSource(source)) throw new TypeError(`${what} must be a buffer or a view of one`);
  return copyBytes(source);
}

function isBytes(value) {
  return elementOf(value)?.[0] === "Uint8";
}

function viewOf(bytes, start, end = bytes.$length()) {
  return new Uint8Array(bytes.$buffer(), bytes.$byteOffset() + start, end - start);
}

function joinBytes(pieces) {
  const joined = new Uint8Array(pieces.$reduce((sum, piece) => sum + piece.$length(), 0));
  let at = 0;
  for (const piece of each(pieces)) {
    joined.$setBytes(piece, at);
    at += piece.$length();
  }
  return joined;
}

// Where a typed array or a DataView lies, and how to make another of its kind. It is undefined for all else.
function layoutOf(view) {
  const element = elementOf(view);
  if (element !== undefined) {
    const View = {
      Int8: Int8Array, Uint8: Uint8Array, Uint8Clamped: Uint8ClampedArray, Int16: Int16Array, Uint16: Uint16Array,
      Int32: Int32Array, Uint32: Uint32Array, Float16: Float16Array, Float32: Float32Array, Float64: Float64Array,
      BigInt64: BigInt64Array, BigUint64: BigUint64Array,
    }[element[0]];
    return { buffer: view.$buffer(), offset: view.$byteOffset(), length: view.$byteLength(), elementSize: element[1], View };
  }
  if (!isObject(view) || classOf(view) !== "DataView") return undefined;
  const buffer = view.$viewBuffer();
  if (classOf(buffer) === "ArrayBuffer" && buffer.$detached()) return { buffer, offset: 0, length: 0, elementSize: 1, View: DataView };
  return { buffer, offset: view.$viewOffset(), length: view.$viewLength(), elementSize: 1, View: DataView };
}

// UTF-8 decode, which drops a byte-order mark.
function textOf(bytes) {
  const text = decodeUtf8(bytes, false);
  return text[0] === "\ufeff" ? text.$slice(1) : text;
}
