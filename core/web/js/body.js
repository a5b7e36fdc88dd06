// The bodies of requests and responses.
//
// A body has a `source`, which is a string or bytes that never change, or a `stream`, or both. Most are read whole, so
// the stream is made only if a script asks for it. Until then `isUsed` says whether it has been read.
function bodyPart() {
  const { recordOf } = part("recordsPart");
  const headers = part("headersPart");
  const newBody = (source, type, stream = undefined) => ({ source, type, stream, isUsed: false });
  const bytesOf = (source) => (typeof source === "string" ? encodeUtf8(source) : source);

  function toBody(init) {
    if (!isObject(init)) return newBody(toUsvString(init), "text/plain;charset=UTF-8");
    if (isBufferSource(init)) return newBody(copyBytes(init), "");
    const record = recordOf(init);
    switch (record?.kind) {
      case "Blob": return newBody(record.bytes, record.type);
      case "URLSearchParams": return newBody(serializeForm(record.pairs), "application/x-www-form-urlencoded;charset=UTF-8");
      case "FormData": {
        const { bytes, type } = part("formDataPart").toMultipart(record);
        return newBody(bytes, type);
      }
      case "ReadableStream":
        return record.isDisturbed || record.reader !== undefined ? illegal("the stream is locked or has been read") : newBody(undefined, "", record);
      default: return toBody(`${init}`);
    }
  }

  // Gives a message the body, and the Content-Type that goes with it.
  function setBody(message, body) {
    message.body = body;
    if (body.type !== "" && !message.headers.fields.$has("content-type")) headers.append(message.headers, "content-type", body.type);
  }

  function streamOf(body) {
    if (body.stream === undefined) {
      body.stream = streamOfBytes(body.isUsed ? new Uint8Array(0) : bytesOf(body.source));
      if (body.isUsed) readAll(body.stream);
    }
    return body.stream;
  }

  const isUsed = (body) => body !== null && (body.isUsed || body.stream?.isDisturbed === true);

  function requireUsable(body) {
    if (isUsed(body) || body?.stream?.reader !== undefined) throw new TypeError("the body has already been read, or is locked");
  }

  function readAll(stream) {
    const { acquireReader, read } = part("readablePart");
    const { promise, resolve, reject } = deferred();
    const reader = acquireReader(stream);
    const chunks = [];
    const request = {
      chunk(chunk) {
        if (!isBytes(chunk)) return reject(new TypeError("the chunks of a body must be Uint8Arrays"));
        chunks.$push(copyBytes(chunk));
        enqueue(() => read(reader, request));
      },
      close: () => resolve({ __proto__: null, content: joinBytes(chunks) }),
      error: reject,
    };
    read(reader, request);
    return promise;
  }

  // Gives the promise of what `convert` makes of the body's string or bytes.
  function consume(body, convert) {
    requireUsable(body);
    if (body?.stream !== undefined) return react(readAll(body.stream), ({ content }) => convert(content));
    if (body !== null) body.isUsed = true;
    return react(resolvedWith(undefined), () => convert(body?.source ?? ""));
  }

  function cloneBody(body) {
    requireUsable(body);
    if (body === null) return null;
    if (body.stream === undefined) return newBody(body.source, body.type);
    const branches = part("pipingPart").tee(body.stream, true);
    body.stream = branches[0];
    return newBody(body.source, body.type, branches[1]);
  }

  // Gives a body with what `body` has, which is then used.
  function takeBody(body) {
    requireUsable(body);
    body.isUsed = true;
    if (body.stream === undefined) return newBody(body.source, body.type);
    const { readable, writable } = part("transformPart").newTransform((chunk, give) => give(chunk), ignore);
    markHandled(part("pipingPart").pipeTo(body.stream, writable.object, undefined));
    return newBody(body.source, body.type, readable);
  }

  const toText = (content) => (typeof content !== "string" ? textOf(content) : content[0] === "\ufeff" ? content.$slice(1) : content);
  const toOwnBytes = (content) => (typeof content === "string" ? encodeUtf8(content) : copyBytes(content));

  // Gives `Class` the members of the Body mixin.
  function defineBody(Class, own) {
    const readAs = (object, convert) => promiseOf(() => consume(own(object).body, convert));
    const typeOf = (object) => extractMimeType(headers.get(own(object).headers, "content-type") ?? "");
    const members = {
      get body() { return own(this).body && streamOf(own(this).body).object; },
      get bodyUsed() { return isUsed(own(this).body); },
      arrayBuffer() { return readAs(this, (content) => toOwnBytes(content).$buffer()); },
      blob() { return readAs(this, (content) => part("blobPart").newBlob(bytesOf(content), optional(typeOf(this), serializeMimeType))); },
      bytes() { return readAs(this, toOwnBytes); },
      formData() { return readAs(this, (content) => part("formDataPart").parseFormData(bytesOf(content), typeOf(this))); },
      json() { return readAs(this, (content) => JSON.parse(toText(content))); },
      text() { return readAs(this, toText); },
    };
    for (const key of each(Object.keys(members))) {
      Object.defineProperty(Class.prototype, key, { __proto__: null, ...Object.getOwnPropertyDescriptor(members, key) });
    }
  }

  return { bytesOf, cloneBody, consume, defineBody, newBody, setBody, takeBody, toBody };
}
