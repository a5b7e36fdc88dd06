// A bearing monitor: windowed FFTs of an accelerometer, band energies, and alarms with hysteresis.
const SIZE = 128, RATE = 3200;

class Spectrum {
  #re = new Float32Array(SIZE);
  #im = new Float32Array(SIZE);
  #window = Float32Array.from({ length: SIZE }, (_, i) => 0.5 - 0.5 * Math.cos(2 * Math.PI * i / (SIZE - 1)));
  magnitudes = new Float32Array(SIZE / 2);

  analyse(samples) {
    const re = this.#re, im = this.#im, bits = Math.log2(SIZE);
    const mean = samples.reduce((sum, sample) => sum + sample, 0) / SIZE;
    for (let i = 0; i < SIZE; i++) {
      let reversed = 0;
      for (let bit = 0; bit < bits; bit++) reversed |= (i >> bit & 1) << bits - 1 - bit;
      re[reversed] = (samples[i] - mean) * this.#window[i];
    }
    im.fill(0);
    for (let span = 1; span < SIZE; span *= 2) {
      for (let k = 0; k < span; k++) {
        const cos = Math.cos(Math.PI * k / span), sin = -Math.sin(Math.PI * k / span);
        for (let a = k; a < SIZE; a += 2 * span) {
          const b = a + span, x = re[b] * cos - im[b] * sin, y = re[b] * sin + im[b] * cos;
          re[b] = re[a] - x; im[b] = im[a] - y;
          re[a] += x; im[a] += y;
        }
      }
    }
    this.magnitudes.forEach((_, bin, all) => { all[bin] = Math.hypot(re[bin], im[bin]) * 4 / SIZE; });
    return this;
  }

  energy([low, high]) {
    const band = this.magnitudes.subarray(Math.ceil(low * SIZE / RATE), Math.floor(high * SIZE / RATE) + 1);
    return Math.sqrt(band.reduce((sum, magnitude) => sum + magnitude ** 2, 0));
  }

  get peak() {
    return this.magnitudes.indexOf(Math.max(...this.magnitudes)) * RATE / SIZE;
  }
}

function* accelerometer(frames) {
  const samples = new Int16Array(SIZE);
  let seed = 7;
  const noise = () => (seed = Math.imul(seed, 1103515245) + 12345 & 0x7fffffff) % 81 - 40;
  for (let frame = 0; frame < frames; frame++) {
    const wear = frame % 12 < 6 ? 0 : 90 * (frame % 12 - 5);
    for (let i = 0; i < SIZE; i++) {
      const t = 2 * Math.PI * (frame * SIZE + i) / RATE;
      samples[i] = 1000 + 400 * Math.sin(100 * t) + wear * Math.sin(925 * t) + noise();
    }
    yield samples;
  }
}

const bands = [
  { name: "imbalance", range: [50, 150], on: 600, off: 500 },
  { name: "looseness", range: [175, 500], on: 120, off: 80 },
  { name: "bearing", range: [800, 1100], on: 300, off: 150 },
].map((band) => ({ ...band, active: false, history: [] }));

const spectrum = new Spectrum(), events = [], peaks = new Set();
for (const samples of accelerometer(24)) {
  peaks.add(spectrum.analyse(samples).peak);
  for (const band of bands) {
    if (band.history.push(spectrum.energy(band.range)) > 3) band.history.shift();
    const median = band.history.toSorted((a, b) => a - b)[band.history.length >> 1];
    const active = median > (band.active ? band.off : band.on);
    if (active !== band.active) events.push(`${active ? "+" : "-"}${band.name}@${(20 * Math.log10(median)).toFixed(0)}dB`);
    band.active = active;
  }
}
print(`vibration ${events.join(" ")} peaks ${[...peaks].join("/")}`);
