// A filter that gets hot enough to be optimised, and then meets a type that it has not seen.
class LowPass {
  level = 0;
  constructor(weight) { this.weight = weight; }
  feed(sample) { return this.level += (sample - this.level) * this.weight; }
}
const filter = new LowPass(0.125);
let checksum = 0;
for (let tick = 0; tick < 120000; tick++) {
  const sample = tick < 119990 ? (tick * 7919) % 1024 : "512";
  checksum = (checksum * 31 + Math.floor(filter.feed(sample))) | 0;
}
print(checksum, filter.level.toFixed(3));
