asyncTest(async () => {
  assertEquals(await import("./fixtures/counter.mjs"), await import("../module/fixtures/counter.mjs"));
  assert(!("count" in (await import("./fixtures/clash.mjs"))));
  await assertRejects(SyntaxError, import("./fixtures/imports-clash.mjs"));
  await assertRejects(TypeError, import("./fixtures/absent.mjs"));
  await assertRejects(TypeError, import("./fixtures/data.json", { with: { kind: "json" } }));

  JSON.parse = null;
  assertEquals((await import("./fixtures/data.json", { with: { type: "json" } })).default.answer[0], 42);
});
