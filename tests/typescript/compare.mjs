// Compares Ferrite's erasure of types with node's, on every TypeScript file under a directory.
//
//   node tests/typescript/compare.mjs DIRECTORY
//
// The directory needs acorn in its node_modules. The two agree on a file if both refuse it, or if their results have
// the same syntax tree, apart from empty statements, with each name and literal at the same place.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { createRequire, stripTypeScriptTypes } from "node:module";
import path from "node:path";

const directory = path.resolve(process.argv[2]);
const acorn = createRequire(path.join(directory, "index.js"))("acorn");
const isSource = (entry) => entry.isFile() && /\.[cm]?ts$/.test(entry.name);
const entries = fs.readdirSync(directory, { recursive: true, withFileTypes: true });
const files = entries.filter(isSource).map((entry) => path.join(entry.parentPath, entry.name));
const cargo = ["run", "--quiet", "-p", "ferrite-js-typescript", "--example", "erase"];
execFileSync("cargo", cargo, { input: files.join("\n"), stdio: ["pipe", "inherit", "inherit"] });

/** @param {string} text @returns {string} */
function treeOf(text) {
  const tree = acorn.parse(text, { ecmaVersion: "latest", sourceType: "module", checkPrivateFields: false });
  return JSON.stringify(tree, function (key, value) {
    if (key === "start" || key === "end") return ["Identifier", "Literal"].includes(this.type) ? value : undefined;
    if (Array.isArray(value)) return value.filter((item) => item?.type !== "EmptyStatement");
    return typeof value === "bigint" ? `${value}` : value;
  });
}

/** @template T @param {() => T} work @returns {T | undefined} */
function unlessThrown(work) {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** @param {string} file @returns {string | undefined} */
function take(file) {
  const text = unlessThrown(() => fs.readFileSync(file, "utf8"));
  fs.rmSync(file, { force: true });
  return text;
}

const counts = {};
for (const file of files) {
  const [ours, refusal] = [take(`${file}.erased`), take(`${file}.refused`)];
  const theirs = unlessThrown(() => stripTypeScriptTypes(fs.readFileSync(file, "utf8")));
  const [ourTree, theirTree] = [ours, theirs].map((text) => (text === undefined ? text : unlessThrown(() => treeOf(text))));
  // Declaration files can be invalid once erased, as when they export a type by name. Those are compared as text.
  const bare = (text) => text?.replace(/[\s;]/g, "");
  const isSame = theirTree === undefined ? bare(ours) === bare(theirs) : ourTree === theirTree;
  const verdict = !isSame ? "differ" : ours === undefined ? "both refuse" : "same";
  const key = `${/\.d\.[cm]?ts$/.test(file) ? "declarations" : "sources"}: ${verdict}`;
  counts[key] = (counts[key] ?? 0) + 1;
  if (!isSame) console.log(file, refusal ?? (theirs === undefined ? "only node refuses it" : ""));
}
console.log(counts);
process.exitCode = Object.keys(counts).some((key) => key.endsWith("differ")) ? 1 : 0;
