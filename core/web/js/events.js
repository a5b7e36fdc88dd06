// Event and EventTarget. No target has a parent, so an event's path is only its target.
function eventsPart() {
  const { attach, brand } = part("recordsPart");
  const event = brand("Event");
  const ownTarget = brand("EventTarget");
  const AT_TARGET = 2;
  const isTrusted = Object.getOwnPropertyDescriptor({ get isTrusted() { return event(this).isTrusted; } }, "isTrusted").get;
  const TRUST = { __proto__: null, get: isTrusted, enumerable: true };

  function cancel(record) {
    if (record.cancelable && !record.isInPassiveListener) record.isCanceled = true;
  }

  function initialize(record, type, bubbles, cancelable) {
    if (record.currentTarget !== null) return false;
    Object.assign(record, { type, bubbles, cancelable, target: null });
    record.isStopped = record.isStoppedAtOnce = record.isCanceled = record.isTrusted = false;
    return true;
  }

  class Event {
    constructor(type, init = undefined) {
      requireArguments(arguments.length, 1);
      type = `${type}`;
      init = toDictionary(init, "the event's settings");
      attach(this, {
        kind: "Event", subkind: "", type, bubbles: !!init.bubbles, cancelable: !!init.cancelable, composed: !!init.composed,
        target: null, currentTarget: null, timeStamp: monotonicMs(), isTrusted: false, isCanceled: false,
        isStopped: false, isStoppedAtOnce: false, isInPassiveListener: false, fields: undefined,
      });
      Object.defineProperty(this, "isTrusted", TRUST);
    }

    get type() { return event(this).type; }
    get target() { return event(this).target; }
    get srcElement() { return event(this).target; }
    get currentTarget() { return event(this).currentTarget; }
    get eventPhase() { return event(this).currentTarget === null ? 0 : AT_TARGET; }
    get bubbles() { return event(this).bubbles; }
    get cancelable() { return event(this).cancelable; }
    get composed() { return event(this).composed; }
    get timeStamp() { return event(this).timeStamp; }
    get defaultPrevented() { return event(this).isCanceled; }
    get returnValue() { return !event(this).isCanceled; }
    set returnValue(value) { if (!value) cancel(event(this)); }
    get cancelBubble() { return event(this).isStopped; }
    set cancelBubble(value) { event(this).isStopped ||= !!value; }

    composedPath() { return event(this).currentTarget === null ? [] : [event(this).currentTarget]; }
    preventDefault() { cancel(event(this)); }
    stopPropagation() { event(this).isStopped = true; }
    stopImmediatePropagation() { event(this).isStopped = event(this).isStoppedAtOnce = true; }

    initEvent(type, bubbles = false, cancelable = false) {
      requireArguments(arguments.length, 1);
      initialize(event(this), `${type}`, !!bubbles, !!cancelable);
    }
  }

  // An interface that adds read-only fields to Event. `readers` has a function for each, to convert its setting.
  function eventWith(name, readers) {
    const own = brand(name);
    const keys = Object.keys(readers);
    const Class = {
      [name]: class extends Event {
        constructor(type, init = undefined) {
          requireArguments(arguments.length, 1);
          super(type, init);
          const record = event(this);
          init = toDictionary(init, "the event's settings");
          record.subkind = name;
          record.fields = { __proto__: null };
          for (const key of each(keys)) record.fields[key] = readers[key](init[key]);
        }
      },
    }[name];
    for (const key of each(keys)) {
      const { get } = Object.getOwnPropertyDescriptor({ get [key]() { return own(this).fields[key]; } }, key);
      Object.defineProperty(Class.prototype, key, { __proto__: null, get, configurable: true });
    }
    return Class;
  }

  const CustomEvent = eventWith("CustomEvent", { detail: (value = null) => value });
  defineHidden(CustomEvent.prototype, "initCustomEvent", function initCustomEvent(type, bubbles = false, cancelable = false, detail = null) {
    const record = brand("CustomEvent")(this);
    requireArguments(arguments.length, 1);
    if (initialize(record, `${type}`, !!bubbles, !!cancelable)) record.fields.detail = detail;
  });
  const ErrorEvent = eventWith("ErrorEvent", {
    colno: (value) => value >>> 0,
    error: (value) => value,
    filename: (value = "") => toUsvString(value),
    lineno: (value) => value >>> 0,
    message: (value = "") => `${value}`,
  });
  const PromiseRejectionEvent = eventWith("PromiseRejectionEvent", {
    promise: (value) => (isObject(value) ? value : illegal("a promise is required")),
    reason: (value) => value,
  });

  // `listeners` maps a type to two maps, for capturing and not, from a callback to its listener. `state` is for a
  // derived interface, which is told of each change of the listeners.
  function targetRecord(subkind, state = undefined, onListeners = ignore) {
    return { kind: "EventTarget", subkind, listeners: undefined, handlers: undefined, state, onListeners };
  }

  function listenersOf(target, type, isCapturing) {
    target.listeners ??= new Map();
    if (!target.listeners.$has(type)) target.listeners.$set(type, [new Map(), new Map()]);
    return target.listeners.$get(type)[isCapturing ? 0 : 1];
  }

  function removeListener(target, type, callback, isCapturing) {
    const both = target.listeners === undefined ? undefined : target.listeners.$get(type);
    const listeners = both?.[isCapturing ? 0 : 1];
    const listener = listeners === undefined ? undefined : listeners.$get(callback);
    if (listener === undefined) return;
    listener.isRemoved = true;
    listener.forgetSignal?.();
    listeners.$delete(callback);
    if (both[0].$size() + both[1].$size() === 0) target.listeners.$delete(type);
    target.onListeners();
  }

  function addListener(target, type, callback, isCapturing, once, passive, signal) {
    if (callback === null || signal?.isAborted) return;
    const listeners = listenersOf(target, type, isCapturing);
    if (listeners.$has(callback)) return;
    const forgetSignal = signal && part("abortPart").onAbort(signal, () => removeListener(target, type, callback, isCapturing));
    listeners.$set(callback, { callback, once, passive, isRemoved: false, forgetSignal });
    target.onListeners();
  }

  function invoke(object, target, eventObject, isCapturing) {
    const record = event(eventObject);
    if (record.isStopped || target.listeners === undefined || !target.listeners.$has(record.type)) return;
    const listeners = [];
    listenersOf(target, record.type, isCapturing).$forEachEntry((listener) => listeners.$push(listener));
    for (const listener of each(listeners)) {
      const { callback } = listener;
      if (listener.isRemoved || record.isStoppedAtOnce) continue;
      if (listener.once) removeListener(target, record.type, callback, isCapturing);
      record.isInPassiveListener = listener.passive;
      try {
        if (typeof callback === "function") $call(callback, object, eventObject);
        else callback.handleEvent(eventObject);
      } catch (error) {
        report(error);
      }
      record.isInPassiveListener = false;
    }
  }

  function dispatch(object, eventObject, isFromPlatform) {
    const target = ownTarget(object);
    const record = event(eventObject);
    if (record.currentTarget !== null) throw domException("InvalidStateError", "the event is already being dispatched");
    record.isTrusted = isFromPlatform;
    record.target = record.currentTarget = object;
    try {
      invoke(object, target, eventObject, true);
      invoke(object, target, eventObject, false);
    } finally {
      record.currentTarget = null;
      record.isStopped = record.isStoppedAtOnce = false;
    }
    return !record.isCanceled;
  }

  const toCallback = (value) => (value === undefined || value === null ? null : isObject(value) ? value : illegal("a listener must be an object"));
  const isCapturing = (options) => !!(isObject(options) ? options.capture : options);

  class EventTarget {
    constructor() { attach(this, targetRecord("")); }

    addEventListener(type, callback, options = undefined) {
      const target = ownTarget(this);
      requireArguments(arguments.length, 2);
      type = `${type}`;
      callback = toCallback(callback);
      const capture = isCapturing(options);
      const { once, passive, signal } = isObject(options) ? options : { __proto__: null };
      addListener(target, type, callback, capture, !!once, !!passive, signal === undefined ? signal : part("abortPart").signalOf(signal));
    }

    removeEventListener(type, callback, options = undefined) {
      const target = ownTarget(this);
      requireArguments(arguments.length, 2);
      removeListener(target, `${type}`, toCallback(callback), isCapturing(options));
    }

    dispatchEvent(event) { return dispatch(this, event, false); }
  }

  // Defines the attribute `on<type>`. Its listener keeps its place when the handler is replaced.
  function defineHandler(Class, type, onSet = ignore) {
    const own = brand(Class.name);
    const key = `on${type}`;
    const { get, set } = Object.getOwnPropertyDescriptor({
      get [key]() { return own(this).handlers?.[type]?.value ?? null; },
      set [key](value) {
        const target = own(this);
        const handler = (target.handlers ??= { __proto__: null })[type] ??= {
          value: null,
          listener(eventObject) {
            if (typeof handler.value === "function" && $call(handler.value, this, eventObject) === false) cancel(event(eventObject));
          },
        };
        handler.value = isObject(value) ? value : null;
        if (handler.value === null) removeListener(target, type, handler.listener, false);
        else addListener(target, type, handler.listener, false, false, false, undefined);
        onSet(target);
      },
    }, key);
    Object.defineProperty(Class.prototype, key, { __proto__: null, get, set, configurable: true });
  }

  defineConstants(Event, { NONE: 0, CAPTURING_PHASE: 1, AT_TARGET, BUBBLING_PHASE: 3 });
  showGetters(Event, "type defaultPrevented cancelable timeStamp");
  return {
    ...interfaces({ Event, EventTarget, CustomEvent, ErrorEvent, PromiseRejectionEvent }),
    defineHandler,
    eventWith,
    targetRecord,
    fire: (object, eventObject) => dispatch(object, eventObject, true),
  };
}
