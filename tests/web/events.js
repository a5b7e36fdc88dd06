(async () => {
  await show("order", () => {
    const target = new EventTarget();
    const log = [];
    const twice = () => log.push("twice");
    const removed = () => log.push("removed");
    target.addEventListener("a", { handleEvent(event) { log.push([event.eventPhase, event.currentTarget === target]); } }, { once: true });
    target.addEventListener("a", twice);
    target.addEventListener("a", twice);
    target.addEventListener("a", () => target.removeEventListener("a", removed));
    target.addEventListener("a", removed);
    target.addEventListener("a", (event) => event.stopImmediatePropagation());
    target.addEventListener("a", () => log.push("stopped"));
    target.dispatchEvent(new Event("a"));
    target.dispatchEvent(new Event("a"));
    return log;
  });
  await show("cancel", () => [true, false].map((cancelable) => {
    const target = new EventTarget();
    target.addEventListener("a", (event) => event.preventDefault());
    return target.dispatchEvent(new CustomEvent("a", { cancelable }));
  }));
  await show("subclass", () => {
    class Tick extends Event { count = 3; }
    class Clock extends EventTarget {}
    const clock = new Clock();
    let seen;
    clock.addEventListener("tick", function (event) { seen = [this === clock, event.count, event.isTrusted, `${event}`]; });
    clock.dispatchEvent(new Tick("tick"));
    return seen;
  });
  await show("fields", () => [new CustomEvent("a").detail, new CustomEvent("a", { detail: [1] }).detail, new MessageEvent("m", { data: 0 }).data]);
  await show("no type", () => new Event());
  await show("not an event", () => new EventTarget().dispatchEvent({ type: "a" }));

  await show("abort", () => {
    const [first, second] = [new AbortController(), new AbortController()];
    const either = AbortSignal.any([first.signal, AbortSignal.any([second.signal])]);
    const log = [];
    const target = new EventTarget();
    target.addEventListener("a", () => log.push("heard"), { signal: either });
    either.onabort = (event) => log.push(["either", either.reason, event.isTrusted]);
    second.signal.addEventListener("abort", () => log.push(["second", either.aborted]));
    target.dispatchEvent(new Event("a"));
    second.abort("why");
    first.abort("late");
    target.dispatchEvent(new Event("a"));
    return log;
  });
  await show("default reason", () => AbortSignal.abort().throwIfAborted());
  await show("timeout", async () => {
    const signal = AbortSignal.timeout(0);
    await pause();
    return [signal.reason.name, signal.reason.code];
  });
  await show("no constructor", () => new AbortSignal());
  // This must not keep the program from ending.
  AbortSignal.timeout(1e9);

  await show("messages", () => new Promise((resolve) => {
    const [outer, inner] = [new MessageChannel(), new MessageChannel()];
    const buffer = new ArrayBuffer(4);
    outer.port1.postMessage({ buffer, map: new Map([[1, 2]]) }, [buffer, inner.port2]);
    inner.port1.onmessage = ({ data }) => {
      [outer.port1, inner.port1].forEach((port) => port.close());
      resolve([buffer.detached, data]);
    };
    outer.port2.onmessage = ({ data, ports }) => ports[0].postMessage([data.buffer.byteLength, data.map.get(1)]);
  }));
  await show("a function as a message", () => new MessageChannel().port1.postMessage(() => {}));

  await show("exception", () => {
    const error = new DOMException("text", "NotFoundError");
    return [error instanceof Error, Error.isError(error), `${error}`, error.code, DOMException.DATA_CLONE_ERR, Object.keys(error), typeof error.stack];
  });
  await show("clone an exception", () => {
    const copy = structuredClone(new DOMException("text", "AbortError"));
    return [copy instanceof DOMException, copy.name, copy.message, copy.code];
  });
  await show("clone a URL", () => structuredClone({ url: new URL("a:b") }));
  await show("clone a resizable buffer", () => {
    const buffer = new ArrayBuffer(4, { maxByteLength: 16 });
    const views = structuredClone([new Uint16Array(buffer), new Uint8Array(buffer, 1, 2), new DataView(buffer, 1)]);
    views[0].buffer.resize(10);
    return views.map((view) => view.byteLength);
  });
  await show("clone a view that is out of bounds", () => {
    const view = new Uint8Array(new ArrayBuffer(4, { maxByteLength: 4 }), 0, 4);
    view.buffer.resize(1);
    return structuredClone(view);
  });
  await show("clone a blob", () => structuredClone(new Blob(["a"], { type: "b/c" })).text());
  await show("platform", () => [typeof navigator.userAgent, performance instanceof EventTarget]);
})();
