// Readable byte streams: https://streams.spec.whatwg.org/#rbs-controller-class
//
// A controller's queue has Uint8Arrays. Its `bytes` has the `fills`, which the standard calls pull-into descriptors:
// buffers that readers have brought, and that wait to be filled.
function byteStreamsPart() {
  const { attach, brand, create } = part("recordsPart");
  const {
    acquireReader, blankStream, canCloseOrEnqueue, cancelController, cancelStream, controllerRecord, desiredSize, errorController,
    finish, ownStream, promisedRequest, pullIfNeeded, releaseReader, requireOpen, startController, streamOf,
  } = part("readablePart");
  const ownController = brand("ReadableByteStreamController");
  const ownReader = brand("ReadableStreamBYOBReader");
  const ownRequest = brand("ReadableStreamBYOBRequest");
  const firstFill = (controller) => controller.bytes.fills.first?.value;
  const transfer = (buffer) => buffer.$transferToFixedLength();

  function toView(view) {
    const layout = layoutOf(view) ?? illegal("a view of a buffer is required");
    return classOf(layout.buffer) === "ArrayBuffer" ? layout : illegal("the buffer cannot be shared");
  }

  // `reader` is "default", "byob", or "none" once that has been released.
  function newFill(buffer, offset, length, minimum, elementSize, View, reader) {
    return { buffer, bufferLength: buffer.$bufferLength(), offset, length, filled: 0, minimum, elementSize, View, reader };
  }

  function invalidateRequest({ bytes }) {
    if (bytes.request === undefined) return;
    bytes.request.controller = undefined;
    bytes.request.view = null;
    bytes.request = undefined;
  }

  function clearFills(controller) {
    invalidateRequest(controller);
    controller.bytes.fills = newQueue();
  }

  function queueBytes(controller, bytes) {
    enqueueItem(controller.queue, bytes, bytes.$length());
  }

  // Keeps what a released reader's buffer had received.
  function queueAbandoned(controller, fill) {
    if (fill.filled > 0) queueBytes(controller, copyBytes(fill.buffer, fill.offset, fill.offset + fill.filled));
    dequeue(controller.bytes.fills);
  }

  function handleDrain(controller) {
    if (controller.queue.totalSize === 0 && controller.isCloseRequested) finish(controller);
    else pullIfNeeded(controller);
  }

  function answerFromQueue(controller, request) {
    const chunk = dequeue(controller.queue);
    handleDrain(controller);
    request.chunk(chunk);
  }

  // Says whether the buffer then has enough to be given back.
  function fillFromQueue({ queue }, fill) {
    const most = fill.filled + Math.min(queue.totalSize, fill.length - fill.filled);
    const aligned = most - (most % fill.elementSize);
    const isReady = aligned >= fill.minimum;
    const goal = isReady ? aligned : most;
    while (fill.filled < goal) {
      const head = queue.first;
      const count = Math.min(goal - fill.filled, head.size);
      new Uint8Array(fill.buffer).$setBytes(viewOf(head.value, 0, count), fill.offset + fill.filled);
      fill.filled += count;
      if (count === head.size) {
        dequeue(queue);
      } else {
        head.value = viewOf(head.value, count);
        head.size -= count;
        queue.totalSize -= count;
      }
    }
    return isReady;
  }

  const viewOfFill = (fill) => new fill.View(transfer(fill.buffer), fill.offset, fill.filled / fill.elementSize);

  function commit(stream, fill) {
    const view = viewOfFill(fill);
    const request = dequeue(stream.reader.requests);
    if (stream.state === "closed") request.close(view);
    else request.chunk(view);
  }

  // Gives the fills that are ready. They are committed only afterwards, since that can run a script.
  function fillAllFromQueue(controller) {
    const { fills } = controller.bytes;
    const ready = [];
    while (fills.length > 0 && controller.queue.totalSize > 0) {
      if (fillFromQueue(controller, fills.first.value)) ready.$push(dequeue(fills));
    }
    return ready;
  }

  const commitAll = (controller, fills) => fills.$forEach((fill) => commit(controller.stream, fill));

  const STEPS = {
    onError: clearFills,
    onCancel(controller, reason) {
      clearFills(controller);
      return cancelController(controller, reason);
    },
    onRelease(controller) {
      const fill = firstFill(controller);
      if (fill === undefined) return;
      fill.reader = "none";
      controller.bytes.fills = newQueue();
      enqueueItem(controller.bytes.fills, fill);
    },
    onRead(controller, request) {
      if (controller.queue.totalSize > 0) return answerFromQueue(controller, request);
      const { chunkSize, fills } = controller.bytes;
      if (chunkSize !== undefined) {
        try {
          enqueueItem(fills, newFill(new ArrayBuffer(chunkSize), 0, chunkSize, 1, 1, Uint8Array, "default"));
        } catch (error) {
          return request.error(error);
        }
      }
      enqueueItem(controller.stream.reader.requests, request);
      pullIfNeeded(controller);
    },
  };

  function setUpBytes(stream, source, highWaterMark, chunkSize) {
    const controller = controllerRecord("ReadableByteStreamController", stream, STEPS, source, highWaterMark);
    controller.bytes = { fills: newQueue(), request: undefined, chunkSize };
    controller.object = create(ReadableByteStreamController, controller);
    startController(controller, source.start);
    return stream;
  }

  function closeBytes(controller) {
    if (!canCloseOrEnqueue(controller)) return;
    if (controller.queue.totalSize > 0) {
      controller.isCloseRequested = true;
      return;
    }
    const fill = firstFill(controller);
    if (fill !== undefined && fill.filled % fill.elementSize !== 0) {
      const error = new TypeError("the stream ends inside an element");
      errorController(controller, error);
      throw error;
    }
    finish(controller);
  }

  function enqueueBytes(controller, chunk) {
    if (!canCloseOrEnqueue(controller)) return;
    const { buffer, offset, length } = layoutOf(chunk);
    const bytes = new Uint8Array(transfer(buffer), offset, length);
    const { reader } = controller.stream;
    const fill = firstFill(controller);
    if (fill !== undefined) {
      fill.buffer = transfer(fill.buffer);
      invalidateRequest(controller);
      if (fill.reader === "none") queueAbandoned(controller, fill);
    }
    if (reader === undefined || reader.isByob) {
      queueBytes(controller, bytes);
      if (reader !== undefined) commitAll(controller, fillAllFromQueue(controller));
    } else {
      while (reader.requests.length > 0 && controller.queue.totalSize > 0) answerFromQueue(controller, dequeue(reader.requests));
      if (reader.requests.length === 0) {
        queueBytes(controller, bytes);
      } else {
        if (controller.bytes.fills.length > 0) dequeue(controller.bytes.fills);
        dequeue(reader.requests).chunk(bytes);
      }
    }
    pullIfNeeded(controller);
  }

  function readInto(reader, view, minimum, request) {
    const { stream } = reader;
    const { controller } = stream;
    stream.isDisturbed = true;
    if (stream.state === "errored") return request.error(stream.error);
    const { buffer, offset, length, elementSize, View } = layoutOf(view);
    const fill = newFill(transfer(buffer), offset, length, minimum * elementSize, elementSize, View, "byob");
    const isFirst = controller.bytes.fills.length === 0;
    if (isFirst && stream.state === "closed") return request.close(new View(fill.buffer, offset, 0));
    if (isFirst && controller.queue.totalSize > 0) {
      if (fillFromQueue(controller, fill)) {
        const filled = viewOfFill(fill);
        handleDrain(controller);
        return request.chunk(filled);
      }
      if (controller.isCloseRequested) {
        const error = new TypeError("the stream ends before the view can be filled");
        errorController(controller, error);
        return request.error(error);
      }
    }
    enqueueItem(controller.bytes.fills, fill);
    enqueueItem(reader.requests, request);
    if (isFirst) pullIfNeeded(controller);
  }

  function respondWhenClosed(controller, fill) {
    const { fills } = controller.bytes;
    const { reader } = controller.stream;
    if (fill.reader === "none") dequeue(fills);
    const ready = [];
    while (reader?.isByob && ready.length < reader.requests.length) ready.$push(dequeue(fills));
    commitAll(controller, ready);
  }

  function respondWhenReadable(controller, fill, count) {
    fill.filled += count;
    if (fill.reader === "none") {
      queueAbandoned(controller, fill);
      return commitAll(controller, fillAllFromQueue(controller));
    }
    if (fill.filled < fill.minimum) return;
    dequeue(controller.bytes.fills);
    const end = fill.offset + fill.filled;
    const excess = fill.filled % fill.elementSize;
    if (excess > 0) queueBytes(controller, copyBytes(fill.buffer, end - excess, end));
    fill.filled -= excess;
    commitAll(controller, [fill].$concat(fillAllFromQueue(controller)));
  }

  // With a `layout`, the source has replaced the view.
  function respond(controller, count, layout = undefined) {
    const fill = firstFill(controller);
    const isClosed = controller.stream.state === "closed";
    if (isClosed !== (count === 0)) throw new TypeError("zero bytes are written when the stream is closed, and only then");
    if (layout !== undefined && (fill.offset + fill.filled !== layout.offset || fill.bufferLength !== layout.buffer.$bufferLength())) {
      throw new RangeError("the view is not where the request's was");
    }
    if (fill.filled + count > fill.length) throw new RangeError("more bytes were written than fit");
    fill.buffer = transfer(layout?.buffer ?? fill.buffer);
    invalidateRequest(controller);
    if (isClosed) respondWhenClosed(controller, fill);
    else respondWhenReadable(controller, fill, count);
    pullIfNeeded(controller);
  }

  function requestOf(controller) {
    const fill = firstFill(controller);
    if (controller.bytes.request === undefined && fill !== undefined) {
      const view = new Uint8Array(fill.buffer, fill.offset + fill.filled, fill.length - fill.filled);
      const request = { kind: "ReadableStreamBYOBRequest", subkind: "", object: undefined, controller, view };
      request.object = create(ReadableStreamBYOBRequest, request);
      controller.bytes.request = request;
    }
    return controller.bytes.request;
  }

  // Closes a stream whose source is the platform's, and ends any read that has brought a buffer.
  function endBytes(controller) {
    closeBytes(controller);
    if (controller.stream.state === "closed" && controller.bytes.fills.length > 0) respond(controller, 0);
  }

  const requireAttached = (buffer) => { if (buffer.$detached()) throw new TypeError("the buffer is detached"); };
  const controllerOf = (request) => request.controller ?? illegal("the request has been answered");

  class ReadableStreamBYOBRequest {
    constructor() { illegal(); }

    get view() { return ownRequest(this).view; }

    respond(bytesWritten) {
      const request = ownRequest(this);
      const count = toInteger(bytesWritten, Number.MAX_SAFE_INTEGER, "the number of bytes");
      const controller = controllerOf(request);
      requireAttached(request.view.$buffer());
      respond(controller, count);
    }

    respondWithNewView(view) {
      const request = ownRequest(this);
      const layout = toView(view);
      const controller = controllerOf(request);
      requireAttached(layout.buffer);
      respond(controller, layout.length, layout);
    }
  }

  class ReadableByteStreamController {
    constructor() { illegal(); }

    get byobRequest() { return requestOf(ownController(this))?.object ?? null; }
    get desiredSize() { return desiredSize(ownController(this)); }
    close() { closeBytes(requireOpen(ownController(this))); }
    error(error = undefined) { errorController(ownController(this), error); }

    enqueue(chunk) {
      const controller = ownController(this);
      if (toView(chunk).length === 0) throw new TypeError("a chunk cannot be empty");
      enqueueBytes(requireOpen(controller), chunk);
    }
  }

  class ReadableStreamBYOBReader {
    constructor(stream) {
      if (ownStream(stream).controller.bytes === undefined) throw new TypeError("the stream is not a byte stream");
      attach(this, acquireReader(ownStream(stream), "ReadableStreamBYOBReader"));
    }

    get closed() { return promiseOf(() => ownReader(this).closed.promise); }
    cancel(reason = undefined) { return promiseOf(() => cancelStream(streamOf(ownReader(this)), reason)); }
    releaseLock() { releaseReader(ownReader(this)); }

    read(view, options = undefined) {
      return promiseOf(() => {
        const reader = ownReader(this);
        toView(view);
        const { min = 1 } = toDictionary(options, "the options");
        const minimum = toInteger(min, Number.MAX_SAFE_INTEGER, "min");
        const { length, elementSize } = layoutOf(view);
        if (length === 0 || minimum === 0) throw new TypeError("a read must be of at least one element");
        if (minimum > length / elementSize) throw new RangeError("min is more than the view holds");
        streamOf(reader);
        const request = promisedRequest();
        readInto(reader, view, minimum, request);
        return request.promise;
      });
    }
  }

  return {
    ...interfaces({ ReadableByteStreamController, ReadableStreamBYOBReader, ReadableStreamBYOBRequest }),
    closeBytes, endBytes, enqueueBytes, readInto, requestOf, respond, setUpBytes,
    newByteStream: (source) => setUpBytes(blankStream(), source, 0, undefined),
  };
}

// A byte stream with a copy of `bytes`, in chunks that are made as they are read.
function streamOfBytes(bytes) {
  const CHUNK_SIZE = 1 << 16;
  const { endBytes, enqueueBytes, newByteStream } = part("byteStreamsPart");
  let at = 0;
  const stream = newByteStream({
    start: ignore,
    cancel: () => resolvedWith(undefined),
    pull: () => promiseOf(() => {
      if (at < bytes.$length()) enqueueBytes(stream.controller, copyBytes(bytes, at, at += CHUNK_SIZE));
      if (at >= bytes.$length()) endBytes(stream.controller);
    }),
  });
  return stream;
}
