// AbortController and AbortSignal. To other parts, a signal is the `state` of its record.
function abortPart() {
  const { Event, EventTarget, defineHandler, fire, targetRecord } = part("eventsPart");
  const { attach, brand, create } = part("recordsPart");
  const ownSignal = brand("AbortSignal");
  const ownController = brand("AbortController");
  const signalOf = (object) => ownSignal(object).state;

  // A signal that follows others has `sources`, which never follow any themselves.
  function newSignal() {
    const signal = { object: undefined, isAborted: false, reason: undefined, steps: new Map(), sources: undefined, dependents: new Map() };
    signal.object = create(AbortSignal, targetRecord("AbortSignal", signal));
    return signal;
  }

  // Has `step` called when the signal is aborted, and gives the function that undoes this.
  function onAbort(signal, step) {
    signal.steps.$set(step, true);
    return () => { signal.steps.$delete(step); };
  }

  function abort(signal, reason) {
    if (signal.isAborted) return;
    if (reason === undefined) reason = domException("AbortError", "This operation was aborted");
    const aborted = [signal];
    signal.dependents.$forEachEntry((_, dependent) => aborted.$push(dependent));
    for (const one of each(aborted)) {
      one.isAborted = true;
      one.reason = reason;
      for (const source of each(one.sources ?? [])) source.dependents.$delete(one);
    }
    for (const one of each(aborted)) {
      one.steps.$forEachEntry((_, step) => step());
      one.steps.$clear();
      fire(one.object, new Event("abort"));
    }
  }

  function dependentSignal(signals) {
    const signal = newSignal();
    const first = signals.$find((other) => other.isAborted);
    if (first !== undefined) {
      signal.isAborted = true;
      signal.reason = first.reason;
      return signal;
    }
    signal.sources = [];
    for (const other of each(signals)) {
      for (const source of each(other.sources ?? [other])) {
        if (!source.dependents.$has(signal)) signal.sources.$push(source);
        source.dependents.$set(signal, true);
      }
    }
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
      part("timersPart").schedule(() => abort(signal, domException("TimeoutError", "The operation was aborted due to timeout")), delay, true);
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
