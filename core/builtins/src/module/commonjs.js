// CommonJS: `require`, its cache, and the exports that an importer sees.
function commonJsRuntime(native) {
  const cache = { __proto__: null };
  // What every function or array has, which is no export.
  const INHERENT = { __proto__: null, length: true, name: true, prototype: true, arguments: true, caller: true };
  // The module that the host ran, if that is CommonJS.
  let main;

  function directoryOf(name) {
    let end = name.length - 1;
    while (end >= 0 && name[end] !== "/" && name[end] !== "\\") end--;
    if (end === 0 || name[end - 1] === ":") end++;
    let directory = "";
    for (let index = 0; index < end; index++) directory += name[index];
    return directory || ".";
  }

  function resolve(specifier, referrer) {
    if (typeof specifier !== "string") throwTypeError("the name of a module must be a string");
    return native.resolve(specifier, referrer);
  }

  function makeRequire(referrer, parent = undefined) {
    // What each specifier has meant. While that is in the cache, the loader is not asked again.
    const names = { __proto__: null };
    const require = (specifier) => {
      const isKnown = typeof specifier === "string" && specifier in names && names[specifier] in cache;
      return exportsOf(isKnown ? names[specifier] : (names[specifier] = resolve(specifier, referrer)), parent, native.load);
    };
    require.resolve = (specifier) => resolve(specifier, referrer);
    require.main = main;
    require.cache = cache;
    return require;
  }

  // A module is in the cache while it runs, so that a cycle gets what it has exported so far.
  function exportsOf(name, parent, load) {
    if (name in cache) return cache[name].exports;
    const { body, exports } = load(name);
    const path = directoryOf(name);
    const module = { id: name, path, exports: {}, filename: name, loaded: false, children: [], paths: [], parent };
    if (name === runtime.mainName) {
      main = module;
      module.parent = null;
    }
    module.require = makeRequire(name, module);
    if (isArray(parent?.children)) define(parent.children, parent.children.length, module);
    cache[name] = module;
    try {
      if (body === undefined) module.exports = exports;
      else $call(body, module.exports, module.exports, module.require, module, name, path);
      module.loaded = true;
    } finally {
      if (!module.loaded) delete cache[name];
    }
    return module.exports;
  }

  function namedExports(exports) {
    const named = { __proto__: null };
    const isObject = (typeof exports === "object" && exports !== null) || typeof exports === "function";
    const keys = isObject ? native.ownKeys(exports) : [];
    const isPlain = typeof exports !== "function" && !isArray(exports);
    const enumerable = { __proto__: null };
    if (!isPlain) for (const key in exports) enumerable[key] = true;
    for (let index = 0; index < keys.length; index++) {
      const key = keys[index];
      if (!isPlain && key in INHERENT && !(key in enumerable)) continue;
      try {
        named[key] = exports[key];
      } catch {
        // A getter that fails costs only its own export.
        named[key] = undefined;
      }
    }
    named.default = exports;
    return named;
  }

  const runtime = {
    __proto__: null,
    mainName: undefined,
    makeRequire,
    makeFactory: (name, body) => () => namedExports(exportsOf(name, undefined, () => ({ body, exports: undefined }))),
    share: (name, exports) => exportsOf(name, undefined, () => ({ body: undefined, exports })),
  };
  return runtime;
}
