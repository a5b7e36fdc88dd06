// The console of the web: format strings, inspection, groups, counters, timers and tables.
function consolePart() {
  const inspect = (value, depth) => part("inspectPart").inspect(value, { depth });
  const counts = new Map();
  const startTimes = new Map();
  let margin = "";

  function show(value) {
    if (typeof value === "string") return value;
    return typeof value === "number" && value !== 0 ? `${value}` : inspect(value);
  }

  const numeric = (convert) => (value) => inspect(typeof value === "bigint" ? value : typeof value === "symbol" ? NaN : convert(value));

  function hasOwnText(object) {
    const method = object.toString;
    return typeof method === "function" && !method.$functionText().$includes("[native code]");
  }

  function json(value) {
    try {
      return `${JSON.stringify(value)}`;
    } catch {
      return "[Circular]";
    }
  }

  const DIRECTIVES = {
    __proto__: null,
    s: (value) => (!isObject(value) ? show(value) : typeof value === "function" || hasOwnText(value) ? String(value) : inspect(value, 0)),
    d: numeric(Number),
    i: numeric(parseInt),
    f: numeric(parseFloat),
    j: json,
    o: (value) => inspect(value, 4),
    O: (value) => inspect(value),
    c: () => "",
  };

  function format(values) {
    const template = values[0];
    let text = values.length === 0 ? "" : show(template);
    let next = 1;
    if (values.length > 1 && typeof template === "string" && template.$includes("%")) {
      text = "";
      for (let at = 0; at < template.length; at++) {
        const letter = template[at] === "%" ? template[at + 1] : "";
        const isDirective = letter in DIRECTIVES && next < values.length;
        text += isDirective ? DIRECTIVES[letter](values[next++]) : template[at];
        if (isDirective || letter === "%") at++;
      }
    }
    while (next < values.length) text += ` ${show(values[next++])}`;
    return text;
  }

  function write(isError, text) {
    writeLine(isError, margin === "" ? text : margin + text.$replaceAll("\n", `\n${margin}`));
  }

  function group(labels) {
    if (labels.length > 0) write(false, format(labels));
    margin += "  ";
  }

  function reportTime(label, values) {
    if (!startTimes.$has(label)) return write(true, `Warning: there is no timer named '${label}'`);
    const elapsed = monotonicMs() - startTimes.$get(label);
    const time = elapsed < 1000 ? `${+elapsed.$toFixed(3)}ms` : `${(elapsed / 1000).$toFixed(3)}s`;
    write(false, [`${label}: ${time}`].$concat(values.$map(show)).$join(" "));
  }

  function tableRows(data, wanted) {
    const cell = (value) => inspect(value, isObject(value) && !Array.isArray(value) && Object.keys(value).length > 2 ? -1 : 0);
    const kind = classOf(data);
    if (kind === "Map" || kind === "Set") {
      const rows = [kind === "Map" ? ["(iteration index)", "Key", "Values"] : ["(iteration index)", "Values"]];
      if (kind === "Map") data.$forEachEntry((value, key) => rows.$push([`${rows.length - 1}`, cell(key), cell(value)]));
      else data.$forEachMember((value) => rows.$push([`${rows.length - 1}`, cell(value)]));
      return rows;
    }
    const entries = Object.keys(data).$map((index) => ({ index, row: data[index] }));
    const found = new Set();
    for (const { row } of each(entries)) if (isObject(row)) Object.keys(row).$forEach((key) => found.$add(key));
    const columns = wanted === undefined || wanted === null ? [] : wanted.$map((name) => String(name));
    if (wanted === undefined || wanted === null) found.$forEachMember((key) => columns.$push(key));
    const hasValues = entries.$some(({ row }) => !isObject(row));
    const rows = entries.$map(({ index, row }) => [index]
      .$concat(columns.$map((column) => (isObject(row) && Object.hasOwn(row, column) ? cell(row[column]) : "")))
      .$concat(hasValues ? [isObject(row) ? "" : cell(row)] : []));
    return [["(index)"].$concat(columns).$concat(hasValues ? ["Values"] : [])].$concat(rows);
  }

  const console = {
    log(...values) { write(false, format(values)); },
    info(...values) { write(false, format(values)); },
    debug(...values) { write(false, format(values)); },
    dirxml(...values) { write(false, format(values)); },
    warn(...values) { write(true, format(values)); },
    error(...values) { write(true, format(values)); },
    dir(value, options = undefined) { write(false, inspect(value, options?.depth)); },
    clear() { margin = ""; },
    group(...labels) { group(labels); },
    groupCollapsed(...labels) { group(labels); },
    groupEnd() { margin = margin.$slice(2); },

    assert(condition = false, ...values) {
      if (!condition) write(true, values.length === 0 ? "Assertion failed" : `Assertion failed: ${format(values)}`);
    },

    trace(...values) {
      const report = { name: "Trace", message: format(values) };
      captureStackTrace(report, trace);
      write(true, report.stack);
    },

    count(label = "default") {
      counts.$set(`${label}`, (counts.$get(`${label}`) ?? 0) + 1);
      write(false, `${label}: ${counts.$get(`${label}`)}`);
    },

    countReset(label = "default") { counts.$delete(`${label}`); },
    time(label = "default") { if (!startTimes.$has(`${label}`)) startTimes.$set(`${label}`, monotonicMs()); },
    timeLog(label = "default", ...values) { reportTime(`${label}`, values); },

    timeEnd(label = "default") {
      reportTime(`${label}`, []);
      startTimes.$delete(`${label}`);
    },

    table(data, columns = undefined) {
      write(false, typeof data === "object" && data !== null ? part("layoutPart").table(tableRows(data, columns)) : show(data));
    },
  };
  const { trace } = console;

  return { console: Object.defineProperty(console, Symbol.toStringTag, { __proto__: null, value: "console", configurable: true }) };
}
