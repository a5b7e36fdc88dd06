// Obeys commands from the serial port.
const sleep = (ms, value) => new Promise((resolve) => setTimeout(resolve, ms, value));

const commands = {
  async blink(times) {
    for (let turn = 1; turn <= times; turn++) print("blink", await sleep(20, turn));
  },
  async measure(...channels) {
    print("measured", (await Promise.all(channels.map(measure))).join(" "));
  },
  samples() {
    let kept;
    const sum = withSamples((bytes) => (kept = new Uint16Array(bytes.buffer)).reduce((a, b) => a + b));
    print("samples add up to", sum, "and", kept.length, "are left afterwards");
  },
  // It never awaits, yet the other tasks run.
  spin(beats) {
    for (const end = heartbeats() + beats; heartbeats() < end; );
    print("spun for", beats, "heartbeats");
  },
  recurse() {
    try {
      (function again() { +{ valueOf: again }; })();
    } catch (error) {
      print("stopped by a", error.name);
    }
  },
};

async function main() {
  for (let line = await readLine(); line !== null; line = await Promise.race([readLine(), sleep(1000, null)])) {
    const [name, ...words] = line.trim().split(" ");
    if (Object.hasOwn(commands, name)) await commands[name](...words.map(Number));
    else print("unknown command:", name);
  }
  print("the line has been quiet for a second");
}

main();
