// Piping a readable stream into a writable one, and teeing it in two.
function pipingPart() {
  const { acquireReader, cancelStream, closeController, enqueueChunk, errorController, newReadable, read, releaseReader } = part("readablePart");

  // https://streams.spec.whatwg.org/#readable-stream-pipe-to
  function pipeTo(source, destinationObject, options) {
    const { abortStream, acquireWriter, closeStream, isClosing, ownStream, releaseWriter, write } = part("writablePart");
    const destination = ownStream(destinationObject);
    const { preventAbort, preventCancel, preventClose, signal: signalObject } = toDictionary(options, "the options");
    const signal = optional(signalObject, part("abortPart").signalOf);
    if (source.reader !== undefined || destination.writer !== undefined) throw new TypeError("a stream is locked");
    const reader = acquireReader(source);
    const writer = acquireWriter(destination);
    const outcome = deferred();
    let isShuttingDown = false;
    let lastWrite = resolvedWith(undefined);
    let forgetSignal = ignore;
    source.isDisturbed = true;

    function finalize(isError, error) {
      releaseWriter(writer);
      releaseReader(reader);
      forgetSignal();
      if (isError) outcome.reject(error);
      else outcome.resolve(undefined);
    }

    function afterWrites(step) {
      const awaited = lastWrite;
      react(awaited, () => void (awaited === lastWrite ? step() : afterWrites(step)));
    }

    // `action`, if there is one, gives a promise.
    function shutDown(action, isError, error) {
      if (isShuttingDown) return;
      isShuttingDown = true;
      const end = () => {
        if (action === undefined) finalize(isError, error);
        else react(action(), () => finalize(isError, error), (failure) => finalize(true, failure));
      };
      if (destination.state === "writable" && !isClosing(destination)) afterWrites(end);
      else end();
    }

    function onAbort() {
      const { reason } = signal;
      shutDown(() => {
        const aborted = !preventAbort && destination.state === "writable" ? abortStream(destination, reason) : resolvedWith(undefined);
        const cancelled = !preventCancel && source.state === "readable" ? cancelStream(source, reason) : resolvedWith(undefined);
        markHandled(cancelled);
        return chain(aborted, () => cancelled);
      }, true, reason);
    }

    function step() {
      if (isShuttingDown) return;
      react(writer.ready.promise, () => {
        if (isShuttingDown) return;
        read(reader, {
          // The write waits for a job, so that a source's `enqueue` never runs the sink.
          chunk(chunk) {
            const written = deferred();
            lastWrite = written.promise;
            enqueue(() => {
              const done = () => written.resolve(undefined);
              if (writer.stream !== undefined) react(write(writer, chunk), done, done);
              step();
            });
          },
          close: ignore,
          error: ignore,
        });
      }, ignore);
    }

    function closeDestination() {
      if (isClosing(destination) || destination.state === "closed") return resolvedWith(undefined);
      return destination.state === "errored" ? rejectedWith(destination.error) : closeStream(destination);
    }

    const onSourceError = (error) => shutDown(preventAbort ? undefined : () => abortStream(destination, error), true, error);
    const onDestinationError = (error) => shutDown(preventCancel ? undefined : () => cancelStream(source, error), true, error);
    const onSourceClosed = () => shutDown(preventClose ? undefined : closeDestination, false, undefined);

    if (signal?.isAborted) onAbort();
    else if (source.state === "errored") onSourceError(source.error);
    else if (destination.state === "errored") onDestinationError(destination.error);
    else if (source.state === "closed") onSourceClosed();
    else if (isClosing(destination) || destination.state === "closed") onDestinationError(new TypeError("the destination is closed"));
    if (isShuttingDown) return outcome.promise;
    if (signal !== undefined) forgetSignal = part("abortPart").onAbort(signal, onAbort);
    react(reader.closed.promise, onSourceClosed, onSourceError);
    react(writer.closed.promise, undefined, onDestinationError);
    step();
    return outcome.promise;
  }

  // What both sorts of tee share. The source is cancelled once both branches are.
  function newFork(stream, makeBranch, pull) {
    const cancelled = deferred();
    const fork = {
      reader: acquireReader(stream),
      isCancelled: [false, false],
      branches: undefined,
      forEachLive(use) { fork.branches.$forEach((branch, index) => fork.isCancelled[index] || use(branch.controller, index)); },
      end() { if (!fork.isCancelled[0] || !fork.isCancelled[1]) cancelled.resolve(undefined); },
      fail(error) {
        fork.branches.$forEach((branch) => errorController(branch.controller, error));
        settle(cancelled, cancelStream(stream, error));
      },
      watch(reader) {
        react(reader.closed.promise, undefined, (error) => {
          if (reader !== fork.reader) return;
          fork.branches.$forEach((branch) => errorController(branch.controller, error));
          fork.end();
        });
      },
    };
    const reasons = [undefined, undefined];
    fork.branches = [0, 1].$map((index) => makeBranch({
      start: ignore,
      pull: () => resolvedWith(pull(index)),
      cancel(reason) {
        fork.isCancelled[index] = true;
        reasons[index] = reason;
        if (fork.isCancelled[1 - index]) settle(cancelled, cancelStream(stream, reasons));
        return cancelled.promise;
      },
    }));
    fork.watch(fork.reader);
    return fork;
  }

  // In both, a chunk waits for a job, so that an error of the source reaches the branches first.
  function teeValues(stream, clonesChunks) {
    let isReading = false;
    let shouldReadAgain = false;
    const request = {
      chunk: (chunk) => enqueue(() => {
        shouldReadAgain = false;
        let copy = chunk;
        try {
          if (clonesChunks && !fork.isCancelled[1]) copy = part("clonePart").cloneWithTransfer(chunk, []).data;
        } catch (error) {
          return fork.fail(error);
        }
        fork.forEachLive((controller, index) => enqueueChunk(controller, index === 0 ? chunk : copy));
        isReading = false;
        if (shouldReadAgain) pull();
      }),
      close() {
        isReading = false;
        fork.forEachLive(closeController);
        fork.end();
      },
      error() { isReading = false; },
    };

    function pull() {
      shouldReadAgain = isReading;
      if (isReading) return;
      isReading = true;
      read(fork.reader, request);
    }

    const fork = newFork(stream, (source) => newReadable(source), pull);
    return fork.branches;
  }

  function teeBytes(stream) {
    const { closeBytes, enqueueBytes, newByteStream, readInto, requestOf, respond } = part("byteStreamsPart");
    const shouldReadAgain = [false, false];
    let isReading = false;

    function useReader(isByob) {
      if (fork.reader.isByob === isByob) return;
      releaseReader(fork.reader);
      fork.reader = acquireReader(stream, isByob ? "ReadableStreamBYOBReader" : "ReadableStreamDefaultReader");
      fork.watch(fork.reader);
    }

    // `lender` is the branch whose own buffer is being filled, if either's is.
    function requestFor(lender) {
      const giveBack = (view) => respond(fork.branches[lender].controller, layoutOf(view).length, layoutOf(view));
      return {
        chunk: (chunk) => enqueue(() => {
          shouldReadAgain[0] = shouldReadAgain[1] = false;
          const chunks = lender === 1 ? [copyBytes(chunk), chunk] : [chunk, copyBytes(chunk)];
          if (lender !== undefined && !fork.isCancelled[lender]) giveBack(chunk);
          fork.forEachLive((controller, index) => index === lender || enqueueBytes(controller, chunks[index]));
          isReading = false;
          if (shouldReadAgain[0] || shouldReadAgain[1]) pull(shouldReadAgain[0] ? 0 : 1);
        }),
        close(view) {
          isReading = false;
          fork.forEachLive((controller) => {
            try {
              closeBytes(controller);
            } catch {
              // That branch now has the error.
            }
          });
          fork.forEachLive((controller, index) => {
            if (controller.stream.state !== "closed" || controller.bytes.fills.length === 0) return;
            if (index !== lender) respond(controller, 0);
            else if (view !== undefined) giveBack(view);
          });
          fork.end();
        },
        error() { isReading = false; },
      };
    }

    function pull(index) {
      shouldReadAgain[index] = isReading;
      if (isReading) return;
      isReading = true;
      const view = requestOf(fork.branches[index].controller)?.view;
      useReader(view !== undefined);
      if (view === undefined) read(fork.reader, requestFor(undefined));
      else readInto(fork.reader, view, 1, requestFor(index));
    }

    const fork = newFork(stream, newByteStream, pull);
    return fork.branches;
  }

  return { pipeTo, tee: (stream, clonesChunks) => (stream.controller.bytes === undefined ? teeValues(stream, clonesChunks) : teeBytes(stream)) };
}
