// AbortController and AbortSignal. To other parts, a signal is the `state` of its record.
function abortPart() {
  const { Event, EventTarget, defineHandler, fire, targetRecord } = part("eventsPart");
  const { attach, brand, create } = part("recordsPart");
  const ownSignal = brand("AbortSignal");
  const ownController = brand("AbortController");
  const signalOf = (object) => ownSignal(object).state;

  // Counts up, to order the making and the aborting of signals.
  let clock = 0;

  // A signal that follows others has `sources`, which follow none themselves. It looks at those when it is asked, and
  // is among their `dependents` only while something listens to it. So a source that lives long keeps no others alive.
  class Signal {
    madeAt = ++clock;
    abortedAt = Infinity;
    ownReason = undefined;
    steps = new Map();
    sources = [];
    dependents = new Map();
    target = targetRecord("AbortSignal", this, () => this.watch());
    object = create(AbortSignal, this.target);

    // Itself, or the source that was aborted first.
    get cause() { return this.sources.$reduce((first, source) => (source.abortedAt < first.abortedAt ? source : first), this); }
    get isAborted() { return this.cause.abortedAt < Infinity; }
    get reason() { return this.cause.ownReason; }

    watch() {
      const { listeners } = this.target;
      const isHeard = !this.isAborted && (this.steps.$size() > 0 || (listeners !== undefined && listeners.$has("abort")));
      for (const source of each(this.sources)) {
        if (isHeard) source.dependents.$set(this, true);
        else source.dependents.$delete(this);
      }
    }
  }

  const newSignal = () => new Signal();

  // Has `step` called when the signal is aborted, and gives the function that undoes this.
  function onAbort(signal, step) {
    signal.steps.$set(step, true);
    signal.watch();
    return () => {
      signal.steps.$delete(step);
      signal.watch();
    };
  }

  function abort(signal, reason) {
    if (signal.isAborted) return;
    signal.ownReason = reason === undefined ? domException("AbortError", "This operation was aborted") : reason;
    signal.abortedAt = ++clock;
    const aborted = [signal];
    signal.dependents.$forEachEntry((_, dependent) => aborted.$push(dependent));
    aborted.$forEach((one) => one.watch());
    for (const one of each(aborted.$sort((a, b) => a.madeAt - b.madeAt))) {
      one.steps.$forEachEntry((_, step) => step());
      one.steps.$clear();
      fire(one.object, new Event("abort"));
    }
  }

  function dependentSignal(signals) {
    const signal = newSignal();
    const aborted = signals.$find((other) => other.isAborted);
    const sources = new Set();
    if (aborted !== undefined) sources.$add(aborted.cause);
    else signals.$forEach((other) => (other.sources.length > 0 ? other.sources : [other]).$forEach((source) => sources.$add(source)));
    sources.$forEachMember((source) => signal.sources.$push(source));
    return signal;
  }

  class AbortSignal extends EventTarget {
    constructor() { illegal(); }

    static abort(reason = undefined) {
      const signal = newSignal();
      abort(signal, reason);
      return signal.object;
    }

    static timeout(milliseconds) {
      const delay = toInteger(milliseconds, Number.MAX_SAFE_INTEGER, "the time");
      const signal = newSignal();
      scheduleTask(() => abort(signal, domException("TimeoutError", "The operation was aborted due to timeout")), delay, true);
      return signal.object;
    }

    static any(signals) { return dependentSignal(toSequence(signals, signalOf, "the signals")).object; }

    get aborted() { return signalOf(this).isAborted; }
    get reason() { return signalOf(this).reason; }

    throwIfAborted() {
      if (signalOf(this).isAborted) throw signalOf(this).reason;
    }
  }

  class AbortController {
    constructor() { attach(this, { kind: "AbortController", subkind: "", signal: newSignal() }); }

    get signal() { return ownController(this).signal.object; }
    abort(reason = undefined) { abort(ownController(this).signal, reason); }
  }

  defineHandler(AbortSignal, "abort");
  showGetters(AbortSignal, "aborted");
  showGetters(AbortController, "signal");
  return { ...interfaces({ AbortController, AbortSignal }), abort, dependentSignal, newSignal, onAbort, signalOf };
}
