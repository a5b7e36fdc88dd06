// Runs before each generated program. `report` describes the log, whatever the program has patched.
var log = { __proto__: null, length: 0, push: Array.prototype.push };
var report = (() => {
  const { is, getOwnPropertyDescriptor, hasOwn } = Object, { ownKeys } = Reflect, { isError } = Error;
  function show(value, depth) {
    if (typeof value === "string") return `"${value.length > 200 ? value.length : value}"`;
    if (typeof value === "function") return "function";
    if (typeof value === "bigint") return `${value}n`;
    if (typeof value !== "object" || value === null) return is(value, -0) ? "-0" : String(value);
    if (isError(value)) return `${value.stack}`.replaceAll("\n", " ");
    if (depth === 0) return "object";
    let text = "{";
    for (let keys = ownKeys(value), i = 0; i < keys.length; i++) {
      const property = getOwnPropertyDescriptor(value, keys[i]);
      text += ` ${String(keys[i])}: ${hasOwn(property, "value") ? show(property.value, depth - 1) : "accessor"}`;
    }
    return `${text} }`;
  }
  return () => {
    let text = "";
    for (let i = 0; i < log.length; i++) text += `${show(log[i], 2)}\n`;
    for (let names = ownKeys(globalThis), i = 0; i < names.length; i++) {
      if (typeof names[i] === "string" && /^([a-z]+\d+|ticks)$/.test(names[i])) {
        text += `${names[i]} = ${show(globalThis[names[i]], 2)}\n`;
      }
    }
    return text;
  };
})();
