// Keeps about 120 KiB of records, and replaces them, for a 256 KiB arena.
const history = [];
for (let tick = 0; tick < 30000; tick++) {
  history[(tick * 7919) % 700] = { tick, note: "reading " + tick, samples: [tick, tick / 2, tick / 3] };
}
print(history.reduce((sum, record) => sum + record.samples[0] - record.tick + 1, 0));
