// Request. Of its settings, only `redirect`, `integrity` and `signal` change what `fetch` does.
function requestPart() {
  const { attach, brand, create, find } = part("recordsPart");
  const { cloneBody, defineBody, setBody, takeBody, toBody } = part("bodyPart");
  const headers = part("headersPart");
  const own = brand("Request");
  const USUAL_METHODS = table("DELETE GET HEAD OPTIONS POST PUT");
  const FORBIDDEN_METHODS = table("CONNECT TRACE TRACK");
  const REFERRER_POLICIES = " no-referrer no-referrer-when-downgrade same-origin origin strict-origin origin-when-cross-origin "
    + "strict-origin-when-cross-origin unsafe-url";
  const choiceOf = (choices, what) => (value) => toChoice(value, choices, what);
  // Each setting that is only kept, and how it is read.
  const SETTINGS = {
    cache: choiceOf("default no-store reload no-cache force-cache only-if-cached", "cache mode"),
    credentials: choiceOf("omit same-origin include", "credentials mode"),
    integrity: (value) => `${value}`,
    keepalive: (value) => !!value,
    method: toMethod,
    mode: choiceOf("same-origin no-cors cors", "mode"),
    priority: choiceOf("high low auto", "priority"),
    redirect: choiceOf("follow error manual", "redirect mode"),
    referrer: (value) => ((value = toUsvString(value)) === "" ? "" : toUrl(value).href),
    referrerPolicy: choiceOf(REFERRER_POLICIES, "referrer policy"),
  };
  const SETTING_NAMES = Object.keys(SETTINGS);
  const DEFAULTS = {
    cache: "default", credentials: "same-origin", integrity: "", keepalive: false, method: "GET", mode: "cors", priority: "auto",
    redirect: "follow", referrer: "about:client", referrerPolicy: "",
  };

  function toMethod(value) {
    const method = `${value}`;
    const upper = method.$toUpperCase();
    if (!isToken(method) || upper in FORBIDDEN_METHODS) throw new TypeError(`'${method}' is not a method that can be used`);
    return upper in USUAL_METHODS ? upper : method;
  }

  const toUrl = (text) => parseUrl(text, undefined) ?? illegal(`'${text}' is not a valid URL`);

  // `followed` is the signal that it was given. Its own is made when a script asks for it.
  const requestRecord = (url, settings, headers, followed) => ({ kind: "Request", subkind: "", url, settings, headers, body: null, followed, signal: undefined });

  function toRequest(input, init) {
    const original = find(input, "Request");
    const url = original?.url ?? toUrl(toUsvString(input));
    if (url.username !== "" || url.password !== "") throw new TypeError("the URL of a request cannot have credentials");
    init = toDictionary(init, "the request's settings");
    const { body: bodyInit = null, duplex, headers: headersInit, signal, window = null } = init;
    let settings = original?.settings ?? DEFAULTS;
    if (original !== undefined && (bodyInit !== null || headersInit !== undefined || signal !== undefined || SETTING_NAMES.$some((name) => name in init))) {
      settings = { ...settings, referrer: DEFAULTS.referrer, referrerPolicy: "" };
    }
    for (let index = 0; index < SETTING_NAMES.length; index++) {
      const name = SETTING_NAMES[index];
      const value = init[name];
      if (value !== undefined) settings = { ...settings, [name]: SETTINGS[name](value) };
    }
    const { cache, keepalive, method, mode } = settings;
    if (duplex !== undefined) toChoice(duplex, "half", "duplex mode");
    if (window !== null) throw new TypeError("a request cannot have a window");
    if (cache === "only-if-cached" && mode !== "same-origin") throw new TypeError("only-if-cached needs the mode same-origin");
    if (mode === "no-cors" && method !== "GET" && method !== "HEAD" && method !== "POST") throw new TypeError(`no-cors does not allow ${method}`);

    const followed = signal === undefined ? original?.followed : signal === null ? undefined : part("abortPart").signalOf(signal);
    const fields = headersInit === undefined && original !== undefined ? headers.copyOf(original.headers) : headers.toHeaders(headersInit);
    const request = requestRecord(url, settings, fields, followed);
    if (bodyInit === null && (original?.body ?? null) === null) return request;
    if (method === "GET" || method === "HEAD") throw new TypeError(`a ${method} request cannot have a body`);
    const body = bodyInit === null ? original.body : toBody(bodyInit);
    if (body.source === undefined && (keepalive || mode === "no-cors" || (bodyInit !== null && duplex === undefined))) {
      throw new TypeError("a stream can be a body only with duplex: 'half', and without keepalive or no-cors");
    }
    if (bodyInit === null) request.body = takeBody(body);
    else setBody(request, body);
    return request;
  }

  class Request {
    constructor(input, init = undefined) {
      requireArguments(arguments.length, 1);
      attach(this, toRequest(input, init));
    }

    get method() { return own(this).settings.method; }
    get url() { return own(this).url.href; }
    get headers() { return headers.objectOf(own(this).headers); }
    get destination() { return own(this), ""; }
    get referrer() { return own(this).settings.referrer; }
    get referrerPolicy() { return own(this).settings.referrerPolicy; }
    get mode() { return own(this).settings.mode; }
    get credentials() { return own(this).settings.credentials; }
    get cache() { return own(this).settings.cache; }
    get redirect() { return own(this).settings.redirect; }
    get integrity() { return own(this).settings.integrity; }
    get keepalive() { return own(this).settings.keepalive; }
    get isReloadNavigation() { return own(this), false; }
    get isHistoryNavigation() { return own(this), false; }
    get duplex() { return own(this), "half"; }

    get signal() {
      const request = own(this);
      request.signal ??= part("abortPart").dependentSignal(request.followed === undefined ? [] : [request.followed]);
      return request.signal.object;
    }

    clone() {
      const { url, settings, headers: fields, followed, body } = own(this);
      const copy = requestRecord(url, settings, headers.copyOf(fields), followed);
      copy.body = cloneBody(body);
      return create(Request, copy);
    }
  }

  defineBody(Request, own);
  showGetters(Request, "method url headers redirect signal");
  return { ...interfaces({ Request }), toRequest };
}
