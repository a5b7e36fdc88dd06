// `fetch`. It reads `data:` URLs itself, and gives each request over HTTP to the host's transport.
//
// The transport's `send(method, url, headers, body)` gives `[promise, abort]`. The promise is of `[status, headers, read,
// close]`, and `read()` likewise gives `[promise, abort]`, for a chunk or for null at the end.
function fetchPart() {
  const MAX_REDIRECTS = 20;
  // The transport frames its messages, so a script cannot smuggle a second request into one.
  const FRAMING = table("connection content-length expect host keep-alive te trailer transfer-encoding upgrade");
  const ABOUT_BODY = table("content-encoding content-language content-location content-type");
  const CREDENTIALS = table("authorization cookie proxy-authorization");

  function networkError(cause) {
    return new TypeError("fetch failed", { cause: typeof cause === "string" ? new Error(cause) : cause });
  }

  // Waits for an operation of the transport's, or until `signal` aborts it.
  function untilAborted(operation, signal) {
    const { promise, resolve, reject } = deferred();
    const forget = part("abortPart").onAbort(signal, () => {
      operation[1]();
      reject(signal.reason);
    });
    react(operation[0], (value) => (forget(), resolve(value)), (error) => (forget(), reject(networkError(error))));
    return promise;
  }

  function streamOfResponse(read, close, signal) {
    const { endBytes, enqueueBytes, newByteStream } = part("byteStreamsPart");
    let abortRead = ignore;
    const end = () => (forget(), abortRead(), close());
    const stream = newByteStream({
      start: ignore,
      cancel: () => resolvedWith(end()),
      async pull() {
        for (;;) {
          const operation = read();
          abortRead = operation[1];
          const chunk = await react(operation[0], undefined, (error) => {
            end();
            throw networkError(error);
          });
          if (chunk === null) return end(), endBytes(stream.controller);
          if (chunk.$length() > 0) return enqueueBytes(stream.controller, chunk);
        }
      },
    });
    const forget = part("abortPart").onAbort(signal, () => {
      part("readablePart").errorController(stream.controller, signal.reason);
      end();
    });
    return stream;
  }

  const withoutFragment = ({ href }) => (href.$includes("#") ? href.$slice(0, href.$indexOf("#")) : href);

  // https://fetch.spec.whatwg.org/#data-urls
  function fetchData(url, method) {
    const text = withoutFragment(url).$slice("data:".length);
    if (!text.$includes(",")) throw networkError("the data: URL has no comma");
    let type = text.$slice(0, text.$indexOf(",")).$trim();
    let bytes = unescapeBytes(text.$slice(text.$indexOf(",") + 1));
    const last = type.$split(";").$pop();
    if (last !== type && asciiLowerCase(trimOf(last, " ")) === "base64") {
      type = type.$slice(0, type.length - last.length - 1);
      bytes = decodeBase64(decodeLatin1(bytes), "base64");
      if (bytes === undefined) throw networkError("the data: URL is not valid base64");
    }
    const response = part("responsePart").responseRecord(200, "OK", part("headersPart").toHeaders());
    type = optional(parseMimeType(type[0] === ";" ? `text/plain${type}` : type), serializeMimeType) ?? "text/plain;charset=US-ASCII";
    part("bodyPart").setBody(response, part("bodyPart").newBody(bytes, type));
    if (method === "HEAD") response.body = null;
    return response;
  }

  // Each answer is boxed, so that no `then` of a prototype is looked for.
  async function fetchHttp(request, signal) {
    const { bytesOf, consume, newBody } = part("bodyPart");
    const { hasNoBody, isRedirect, responseRecord } = part("responsePart");
    const headers = part("headersPart");
    const { send } = transport() ?? illegal("fetch failed: this host has no transport, so scripts cannot reach the network");
    let { url, settings: { method } } = request;
    let pairs = headers.pairsOf(request.headers).$filter((pair) => !(pair[0] in FRAMING));
    let body;
    if (request.body !== null) {
      const { stream } = request.body;
      const stop = () => stream !== undefined && part("readablePart").errorController(stream.controller, signal.reason);
      const forget = part("abortPart").onAbort(signal, stop);
      await consume(request.body, (content) => { body = bytesOf(content); });
      forget();
    }
    for (let redirects = 0; ; redirects++) {
      if (signal.isAborted) throw signal.reason;
      if (url.protocol !== "http:" && url.protocol !== "https:") throw networkError(`${url.protocol} URLs cannot be fetched`);
      const texts = [];
      pairs.$forEach((pair) => texts.$push(pair[0], pair[1]));
      // The host gets a copy of the request. This stands for that in the engine's memory, where the limit counts it.
      const ballast = new ArrayBuffer(texts.$reduce((sum, text) => sum + text.length, url.href.length + (body === undefined ? 0 : body.$length())));
      const sending = send(method, withoutFragment(url), texts, body);
      react(sending[0], () => ballast.$detached(), ignore);
      const received = await untilAborted(sending, signal);
      const close = received[3];
      const response = responseRecord(received[0], "", headers.toHeaders());
      const { status } = response;
      try {
        received[1].$forEach((pair) => headers.append(response.headers, pair[0], pair[1]));
      } catch (error) {
        throw close(), networkError(error);
      }
      if (signal.isAborted) throw close(), signal.reason;
      const location = headers.get(response.headers, "location");
      if (isRedirect(status) && request.settings.redirect === "error") throw close(), networkError("the response is a redirect");
      if (!isRedirect(status) || location === null || request.settings.redirect === "manual") {
        if (method === "HEAD" || hasNoBody(status)) close();
        else response.body = newBody(undefined, "", streamOfResponse(received[2], close, signal));
        return { __proto__: null, response, url, isRedirected: redirects > 0 };
      }

      close();
      const next = parseUrl(decodeUtf8(encodeLatin1(location), false), url.href);
      if (next === null || next.username !== "" || next.password !== "") throw networkError("the redirect's URL is not valid");
      if (redirects === MAX_REDIRECTS) throw networkError("there are too many redirects");
      if (status === 303 ? method !== "GET" && method !== "HEAD" : status < 303 && method === "POST") {
        method = "GET";
        body = undefined;
        pairs = pairs.$filter((pair) => !(pair[0] in ABOUT_BODY));
      }
      if (next.origin !== url.origin) pairs = pairs.$filter((pair) => !(pair[0] in CREDENTIALS));
      url = next;
    }
  }

  // https://w3c.github.io/webappsec-subresource-integrity/#does-response-match-metadatalist
  function matchesIntegrity(bytes, integrity) {
    const items = withLineBreaks(integrity, " ").$replaceAll("\t", " ").$split(" ").$map((item) => item.$split("?")[0]);
    const bits = ["512", "384", "256"].$find((bits) => items.$some((item) => asciiLowerCase(item).$startsWith(`sha${bits}-`)));
    if (bits === undefined) return true;
    const plain = (text) => trimOf(text, "=").$replaceAll("-", "+").$replaceAll("_", "/");
    const digest = plain(hashBytes(`SHA-${bits}`, bytes).$toBase64());
    return items.$some((item) => asciiLowerCase(item).$startsWith(`sha${bits}-`) && plain(item.$slice("sha256-".length)) === digest);
  }

  const { fetch } = {
    async fetch(input, init = undefined) {
      requireArguments(arguments.length, 1);
      const request = part("requestPart").toRequest(input, init);
      const signal = request.followed ?? part("abortPart").newSignal();
      if (signal.isAborted) {
        const stream = request.body?.stream;
        if (stream !== undefined) markHandled(part("readablePart").cancelStream(stream, signal.reason));
        throw signal.reason;
      }
      const { response, url, isRedirected } = request.url.protocol === "data:"
        ? { response: fetchData(request.url, request.settings.method), url: request.url, isRedirected: false }
        : await fetchHttp(request, signal);
      if (request.settings.integrity !== "") {
        const { bytesOf, consume, newBody } = part("bodyPart");
        await consume(response.body, (content) => { response.body = newBody(bytesOf(content), ""); });
        if (!matchesIntegrity(response.body.source, request.settings.integrity)) throw networkError("the body does not match its integrity");
      }
      return part("responsePart").sealed({ ...response, type: "basic", url: withoutFragment(url), isRedirected });
    },
  };
  return { fetch };
}
