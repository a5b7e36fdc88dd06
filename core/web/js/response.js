// Response.
function responsePart() {
  const { attach, brand, create } = part("recordsPart");
  const { cloneBody, defineBody, newBody, setBody, toBody } = part("bodyPart");
  const headers = part("headersPart");
  const own = brand("Response");

  function responseRecord(status, statusText, fields) {
    return { kind: "Response", subkind: "", type: "default", url: "", isRedirected: false, status, statusText, headers: fields, body: null };
  }

  const hasNoBody = (status) => status === 101 || status === 103 || status === 204 || status === 205 || status === 304;
  const isRedirect = (status) => status === 301 || status === 302 || status === 303 || status === 307 || status === 308;

  function initialize(init, body) {
    const { headers: headersInit, status = 200, statusText = "" } = toDictionary(init, "the response's settings");
    const response = responseRecord(status & 0xffff, `${statusText}`, headers.toHeaders(headersInit));
    if (response.status < 200 || response.status > 599) throw new RangeError("a status must be from 200 to 599");
    if (!isFieldText(response.statusText)) throw new TypeError("the status text is not valid");
    if (body === null) return response;
    if (hasNoBody(response.status)) throw new TypeError(`a response with the status ${response.status} cannot have a body`);
    setBody(response, body);
    return response;
  }

  // A response of the platform's, whose headers cannot be changed.
  function sealed(response) {
    response.headers.isImmutable = true;
    return create(Response, response);
  }

  class Response {
    constructor(body = null, init = undefined) { attach(this, initialize(init, body === null ? null : toBody(body))); }

    static error() { return sealed({ ...responseRecord(0, "", headers.toHeaders()), type: "error" }); }

    static redirect(url, status = 302) {
      requireArguments(arguments.length, 1);
      const { href } = parseUrl(`${url}`, undefined) ?? illegal("the URL is not valid");
      const response = responseRecord(status & 0xffff, "", headers.toHeaders());
      if (!isRedirect(response.status)) throw new RangeError(`${response.status} is not the status of a redirect`);
      headers.append(response.headers, "location", href);
      return sealed(response);
    }

    static json(data, init = undefined) {
      const text = JSON.stringify(data) ?? illegal("the value has no JSON");
      return create(Response, initialize(init, newBody(text, "application/json")));
    }

    get type() { return own(this).type; }
    get url() { return own(this).url; }
    get redirected() { return own(this).isRedirected; }
    get status() { return own(this).status; }
    get ok() { return own(this).status >= 200 && own(this).status < 300; }
    get statusText() { return own(this).statusText; }
    get headers() { return headers.objectOf(own(this).headers); }

    clone() {
      const response = own(this);
      const copy = { ...response, headers: headers.copyOf(response.headers), body: cloneBody(response.body) };
      copy.headers.isImmutable = response.headers.isImmutable;
      return create(Response, copy);
    }
  }

  defineBody(Response, own);
  showGetters(Response, "status statusText headers bodyUsed ok redirected type url");
  return { ...interfaces({ Response }), hasNoBody, isRedirect, responseRecord, sealed };
}
