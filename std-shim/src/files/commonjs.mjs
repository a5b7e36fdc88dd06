// CommonJS: `require`, its cache, and the exports that an importer sees.
const cache = { __proto__: null };
// The module that the host ran, if that is CommonJS.
let main;

function resolve(specifier, referrer) {
  try {
    return runtime.resolve(specifier, referrer);
  } catch (error) {
    const message = `cannot load '${specifier}' from ${referrer}: ${error.message}`;
    throw Object.assign(new Error(message), { code: "MODULE_NOT_FOUND" });
  }
}

function parseJson(text, name) {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new SyntaxError(`cannot load ${name}: ${error.message}`);
  }
}

// A module is in the cache while it runs, so that a cycle gets what it has exported so far.
function exportsOf(name, load) {
  if (name in cache) return cache[name].exports;
  const loaded = load(name);
  const path = runtime.directoryOf(name);
  const module = { id: name, path, exports: {}, filename: name, loaded: false };
  if (name === runtime.mainName) main = module;
  module.require = runtime.makeRequire(name);
  cache[name] = module;
  try {
    if (typeof loaded === "function") loaded.call(module.exports, module.exports, module.require, module, name, path);
    else module.exports = typeof loaded === "string" ? parseJson(loaded, name) : loaded;
    module.loaded = true;
  } finally {
    if (!module.loaded) delete cache[name];
  }
  return module.exports;
}

const runtime = {
  connect(resolve, load, directoryOf) {
    Object.assign(runtime, { resolve, load, directoryOf });
  },

  makeRequire(referrer) {
    const require = (specifier) => exportsOf(resolve(specifier, referrer), runtime.load);
    return Object.assign(require, { cache, main, resolve: (specifier) => resolve(specifier, referrer) });
  },

  makeFactory: (name, body) => () => {
    const exports = exportsOf(name, () => body);
    const named = { __proto__: null };
    for (const key of Object(exports) === exports ? Object.keys(exports) : []) {
      try {
        named[key] = exports[key];
      } catch {
        // A getter that fails costs only its own export.
        named[key] = undefined;
      }
    }
    return Object.assign(named, { default: exports });
  },
};

export default runtime;
