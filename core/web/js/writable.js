// WritableStream, with its writer and controller: https://streams.spec.whatwg.org/#ws
function writablePart() {
  const { attach, brand, create } = part("recordsPart");
  const ownStream = brand("WritableStream");
  const ownWriter = brand("WritableStreamDefaultWriter");
  const ownController = brand("WritableStreamDefaultController");
  // In the queue, it stands for closing.
  const CLOSE = {};

  // The requests are from `deferred`. `sink` has `start`, and `write`, `close` and `abort`, which give promises.
  function setUp(object, sink, highWaterMark, sizeOf) {
    const stream = {
      kind: "WritableStream", subkind: "", object, state: "writable", error: undefined, writer: undefined, controller: undefined,
      writeRequests: newQueue(), writeInFlight: undefined, closeRequest: undefined, closeInFlight: undefined, pendingAbort: undefined,
      hasBackpressure: highWaterMark <= 0,
    };
    const controller = {
      kind: "WritableStreamDefaultController", subkind: "", object: undefined, stream, sink, highWaterMark, sizeOf,
      queue: newQueue(), isStarted: false, signal: part("abortPart").newSignal(),
    };
    stream.controller = controller;
    controller.object = create(WritableStreamDefaultController, controller);
    attach(object, stream);
    react(resolvedWith(sink.start(controller.object)), () => {
      controller.isStarted = true;
      advance(controller);
    }, (error) => {
      controller.isStarted = true;
      dealWithRejection(stream, error);
    });
    return stream;
  }

  const isClosing = (stream) => stream.closeRequest !== undefined || stream.closeInFlight !== undefined;
  const isBusy = (stream) => stream.writeInFlight !== undefined || stream.closeInFlight !== undefined;
  const hasEnded = (stream) => stream.state === "closed" || stream.state === "errored";
  const desiredSize = (controller) => controller.highWaterMark - controller.queue.totalSize;

  function clearAlgorithms(controller) {
    controller.sink = controller.sizeOf = undefined;
  }

  // Rejects the promise `writer[name]`, or replaces it with a rejected one if it has settled.
  function ensureRejected(writer, name, error) {
    if (promiseState(writer[name].promise) !== undefined) writer[name] = deferred();
    markHandled(writer[name].promise);
    writer[name].reject(error);
  }

  function abortStream(stream, reason) {
    if (!hasEnded(stream)) part("abortPart").abort(stream.controller.signal, reason);
    if (hasEnded(stream)) return resolvedWith(undefined);
    if (stream.pendingAbort !== undefined) return stream.pendingAbort.request.promise;
    const request = deferred();
    const wasErroring = stream.state === "erroring";
    stream.pendingAbort = { request, reason, wasErroring };
    if (!wasErroring) startErroring(stream, reason);
    return request.promise;
  }

  function closeStream(stream) {
    if (hasEnded(stream) || isClosing(stream)) return rejectedWith(new TypeError("the stream is closed"));
    const request = stream.closeRequest = deferred();
    if (stream.hasBackpressure && stream.state === "writable") stream.writer?.ready.resolve(undefined);
    enqueueItem(stream.controller.queue, CLOSE);
    advance(stream.controller);
    return request.promise;
  }

  function dealWithRejection(stream, error) {
    if (stream.state === "writable") startErroring(stream, error);
    else finishErroring(stream);
  }

  function startErroring(stream, error) {
    stream.state = "erroring";
    stream.error = error;
    if (stream.writer !== undefined) ensureRejected(stream.writer, "ready", error);
    if (!isBusy(stream) && stream.controller.isStarted) finishErroring(stream);
  }

  function finishErroring(stream) {
    const { controller, error, pendingAbort } = stream;
    const rejectClosing = () => {
      stream.closeRequest?.reject(error);
      stream.closeRequest = undefined;
      if (stream.writer !== undefined) ensureRejected(stream.writer, "closed", error);
    };
    stream.state = "errored";
    stream.pendingAbort = undefined;
    controller.queue = newQueue();
    drain(stream.writeRequests, (request) => request.reject(error));
    if (pendingAbort === undefined || pendingAbort.wasErroring) {
      pendingAbort?.request.reject(error);
      return rejectClosing();
    }
    const aborted = controller.sink.abort(pendingAbort.reason);
    clearAlgorithms(controller);
    react(aborted, () => (pendingAbort.request.resolve(undefined), rejectClosing()), (reason) => (pendingAbort.request.reject(reason), rejectClosing()));
  }

  function updateBackpressure(stream) {
    if (isClosing(stream) || stream.state !== "writable") return;
    const { writer } = stream;
    const hasBackpressure = desiredSize(stream.controller) <= 0;
    if (writer !== undefined && hasBackpressure !== stream.hasBackpressure) {
      if (hasBackpressure) writer.ready = deferred();
      else writer.ready.resolve(undefined);
    }
    stream.hasBackpressure = hasBackpressure;
  }

  function advance(controller) {
    const { stream, queue } = controller;
    if (!controller.isStarted || stream.writeInFlight !== undefined) return;
    if (stream.state === "erroring") finishErroring(stream);
    else if (queue.length > 0) (queue.first.value === CLOSE ? processClose : processWrite)(controller, stream);
  }

  function processClose(controller, stream) {
    const request = stream.closeInFlight = stream.closeRequest;
    stream.closeRequest = undefined;
    dequeue(controller.queue);
    const closed = controller.sink.close();
    clearAlgorithms(controller);
    react(closed, () => {
      request.resolve(undefined);
      stream.pendingAbort?.request.resolve(undefined);
      stream.closeInFlight = stream.pendingAbort = stream.error = undefined;
      stream.state = "closed";
      stream.writer?.closed.resolve(undefined);
    }, (error) => {
      request.reject(error);
      stream.pendingAbort?.request.reject(error);
      stream.closeInFlight = stream.pendingAbort = undefined;
      dealWithRejection(stream, error);
    });
  }

  function processWrite(controller, stream) {
    const request = stream.writeInFlight = dequeue(stream.writeRequests);
    react(controller.sink.write(controller.queue.first.value, controller.object), () => {
      request.resolve(undefined);
      stream.writeInFlight = undefined;
      dequeue(controller.queue);
      updateBackpressure(stream);
      advance(controller);
    }, (error) => {
      if (stream.state === "writable") clearAlgorithms(controller);
      request.reject(error);
      stream.writeInFlight = undefined;
      dealWithRejection(stream, error);
    });
  }

  function errorIfWritable(stream, error) {
    if (stream.state !== "writable") return;
    clearAlgorithms(stream.controller);
    startErroring(stream, error);
  }

  function acquireWriter(stream) {
    if (stream.writer !== undefined) throw new TypeError("the stream is locked");
    const writer = { kind: "WritableStreamDefaultWriter", subkind: "", stream, ready: deferred(), closed: deferred() };
    const { state } = stream;
    if (state === "erroring" || state === "errored") ensureRejected(writer, "ready", stream.error);
    else if (state === "closed" || isClosing(stream) || !stream.hasBackpressure) writer.ready.resolve(undefined);
    if (state === "errored") ensureRejected(writer, "closed", stream.error);
    else if (state === "closed") writer.closed.resolve(undefined);
    return stream.writer = writer;
  }

  function releaseWriter(writer) {
    if (writer.stream === undefined) return;
    const error = new TypeError("the writer was released");
    ensureRejected(writer, "ready", error);
    ensureRejected(writer, "closed", error);
    writer.stream = writer.stream.writer = undefined;
  }

  function write(writer, chunk) {
    const { stream } = writer;
    const { controller } = stream;
    let size = 1;
    try {
      if (controller.sizeOf !== undefined) size = controller.sizeOf(chunk);
    } catch (error) {
      errorIfWritable(stream, error);
    }
    if (stream !== writer.stream) return rejectedWith(new TypeError("the writer was released"));
    if (stream.state !== "errored" && (isClosing(stream) || stream.state === "closed")) return rejectedWith(new TypeError("the stream is closed"));
    if (stream.state !== "writable") return rejectedWith(stream.error);
    const request = deferred();
    enqueueItem(stream.writeRequests, request);
    try {
      enqueueItem(controller.queue, chunk, size);
    } catch (error) {
      errorIfWritable(stream, error);
      return request.promise;
    }
    updateBackpressure(stream);
    advance(controller);
    return request.promise;
  }

  const unlocked = (stream) => (stream.writer === undefined ? stream : illegal("the stream is locked"));
  const streamOf = (writer) => writer.stream ?? illegal("the writer was released");

  class WritableStream {
    constructor(underlyingSink = undefined, strategy = undefined) {
      if (underlyingSink !== undefined && !isObject(underlyingSink)) throw new TypeError("the sink must be an object");
      strategy = toStrategy(strategy);
      const given = toDictionary(underlyingSink, "the sink");
      const abort = toAlgorithm(optional(given.abort, requireCallable), underlyingSink);
      const close = toAlgorithm(optional(given.close, requireCallable), underlyingSink);
      const start = optional(given.start, requireCallable) ?? ignore;
      const { type } = given;
      const write = toAlgorithm(optional(given.write, requireCallable), underlyingSink);
      if (type !== undefined) throw new RangeError("a sink cannot have a type");
      const sink = { start: (controller) => $call(start, underlyingSink, controller), write, close, abort };
      setUp(this, sink, highWaterMarkOf(strategy, 1), strategy.sizeOf);
    }

    get locked() { return ownStream(this).writer !== undefined; }
    abort(reason = undefined) { return promiseOf(() => abortStream(unlocked(ownStream(this)), reason)); }
    close() { return promiseOf(() => closeStream(unlocked(ownStream(this)))); }
    getWriter() { return new WritableStreamDefaultWriter(this); }
  }

  class WritableStreamDefaultWriter {
    constructor(stream) { attach(this, acquireWriter(ownStream(stream))); }

    get closed() { return promiseOf(() => ownWriter(this).closed.promise); }
    get ready() { return promiseOf(() => ownWriter(this).ready.promise); }

    get desiredSize() {
      const { state, controller } = streamOf(ownWriter(this));
      return state === "writable" ? desiredSize(controller) : state === "closed" ? 0 : null;
    }

    abort(reason = undefined) { return promiseOf(() => abortStream(streamOf(ownWriter(this)), reason)); }
    close() { return promiseOf(() => closeStream(streamOf(ownWriter(this)))); }
    releaseLock() { releaseWriter(ownWriter(this)); }
    write(chunk = undefined) { return promiseOf(() => write(streamOf(ownWriter(this)).writer, chunk)); }
  }

  class WritableStreamDefaultController {
    constructor() { illegal(); }

    get signal() { return ownController(this).signal.object; }
    error(error = undefined) { errorIfWritable(ownController(this).stream, error); }
  }

  showAs(WritableStream, (object) => ({ locked: ownStream(object).writer !== undefined, state: ownStream(object).state }));
  return {
    ...interfaces({ WritableStream, WritableStreamDefaultController, WritableStreamDefaultWriter }),
    abortStream, acquireWriter, closeStream, errorIfWritable, isClosing, ownStream, releaseWriter, write,
    newWritable: (sink, highWaterMark, sizeOf) => setUp(Object.create(WritableStream.prototype), sink, highWaterMark, sizeOf),
  };
}
