// Debugs and profiles program.ts through chrome-remote-interface, a client that knows nothing of Ferrite.
//
//   npm install && node session.mjs PATH_OF_FERRITE
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import connect from "chrome-remote-interface";

const program = new URL("program.ts", import.meta.url);
const child = spawn(process.argv[2], ["--inspect-brk=0", "--no-background-jit", "--jit-report", fileURLToPath(program)]);
process.on("exit", () => child.kill());
setTimeout(() => assert.fail("the session hangs"), 120_000).unref();
const [output, errors] = [child.stdout, child.stderr].map((input) => createInterface({ input })[Symbol.asyncIterator]());
/** @param {AsyncIterator<string>} lines @returns {Promise<string>} */
const nextLine = async (lines) => (await lines.next()).value;

const { port } = new URL((await nextLine(errors)).replace("Debugger listening on ", ""));
const client = await connect({ host: "127.0.0.1", port, local: true });
const { Debugger, Profiler, Runtime } = client;

/** Does something that makes the script stop, and gives its innermost frame. @param {() => Promise<unknown>} act */
async function stopAfter(act) {
  const [pause] = await Promise.all([Debugger.paused(), act()]);
  return pause.callFrames[0];
}
const placeOf = (frame) => `${frame.functionName}:${frame.location.lineNumber + 1}`;
const evaluate = async ({ callFrameId }, expression) => (await Debugger.evaluateOnCallFrame({ callFrameId, expression })).result.value;

// A breakpoint in TypeScript, which is set before the file is loaded.
await Promise.all([Runtime.enable(), Debugger.enable()]);
await Debugger.setBreakpointByUrl({ url: program.href, lineNumber: 3 });
assert.equal(placeOf(await stopAfter(Runtime.runIfWaitingForDebugger)), ":13");
let frame = await stopAfter(Debugger.resume);
assert.equal(placeOf(frame), "total:4");
assert.match((await Debugger.getScriptSource(frame.location)).scriptSource, /^interface Order/);

// Stepping, reading and changing.
frame = await stopAfter(Debugger.stepOver);
assert.equal(placeOf(frame), "total:5");
const locals = await Runtime.getProperties({ objectId: frame.scopeChain[0].object.objectId, generatePreview: true });
const [order, sum] = locals.result;
assert.deepEqual([sum.name, sum.value.value, order.value.preview.properties[0].value], ["sum", 12, "3"]);
await Debugger.setVariableValue({ callFrameId: frame.callFrameId, scopeNumber: 0, variableName: "sum", newValue: { value: 99 } });
const logged = Runtime.consoleAPICalled();
assert.equal(placeOf(await stopAfter(Debugger.stepOut)), ":14");
assert.deepEqual((await logged).args.map(({ value }) => value), ["total", 99]);
assert.equal(await nextLine(output), "total 99");

// With the debugger off, the loop gets hot, and is profiled.
await Profiler.start();
await Debugger.disable();
assert.equal(await nextLine(output), "hot");
const { profile } = await Profiler.stop();
assert(profile.nodes.some((node) => node.callFrame.url === program.href && node.hitCount > 0));

// A conditional breakpoint in the hot function. The loop ends only if the change reaches it.
await Debugger.enable();
frame = await stopAfter(() => Debugger.setBreakpointByUrl({ urlRegex: "program\\.ts$", lineNumber: 8, condition: "turn === 777" }));
assert.equal(placeOf(frame), "hot:9");
assert.equal(await evaluate(frame, "turn = -turn"), -777);
frame = await stopAfter(Debugger.stepInto);
assert.equal(await evaluate(frame, "doubled"), -1554);
await Debugger.resume();
assert.equal(await nextLine(output), "waiting");

// The engine answers while it waits for a timer.
await Promise.all([Runtime.executionContextDestroyed(), Runtime.evaluate({ expression: "clearInterval(timer)" })]);
const exited = once(child, "exit");
await client.close();
assert.deepEqual(await exited, [0, null]);
let report = "";
for await (const line of errors) report += `${line}\n`;
assert.match(report, /^hot: .*optimised [1-9]/m);
console.log("ok");
