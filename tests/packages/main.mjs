// Imports packages from npm by name. main.out is what node prints.
import Ajv from "ajv";
import { Hono } from "hono";
import { SignJWT, jwtVerify } from "jose";
import { Fragment, h } from "preact";
import { useState } from "preact/hooks";
import { render } from "preact-render-to-string";
import React from "react";
import { renderToReadableStream } from "react-dom/server";
import { z } from "zod";

const User = z.object({ name: z.string().min(2), site: z.url(), tags: z.array(z.enum(["a", "b"])).default([]) });
console.log(User.parse({ name: "Zoë", site: "https://example.com/a" }));
console.log(User.safeParse({ name: "Z", site: "nowhere", tags: ["c"] }).error.issues);
console.log(await z.string().transform(async (text) => text.length).parseAsync("four"));

const schema = { type: "object", properties: { n: { $ref: "#/definitions/count" } }, required: ["id"], definitions: { count: { type: "integer", minimum: 0 } } };
const validate = new Ajv({ allErrors: true }).compile(schema);
console.log(validate({ id: 1, n: 2 }), validate({ n: -1.5 }), validate.errors);

function List({ items }) {
  const [title] = useState("<Stock>");
  return h(Fragment, null, h("h1", { style: { fontSize: 12 } }, title), h("ul", null, items.map((item) => h("li", { key: item }, item))));
}
console.log(render(h(List, { items: ["rope", "nuts & bolts"] })));

const secret = new Uint8Array(32);
const token = await new SignJWT({ sub: "Zoë" }).setProtectedHeader({ alg: "HS256" }).sign(secret);
const app = new Hono().post("/:page", async (context) => {
  const { payload } = await jwtVerify(await context.req.text(), secret);
  return new Response(await renderToReadableStream(React.createElement("p", { id: context.req.param("page") }, payload.sub)));
});
console.log(token, await (await app.request("/home", { method: "POST", body: token })).text());
