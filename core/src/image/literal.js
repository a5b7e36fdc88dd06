// Source text that makes a value again, for the kinds of value that the host's conversions make.
(function literal(value) {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "bigint") return `${value}n`;
  if (Object.is(value, -0)) return "-0";
  if (Object(value) !== value) return `${value}`;
  const items = () => `[${Array.from(value, (item) => literal(item))}]`;
  switch (Object.getPrototypeOf(value)) {
    case Array.prototype:
      return items();
    case Object.prototype:
      return `({${Object.entries(value).map(([key, item]) => `[${literal(key)}]:${literal(item)}`)}})`;
    case Map.prototype:
      return `new Map(${items()})`;
    case globalThis.Uint8Array?.prototype:
      return `new Uint8Array(${items()})`;
    default:
      throw new TypeError("it is not plain data");
  }
})
