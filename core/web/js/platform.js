// The globals that say where a script is running.
function platformPart() {
  const { brand, create } = part("recordsPart");
  const own = brand("Navigator");

  class Navigator {
    constructor() { illegal(); }

    get userAgent() { return own(this), "Ferrite"; }
    get platform() { return own(this), ""; }
    get language() { return own(this).languages[0]; }
    get languages() { return own(this).languages; }
    get hardwareConcurrency() { return own(this), 1; }
  }

  const env = environment();
  Reflect.setPrototypeOf(env, Object.prototype);
  // Packages that find a `process` take the rest of this for granted, since bundlers have long supplied it. It
  // tells them that this is not node, and tells nothing of the host.
  const process = {
    env,
    browser: true,
    argv: [],
    version: "",
    versions: {},
    cwd() { return "/"; },
    nextTick(callback, ...args) {
      requireCallable(callback);
      enqueue(() => callback.$apply(undefined, args));
    },
  };

  return {
    ...interfaces({ Navigator }),
    navigator: create(Navigator, { kind: "Navigator", subkind: "", languages: Object.freeze(["en-US"]) }),
    self: globalThis,
    global: globalThis,
    process,
    reportError(error) {
      requireArguments(arguments.length, 1);
      report(error);
    },
  };
}

function performancePart() {
  const { EventTarget, targetRecord } = part("eventsPart");
  const { brand, create } = part("recordsPart");
  const own = brand("Performance");
  // It is not kept, since an image would carry it to another clock.
  const timeOrigin = () => Math.round(currentTime() - monotonicMs());

  class Performance extends EventTarget {
    constructor() { illegal(); }

    now() { return monotonicMs(); }
    get timeOrigin() { return own(this), timeOrigin(); }
    toJSON() { return own(this), { timeOrigin: timeOrigin() }; }
  }

  return { ...interfaces({ Performance }), performance: create(Performance, targetRecord("Performance")) };
}
