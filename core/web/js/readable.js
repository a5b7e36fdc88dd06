// ReadableStream, with its default reader and controller: https://streams.spec.whatwg.org/#rs
//
// The functions here take records. A *request* has the three functions `chunk`, `close` and `error`. A controller of
// either sort has `onCancel`, `onRead` and `onRelease`, which the standard calls its steps.
function readablePart() {
  const { attach, brand, create } = part("recordsPart");
  const ownStream = brand("ReadableStream");
  const ownReader = brand("ReadableStreamDefaultReader");
  const ownController = brand("ReadableStreamDefaultController");
  const ownIterator = brand("ReadableStream AsyncIterator");

  function streamRecord(object) {
    const stream = { kind: "ReadableStream", subkind: "", object, state: "readable", reader: undefined, error: undefined, isDisturbed: false, controller: undefined };
    attach(object, stream);
    return stream;
  }

  const blankStream = () => streamRecord(Object.create(ReadableStream.prototype));

  function cancelStream(stream, reason) {
    stream.isDisturbed = true;
    if (stream.state === "closed") return resolvedWith(undefined);
    if (stream.state === "errored") return rejectedWith(stream.error);
    closeStream(stream);
    if (stream.reader?.isByob) drain(stream.reader.requests, (request) => request.close(undefined));
    return react(stream.controller.onCancel(stream.controller, reason), ignore);
  }

  function closeStream(stream) {
    const { reader } = stream;
    stream.state = "closed";
    if (reader === undefined) return;
    reader.closed.resolve(undefined);
    if (!reader.isByob) drain(takeRequests(reader), (request) => request.close());
  }

  function errorStream(stream, error) {
    const { reader } = stream;
    stream.state = "errored";
    stream.error = error;
    if (reader === undefined) return;
    markHandled(reader.closed.promise);
    reader.closed.reject(error);
    drain(takeRequests(reader), (request) => request.error(error));
  }

  function takeRequests(reader) {
    const { requests } = reader;
    reader.requests = newQueue();
    return requests;
  }

  function acquireReader(stream, kind = "ReadableStreamDefaultReader") {
    if (stream.reader !== undefined) throw new TypeError("the stream is locked");
    const closed = deferred();
    if (stream.state === "closed") closed.resolve(undefined);
    if (stream.state === "errored") closed.reject((markHandled(closed.promise), stream.error));
    return stream.reader = { kind, subkind: "", isByob: kind === "ReadableStreamBYOBReader", stream, closed, requests: newQueue() };
  }

  function releaseReader(reader) {
    const { stream } = reader;
    if (stream === undefined) return;
    const error = new TypeError("the reader was released");
    if (stream.state !== "readable") reader.closed = deferred();
    markHandled(reader.closed.promise);
    reader.closed.reject(error);
    stream.controller.onRelease(stream.controller);
    stream.reader = reader.stream = undefined;
    drain(takeRequests(reader), (request) => request.error(error));
  }

  function read(reader, request) {
    const { stream } = reader;
    stream.isDisturbed = true;
    if (stream.state === "closed") request.close();
    else if (stream.state === "errored") request.error(stream.error);
    else stream.controller.onRead(stream.controller, request);
  }

  // A request whose outcome is the `promise` of a read's result.
  function promisedRequest() {
    const { promise, resolve, reject } = deferred();
    return { promise, chunk: (value) => resolve({ value, done: false }), close: (value) => resolve({ value, done: true }), error: reject };
  }

  const streamOf = (reader) => reader.stream ?? illegal("the reader was released");

  // What the two sorts of controller share. `steps` has `onCancel`, `onRead`, `onRelease` and `onError`.

  function controllerRecord(kind, stream, steps, source, highWaterMark) {
    return stream.controller = {
      kind, subkind: "", object: undefined, stream, queue: newQueue(), highWaterMark, sizeOf: countOne,
      isStarted: false, isCloseRequested: false, isPulling: false, shouldPullAgain: false, pull: source.pull, cancel: source.cancel,
      onCancel: steps.onCancel, onRead: steps.onRead, onRelease: steps.onRelease, onError: steps.onError, bytes: undefined,
    };
  }

  function startController(controller, start) {
    react(resolvedWith(start(controller.object)), () => {
      controller.isStarted = true;
      pullIfNeeded(controller);
    }, (error) => errorController(controller, error));
  }

  const canCloseOrEnqueue = (controller) => !controller.isCloseRequested && controller.stream.state === "readable";

  function desiredSize(controller) {
    const { state } = controller.stream;
    return state === "errored" ? null : state === "closed" ? 0 : controller.highWaterMark - controller.queue.totalSize;
  }

  function shouldPull(controller) {
    if (!canCloseOrEnqueue(controller) || !controller.isStarted) return false;
    return controller.stream.reader?.requests.length > 0 || desiredSize(controller) > 0;
  }

  function pullIfNeeded(controller) {
    if (!shouldPull(controller)) return;
    controller.shouldPullAgain = controller.isPulling;
    if (controller.isPulling) return;
    controller.isPulling = true;
    react(controller.pull(controller.object), () => {
      controller.isPulling = false;
      if (controller.shouldPullAgain) {
        controller.shouldPullAgain = false;
        pullIfNeeded(controller);
      }
    }, (error) => errorController(controller, error));
  }

  function clearAlgorithms(controller) {
    controller.pull = controller.cancel = controller.sizeOf = undefined;
  }

  function finish(controller) {
    clearAlgorithms(controller);
    closeStream(controller.stream);
  }

  function errorController(controller, error) {
    if (controller.stream.state !== "readable") return;
    controller.onError(controller);
    controller.queue = newQueue();
    clearAlgorithms(controller);
    errorStream(controller.stream, error);
  }

  function cancelController(controller, reason) {
    controller.queue = newQueue();
    const result = controller.cancel(reason);
    clearAlgorithms(controller);
    return result;
  }

  // The default controller.

  const DEFAULT_STEPS = {
    onCancel: cancelController,
    onRelease: ignore,
    onError: ignore,
    onRead(controller, request) {
      if (controller.queue.length === 0) {
        enqueueItem(controller.stream.reader.requests, request);
        return pullIfNeeded(controller);
      }
      const chunk = dequeue(controller.queue);
      if (controller.isCloseRequested && controller.queue.length === 0) finish(controller);
      else pullIfNeeded(controller);
      request.chunk(chunk);
    },
  };

  function setUpDefault(stream, source, highWaterMark, sizeOf) {
    const controller = controllerRecord("ReadableStreamDefaultController", stream, DEFAULT_STEPS, source, highWaterMark);
    controller.sizeOf = sizeOf;
    controller.object = create(ReadableStreamDefaultController, controller);
    startController(controller, source.start);
    return stream;
  }

  // `source` has `start`, and `pull` and `cancel`, which give promises.
  const newReadable = (source, highWaterMark = 1, sizeOf = countOne) => setUpDefault(blankStream(), source, highWaterMark, sizeOf);

  function closeController(controller) {
    if (!canCloseOrEnqueue(controller)) return;
    controller.isCloseRequested = true;
    if (controller.queue.length === 0) finish(controller);
  }

  function enqueueChunk(controller, chunk) {
    if (!canCloseOrEnqueue(controller)) return;
    const { reader } = controller.stream;
    if (reader?.requests.length > 0) {
      dequeue(reader.requests).chunk(chunk);
    } else {
      try {
        const size = controller.sizeOf(chunk);
        enqueueItem(controller.queue, chunk, size);
      } catch (error) {
        errorController(controller, error);
        throw error;
      }
    }
    pullIfNeeded(controller);
  }

  const requireOpen = (controller) => (canCloseOrEnqueue(controller) ? controller : illegal("the stream is closed"));

  class ReadableStreamDefaultController {
    constructor() { illegal(); }

    get desiredSize() { return desiredSize(ownController(this)); }
    close() { closeController(requireOpen(ownController(this))); }
    enqueue(chunk = undefined) { enqueueChunk(requireOpen(ownController(this)), chunk); }
    error(error = undefined) { errorController(ownController(this), error); }
  }

  class ReadableStreamDefaultReader {
    constructor(stream) { attach(this, acquireReader(ownStream(stream))); }

    get closed() { return promiseOf(() => ownReader(this).closed.promise); }
    cancel(reason = undefined) { return promiseOf(() => cancelStream(streamOf(ownReader(this)), reason)); }
    releaseLock() { releaseReader(ownReader(this)); }

    read() {
      const request = promisedRequest();
      try {
        streamOf(ownReader(this));
      } catch (error) {
        return rejectedWith(error);
      }
      read(ownReader(this), request);
      return request.promise;
    }
  }

  // Iteration. Each call waits for the one before it.

  function nextOf(iterator) {
    if (iterator.isFinished) return resolvedWith({ value: undefined, done: true });
    const { promise, resolve, reject } = deferred();
    const end = () => {
      iterator.isFinished = true;
      releaseReader(iterator.reader);
    };
    // The chunk is boxed, so that one which is a promise is not waited for.
    read(iterator.reader, {
      chunk: (value) => resolve({ __proto__: null, value, done: false }),
      close: () => (end(), resolve({ __proto__: null, value: undefined, done: true })),
      error: (error) => (end(), reject(error)),
    });
    return react(promise, ({ value, done }) => ({ value, done }));
  }

  function returnOf(iterator, value) {
    if (iterator.isFinished) return resolvedWith(undefined);
    iterator.isFinished = true;
    const { reader } = iterator;
    const result = iterator.preventCancel ? resolvedWith(undefined) : cancelStream(reader.stream, value);
    releaseReader(reader);
    return result;
  }

  function inTurn(iterator, step) {
    const turn = iterator.ongoing === undefined ? step() : chain(iterator.ongoing, step, step);
    const forget = () => { if (iterator.ongoing === turn) iterator.ongoing = undefined; };
    react(turn, forget, forget);
    return iterator.ongoing = turn;
  }

  const iteratorPrototype = {
    __proto__: AsyncIteratorPrototype,
    next() {
      return promiseOf(() => {
        const iterator = ownIterator(this);
        return react(inTurn(iterator, () => nextOf(iterator)));
      });
    },
    return(value) {
      return promiseOf(() => {
        const iterator = ownIterator(this);
        return react(inTurn(iterator, () => returnOf(iterator, value)), () => ({ value, done: true }));
      });
    },
  };
  Object.defineProperty(iteratorPrototype, Symbol.toStringTag, { __proto__: null, value: "ReadableStream AsyncIterator", configurable: true });

  function fromIterable(iterable) {
    const asyncMethod = iterable[Symbol.asyncIterator] ?? undefined;
    const iterator = $call(requireCallable(asyncMethod ?? iterable[Symbol.iterator]), iterable);
    if (!isObject(iterator)) throw new TypeError("an iterator must be an object");
    const { next } = iterator;
    const checked = (result) => (isObject(result) ? result : illegal("an iterator's result must be an object"));
    const stream = newReadable({
      start: ignore,
      async pull() {
        const called = $call(next, iterator);
        const result = checked(asyncMethod === undefined ? called : await called);
        if (result.done) closeController(stream.controller);
        else enqueueChunk(stream.controller, asyncMethod === undefined ? await result.value : result.value);
      },
      async cancel(reason) {
        const method = iterator.return ?? undefined;
        if (method !== undefined) checked(await $call(method, iterator, reason));
      },
    }, 0);
    return stream;
  }

  class ReadableStream {
    constructor(underlyingSource = undefined, strategy = undefined) {
      if (underlyingSource !== undefined && !isObject(underlyingSource)) throw new TypeError("the source must be an object");
      strategy = toStrategy(strategy);
      const given = toDictionary(underlyingSource, "the source");
      const chunkSize = optional(given.autoAllocateChunkSize, (size) => toInteger(size, Number.MAX_SAFE_INTEGER, "autoAllocateChunkSize"));
      const cancel = toAlgorithm(optional(given.cancel, requireCallable), underlyingSource);
      const pull = toAlgorithm(optional(given.pull, requireCallable), underlyingSource);
      const start = optional(given.start, requireCallable) ?? ignore;
      const type = optional(given.type, (type) => toChoice(type, "bytes", "type of stream"));
      const source = { start: (controller) => $call(start, underlyingSource, controller), pull, cancel };
      if (type === undefined) {
        setUpDefault(streamRecord(this), source, highWaterMarkOf(strategy, 1), strategy.sizeOf);
        return;
      }
      if (strategy.hasSize) throw new RangeError("the strategy of a byte stream cannot have a size");
      const highWaterMark = highWaterMarkOf(strategy, 0);
      if (chunkSize === 0) throw new TypeError("autoAllocateChunkSize cannot be zero");
      part("byteStreamsPart").setUpBytes(streamRecord(this), source, highWaterMark, chunkSize);
    }

    static from(iterable) { return fromIterable(iterable).object; }

    get locked() { return ownStream(this).reader !== undefined; }

    cancel(reason = undefined) {
      return promiseOf(() => (ownStream(this).reader === undefined ? cancelStream(ownStream(this), reason) : illegal("the stream is locked")));
    }

    getReader(options = undefined) {
      ownStream(this);
      const mode = optional(toDictionary(options, "the options").mode, (mode) => toChoice(mode, "byob", "mode"));
      return mode === undefined ? new ReadableStreamDefaultReader(this) : new (part("byteStreamsPart").ReadableStreamBYOBReader)(this);
    }

    pipeThrough(transform, options = undefined) {
      const source = ownStream(this);
      const { readable } = toDictionary(transform, "the transform");
      ownStream(readable);
      markHandled(part("pipingPart").pipeTo(source, transform.writable, options));
      return readable;
    }

    pipeTo(destination, options = undefined) { return promiseOf(() => part("pipingPart").pipeTo(ownStream(this), destination, options)); }
    tee() { return part("pipingPart").tee(ownStream(this), false).$map((branch) => branch.object); }

    values(options = undefined) {
      const stream = ownStream(this);
      const preventCancel = !!toDictionary(options, "the options").preventCancel;
      const reader = acquireReader(stream);
      return create({ prototype: iteratorPrototype }, { kind: "ReadableStream AsyncIterator", subkind: "", reader, preventCancel, isFinished: false, ongoing: undefined });
    }
  }

  defineHidden(ReadableStream.prototype, Symbol.asyncIterator, ReadableStream.prototype.values);
  showAs(ReadableStream, (object) => {
    const { reader, state, controller } = ownStream(object);
    return { locked: reader !== undefined, state, supportsBYOB: controller.bytes !== undefined };
  });
  return {
    ...interfaces({ ReadableStream, ReadableStreamDefaultController, ReadableStreamDefaultReader }),
    acquireReader, blankStream, canCloseOrEnqueue, cancelController, cancelStream, closeController, controllerRecord, desiredSize,
    enqueueChunk, errorController, finish, fromIterable, newReadable, ownStream, promisedRequest, pullIfNeeded, read, releaseReader,
    requireOpen, shouldPull, startController, streamOf,
  };
}
