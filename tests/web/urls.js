(async () => {
  for (const [input, base] of [
    ["  HTTP://Us er:p@ss@EXAMPLE.com:80/a/./b/%2E%2e/c d^?q='é#`h "], ["//other/x", "https://a/b"], ["\\\\other\\x", "https://a/b"],
    ["?q", "foo://a/b?old#h"], ["#h", "mailto:a"], ["x", "mailto:a"], ["https:x", "https://a/b/c"], ["http://0x7f.1"], ["http://1.2.3.4.5"],
    ["http://[0:0::ffff:1.2.3.4]:8080"], ["http://[1::2::3]"], ["http://a:65536"], ["http://faß.ExAmPlE"], ["http://a b"], ["foo://é/"],
    ["file:///C|/a/../.."], ["/d", "file:///C:/a"], ["file://localhost//a"], ["foo:/a/..//b"], ["data:a  #b"], ["blob:https://a.test:443/id"],
  ]) {
    await show(JSON.stringify([input, base]), () => (({ href, origin }) => [href, origin])(new URL(input, base)));
  }
  for (const [href, name, value] of [
    ["foo:/a", "pathname", "//evil/p"], ["foo://h/a", "pathname", ""], ["http://a/", "pathname", "b?c#d\\e"], ["http://a:443/", "protocol", "HTTPS:x"],
    ["http://a/", "protocol", "foo"], ["http://a:1/", "host", "b:2x/c"], ["http://a:1/", "host", "b:99999"], ["http://a/", "hostname", "b:2"],
    ["foo:/.//p", "hostname", "h"], ["http://a:1/", "port", ""], ["file:///a", "username", "u"], ["http://a/?b", "search", "??#"], ["a:b", "host", "c"],
  ]) {
    await show(`${href} ${name}=${value}`, () => {
      const url = Object.assign(new URL(href), { [name]: value });
      return [url.href, url.host, url.pathname];
    });
  }
  await show("a query and its parameters stay in step", () => {
    const url = new URL("http://a/?b=1#h");
    const params = url.searchParams;
    params.append("c d", "é+&");
    url.pathname = "p";
    const first = url.href;
    params.delete("b");
    url.search = "z=%ff&y&z=%";
    params.sort();
    return [first, [...params], url.search];
  });
  await show("a long value is cut between escapes", () => {
    const value = "é😀 %".repeat(14000);
    return new URLSearchParams(`${new URLSearchParams({ value })}`).get("value") === value;
  });

  await show("pattern", () => new URLPattern("https://{:sub.}?example.com/books/:id(\\d+)/*").exec("https://m.example.com/books/12/a/b?q").pathname);
  await show("pattern text", () => (({ protocol, hostname, port, pathname }) => [protocol, hostname, port, pathname])(new URLPattern("../é/:a+", "http://a.test/b/c")));
  await show("pattern case", () => [{}, { ignoreCase: true }].map((options) => new URLPattern({ pathname: "/A" }, options).test({ pathname: "/a" })));
  await show("pattern fault", () => new URLPattern({ pathname: "/:a/:a" }));
})();
