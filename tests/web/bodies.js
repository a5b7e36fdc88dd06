(async () => {
  await show("headers", () => {
    const headers = new Headers([["B", " 1 "], ["set-cookie", "x"], ["a", "2"], ["b", "3"], ["Set-Cookie", "y"]]);
    return [[...headers], headers.get("SET-COOKIE"), headers.getSetCookie(), headers.get("c")];
  });
  await show("a line break in a header", () => new Headers({ a: "b\r\nc: d" }));
  await show("a space in a header's name", () => new Headers().get("a b"));
  await show("immutable headers", () => Response.redirect("https://a.test/").headers.set("a", "b"));

  await show("request", async () => {
    const first = new Request("https://a.test/b/../c#d", { method: "post", body: new URLSearchParams("a=é"), redirect: "manual" });
    const second = new Request(first.clone(), { headers: { x: "y" } });
    return [second.method, second.url, second.redirect, [...first.headers], [...second.headers], await second.text(), first.bodyUsed, second.bodyUsed];
  });
  await show("a GET with a body", () => new Request("https://a.test/", { body: "" }));
  await show("a relative URL", () => new Request("/a"));
  await show("a stream needs duplex", () => new Request("https://a.test/", { method: "PUT", body: new ReadableStream() }));
  await show("a request follows its signal", () => {
    const controller = new AbortController();
    const { signal } = new Request(new Request("https://a.test/", { signal: controller.signal }));
    controller.abort("why");
    return signal.reason;
  });

  await show("json", async () => {
    const response = Response.json({ a: "\ud800" }, { status: 201, statusText: "Made" });
    return [response.ok, response.statusText, response.headers.get("content-type"), await response.json()];
  });
  await show("read twice", async () => { const response = new Response("a"); await response.text(); await response.text(); });
  await show("a clone of a stream", async () => {
    const response = new Response(ReadableStream.from([bytes("\ufeffa"), bytes("b")]));
    return Promise.all([response.clone().text(), response.arrayBuffer().then(hex)]);
  });
  await show("a body that has been read is locked", async () => { const response = new Response("a"); await response.text(); return response.body.locked; });
  await show("no body for 204", () => new Response("", { status: 204 }));
  await show("a blob's type", async () => (await new Response("", { headers: { "content-type": 'Text/HTML; Charset="a b";x' } }).blob()).type);

  await show("blob", async () => {
    const blob = new Blob(["é", Uint8Array.of(1, 2).subarray(1), new Blob(["xyz"])], { type: "A/B" });
    return [blob.size, blob.type, hex(await blob.slice(1, -1).arrayBuffer()), new File([], "n", { lastModified: 5 }).lastModified];
  });
  await show("a form there and back", async () => {
    const form = new FormData();
    form.append('a"\n', "1\n2");
    form.append("f", new Blob(["\r\n--\r\n"], { type: "x/y" }), "é.txt");
    form.append("g", new Blob([]));
    form.append("empty", "");
    const entries = [...await new Response(form).formData()];
    return Promise.all(entries.map(async ([name, value]) => [name, value.name ? [value.name, value.type, await value.text()] : value]));
  });
  const multipart = (text) => new Response(text, { headers: { "content-type": 'multipart/form-data; boundary="b"' } }).formData();
  await show("a form from elsewhere", async () => [...await multipart('--b\r\ncontent-disposition: form-data; name="a"\r\n\r\n1\r\n--b--')]);
  await show("a form that is cut short", () => multipart('--b\r\ncontent-disposition: form-data; name="a"\r\n\r\n1'));

  for (const url of ["data:,a%20b#c", "data:text/html;base64,PHA+", "data:;base64,=", "data:x"]) {
    await show(url, () => fetch(url).then(async (response) => [response.headers.get("content-type"), await response.text()]));
  }
  await show("fetch when aborted", () => fetch("data:,a", { signal: AbortSignal.abort() }));
})();
