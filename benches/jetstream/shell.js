// Gives every engine the same globals, since libraries choose their code by what they find.
{
  const shell = { console: { log: console.log, error: console.log, warn() {}, assert() {} }, self: globalThis };
  const now = performance.now.bind(performance);
  shell.performance = { now, mark() {}, measure() {} };
  const standard = `AggregateError Array ArrayBuffer Atomics BigInt BigInt64Array BigUint64Array Boolean DataView Date Error
    EvalError FinalizationRegistry Float32Array Float64Array Function Infinity Int16Array Int32Array Int8Array Iterator
    JSON Map Math NaN Number Object Promise Proxy RangeError ReferenceError Reflect RegExp Set SharedArrayBuffer String
    Symbol SyntaxError TypeError URIError Uint16Array Uint32Array Uint8Array Uint8ClampedArray WeakMap WeakRef WeakSet
    decodeURI decodeURIComponent encodeURI encodeURIComponent escape eval globalThis isFinite isNaN parseFloat parseInt
    undefined unescape`.split(/\s+/);
  for (const name of Object.getOwnPropertyNames(globalThis)) {
    if (!standard.includes(name)) delete globalThis[name];
  }
  Object.assign(globalThis, shell);

  // The runner fills `preload` with names, and `texts` with the files that have those names.
  const texts = {};
  const getString = async (name) => texts[name];
  const getBinary = async () => new Int8Array();
  globalThis.JetStream = { isInBrowser: false, isD8: false, log: console.log, preload: {}, texts, getString, getBinary };
}
