// TransformStream: https://streams.spec.whatwg.org/#ts
function transformPart() {
  const { attach, brand, create } = part("recordsPart");
  const { canCloseOrEnqueue, closeController, desiredSize, enqueueChunk, errorController, newReadable, shouldPull } = part("readablePart");
  const { errorIfWritable, newWritable } = part("writablePart");
  const ownStream = brand("TransformStream");
  const ownController = brand("TransformStreamDefaultController");

  function setBackpressure(stream, hasBackpressure) {
    stream.change.resolve(undefined);
    stream.change = deferred();
    stream.hasBackpressure = hasBackpressure;
  }

  function errorWritable(stream, error) {
    errorIfWritable(stream.writable, error);
    if (stream.hasBackpressure) setBackpressure(stream, false);
  }

  function errorBoth(stream, error) {
    errorController(stream.readable.controller, error);
    stream.transformer = undefined;
    errorWritable(stream, error);
  }

  function give(stream, chunk) {
    const { controller } = stream.readable;
    if (!canCloseOrEnqueue(controller)) throw new TypeError("the readable side is closed");
    try {
      enqueueChunk(controller, chunk);
    } catch (error) {
      stream.transformer = undefined;
      errorWritable(stream, error);
      throw stream.readable.error;
    }
    if (!shouldPull(controller) && !stream.hasBackpressure) setBackpressure(stream, true);
  }

  function transformChunk(stream, chunk) {
    // The readable side is being cancelled, which will end the writable one.
    if (stream.transformer === undefined) return react(stream.finished.promise, () => { throw stream.writable.error; });
    return react(stream.transformer.transform(chunk, stream.controller), undefined, (error) => {
      errorBoth(stream, error);
      throw error;
    });
  }

  // The first side to end calls the transformer, and then ends the `other` by `onSuccess` or `onFailure`.
  function finishOnce(stream, call, other, onSuccess, onFailure) {
    if (stream.finished !== undefined) return stream.finished.promise;
    const { promise, resolve, reject } = stream.finished = deferred();
    const called = stream.transformer === undefined ? resolvedWith(undefined) : call(stream.transformer);
    stream.transformer = undefined;
    react(called, () => {
      if (other.state === "errored") return reject(other.error);
      onSuccess();
      resolve(undefined);
    }, (error) => {
      onFailure(error);
      reject(error);
    });
    return promise;
  }

  // `transformer` has `transform`, `flush` and `cancel`, which give promises. Both sides wait for `started`.
  function setUp(transformer, started, writableMark, writableSizeOf, readableMark, readableSizeOf) {
    const stream = {
      kind: "TransformStream", subkind: "", readable: undefined, writable: undefined, controller: undefined,
      transformer, hasBackpressure: true, change: deferred(), finished: undefined,
    };
    const errorReadable = (error) => errorController(stream.readable.controller, error);
    const errorOther = (error) => errorWritable(stream, error);
    stream.controller = create(TransformStreamDefaultController, { kind: "TransformStreamDefaultController", subkind: "", stream });
    stream.writable = newWritable({
      start: () => started,
      write(chunk) {
        if (!stream.hasBackpressure) return transformChunk(stream, chunk);
        return chain(stream.change.promise, () => {
          if (stream.writable.state === "erroring") throw stream.writable.error;
          return transformChunk(stream, chunk);
        });
      },
      close: () => finishOnce(stream, ({ flush }) => flush(stream.controller), stream.readable, () => closeController(stream.readable.controller), errorReadable),
      abort: (reason) => finishOnce(stream, ({ cancel }) => cancel(reason), stream.readable, () => errorReadable(reason), errorReadable),
    }, writableMark, writableSizeOf);
    stream.readable = newReadable({
      start: () => started,
      pull() {
        setBackpressure(stream, false);
        return stream.change.promise;
      },
      cancel: (reason) => finishOnce(stream, ({ cancel }) => cancel(reason), stream.writable, () => errorOther(reason), errorOther),
    }, readableMark, readableSizeOf);
    return stream;
  }

  // A stream of the platform's. `transform(chunk, give)` and `flush(give)` may throw, or give a promise.
  function newTransform(transform, flush) {
    const output = (chunk) => give(stream, chunk);
    const stream = setUp({
      transform: (chunk) => promiseOf(() => transform(chunk, output)),
      flush: () => promiseOf(() => flush(output)),
      cancel: () => resolvedWith(undefined),
    }, undefined, 1, countOne, 0, countOne);
    return stream;
  }

  class TransformStream {
    constructor(transformer = undefined, writableStrategy = undefined, readableStrategy = undefined) {
      if (transformer !== undefined && !isObject(transformer)) throw new TypeError("the transformer must be an object");
      writableStrategy = toStrategy(writableStrategy);
      readableStrategy = toStrategy(readableStrategy);
      const given = toDictionary(transformer, "the transformer");
      const cancel = toAlgorithm(optional(given.cancel, requireCallable), transformer);
      const flush = toAlgorithm(optional(given.flush, requireCallable), transformer);
      const { readableType } = given;
      const start = optional(given.start, requireCallable) ?? ignore;
      const transform = toAlgorithm(optional(given.transform, requireCallable) ?? ((chunk) => give(stream, chunk)), transformer);
      if (given.writableType !== undefined || readableType !== undefined) throw new RangeError("a transformer cannot have a type");
      const readableMark = highWaterMarkOf(readableStrategy, 0);
      const writableMark = highWaterMarkOf(writableStrategy, 1);
      const started = deferred();
      const stream = setUp({ transform, flush, cancel }, started.promise, writableMark, writableStrategy.sizeOf, readableMark, readableStrategy.sizeOf);
      attach(this, stream);
      settle(started, $call(start, transformer, stream.controller));
    }

    get readable() { return ownStream(this).readable.object; }
    get writable() { return ownStream(this).writable.object; }
  }

  class TransformStreamDefaultController {
    constructor() { illegal(); }

    get desiredSize() { return desiredSize(ownController(this).stream.readable.controller); }
    enqueue(chunk = undefined) { give(ownController(this).stream, chunk); }
    error(reason = undefined) { errorBoth(ownController(this).stream, reason); }

    terminate() {
      const { stream } = ownController(this);
      closeController(stream.readable.controller);
      stream.transformer = undefined;
      errorWritable(stream, new TypeError("the stream was terminated"));
    }
  }

  showGetters(TransformStream, "readable writable");
  return { ...interfaces({ TransformStream, TransformStreamDefaultController }), newTransform };
}
