// An access controller: asynchronous tasks for a card reader, a keypad and a lock, with a CBOR audit log.
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

class Channel {
  #items = [];
  #waiting = [];
  send(item) { this.#waiting.length ? this.#waiting.shift()(item) : this.#items.push(item); }
  receive() {
    return this.#items.length ? Promise.resolve(this.#items.shift()) : new Promise((resolve) => this.#waiting.push(resolve));
  }
  async *[Symbol.asyncIterator]() {
    for (let item; (item = await this.receive()) !== null; ) yield item;
  }
}

class AuditLog {
  bytes = new Uint8Array(512);
  view = new DataView(this.bytes.buffer);
  length = 0;
  pages = 0;
  digest = 0x811c9dc5;

  head(major, count) {
    const size = count < 24 ? 0 : count < 256 ? 1 : count < 65536 ? 2 : 4;
    this.bytes[this.length++] = major << 5 | (size ? 24 + Math.log2(size) : count);
    if (size) this.view[`setUint${8 * size}`](this.length, count);
    this.length += size;
  }
  write(value) {
    switch (typeof value) {
      case "boolean": return this.head(7, 20 + value);
      case "number": return value < 0 ? this.head(1, -1 - value) : this.head(0, value);
      case "string":
        this.head(3, value.length);
        for (const letter of value) this.bytes[this.length++] = letter.charCodeAt(0);
        return;
    }
    const entries = Object.entries(value);
    this.head(5, entries.length);
    entries.flat().forEach((part) => this.write(part));
  }
  async append(record) {
    this.write(record);
    if (this.length < 400) return;
    for (const byte of this.bytes.subarray(0, this.length)) this.digest = Math.imul(this.digest ^ byte, 0x1000193) >>> 0;
    this.length = 0;
    this.pages++;
    await sleep(1);
  }
}

class Refusal extends Error {}

const people = new Map([
  [0x1a2b3c, { name: "ana", pin: "4711", hours: [7, 19] }],
  [0x0badc0, { name: "bo", pin: "0815", hours: [0, 24] }],
  [0x5eed01, { name: "cleaner", hours: [18, 22] }],
]);
const cards = new Channel(), keys = new Channel(), done = new Channel();
const log = new AuditLog(), failures = new Map(), tally = {};

async function readPin() {
  let pin = "";
  for (let key; (key = await keys.receive()) !== "#"; ) pin = key === "*" ? pin.slice(0, -1) : pin + key;
  return pin;
}

async function admit({ card, hour }) {
  const pin = await readPin(), person = people.get(card);
  if (!person) throw new Refusal("unknown");
  if (failures.get(card) >= 3) { failures.set(card, 0); throw new Refusal("locked"); }
  if (hour < person.hours[0] || hour >= person.hours[1]) throw new Refusal("hours");
  if ((person.pin ?? pin) !== pin) { failures.set(card, (failures.get(card) ?? 0) + 1); throw new Refusal("pin"); }
  await sleep(1);
  return person.name;
}

async function controller() {
  for await (const swipe of cards) {
    const outcome = await admit(swipe).then(
      (name) => ({ name, opened: true }),
      (error) => { if (error instanceof Refusal) return { reason: error.message, opened: false }; throw error; });
    tally[outcome.reason ?? "opened"] ??= 0;
    tally[outcome.reason ?? "opened"]++;
    await log.append({ ...swipe, ...outcome });
    done.send(true);
  }
}

async function visitors(count) {
  const known = [...people.keys(), 0xdead];
  for (let visit = 0; visit < count; visit++) {
    const card = known[visit * 7 % 11 % 4];
    cards.send({ card, hour: visit * 5 % 24 });
    for (const key of `${visit % 3 ? people.get(card)?.pin ?? "" : "12"}9*#`) keys.send(key);
    await done.receive();
  }
  cards.send(null);
}

Promise.all([controller(), visitors(120)]).then(() => {
  print(`door ${JSON.stringify(tally)} ${log.pages} ${log.digest.toString(16).padStart(8, "0")}`);
});
