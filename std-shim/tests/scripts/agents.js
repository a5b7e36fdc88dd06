// Agents add to one counter, and wait until they are told to report.
const AGENTS = 3;
for (let agent = 0; agent < AGENTS; agent++) {
  $262.agent.start(`$262.agent.receiveBroadcast((buffer, id) => {
    const words = new Int32Array(buffer), halves = new Uint16Array(buffer);
    for (let turn = 0; turn < 1000; turn++) Atomics.add(halves, 2 + turn % 2, 1);
    $262.agent.report(Atomics.wait(words, 0, 0) + " " + id + " " + buffer.byteLength);
  })`);
}
const buffer = new SharedArrayBuffer(16, { maxByteLength: 32 });
const words = new Int32Array(buffer);
words[2] = 77;
const early = Atomics.waitAsync(words, 3, 0).value;
$262.agent.broadcast(buffer, 5n);
buffer.grow(32);
for (let woken = 0; woken < AGENTS; $262.agent.sleep(1)) woken += Atomics.notify(words, 0);
for (let count = 0; count < AGENTS; $262.agent.sleep(1)) {
  const report = $262.agent.getReport();
  if (report !== null) print(report, ++count);
}
print(new Uint16Array(buffer, 4, 3).join());

// The bytes have left the heap, and every kind of access follows them.
const bytes = new Uint8Array(buffer, 17, 7).fill(1);
bytes.set([9, 3, 5], 1);
new DataView(buffer).setUint16(21, 0x0807);
print(bytes.copyWithin(1, 0, 2).sort().toHex(), new Uint8Array(buffer.slice(22, 25)).join());

// A waiter from before the move kept its place.
print(Atomics.notify(words, 3));
early.then(print);
