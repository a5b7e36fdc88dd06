// A menu on a 128 x 64 monochrome display: widgets, a font, word wrapping, and only the changed pages sent.
const WIDTH = 128, HEIGHT = 64;
// Three columns of five dots for each glyph.
const FONT = {
  A: 0x7cbe, B: 0x2abf, C: 0x462e, D: 0x3a3f, E: 0x46bf, F: 0x04bf, G: 0x762e, H: 0x7c9f, I: 0x47f1, K: 0x6c9f,
  L: 0x421f, M: 0x7cdf, N: 0x783f, O: 0x3a2e, P: 0x08bf, R: 0x68bf, S: 0x26b2, T: 0x07e1, U: 0x7e1f, V: 0x3e0f,
  W: 0x7d9f, Y: 0x0f83, 0: 0x7e3f, 1: 0x43f2, 2: 0x5ebd, 3: 0x7eb5, 4: 0x7c87, 5: 0x76b7, 6: 0x76bf, 7: 0x7c21,
  8: 0x7ebf, 9: 0x7eb7, ".": 0x0200, ":": 0x0140, "%": 0x4889, ">": 0x1151,
};

class Screen {
  constructor() {
    this.dots = new Uint8Array(WIDTH * HEIGHT / 8);
    this.shown = this.dots.slice();
    this.sent = 0;
  }
  flip(x, y) {
    if (x >= 0 && x < WIDTH && y >= 0 && y < HEIGHT) this.dots[(y >> 3) * WIDTH + x] ^= 1 << (y & 7);
  }
  box({ x, y, width, height }) {
    for (let row = y; row < y + height; row++) for (let column = x; column < x + width; column++) this.flip(column, row);
  }
  text(x, y, text) {
    [...text.toUpperCase()].forEach((letter, index) => {
      for (let glyph = FONT[letter] ?? 0, dot = 0; glyph; glyph >>= 1, dot++) {
        if (glyph & 1) this.flip(x + 4 * index + Math.trunc(dot / 5), y + dot % 5);
      }
    });
  }
  flush() {
    for (let start = 0; start < this.dots.length; start += WIDTH) {
      const page = this.dots.subarray(start, start + WIDTH);
      if (page.every((byte, index) => byte === this.shown[start + index])) continue;
      this.shown.set(page, start);
      this.sent++;
    }
    this.dots.fill(0);
  }
}

const settings = { heat: 21, fan: 40, eco: false };

class Item {
  constructor(label) { this.label = label; }
  get value() { return ""; }
  draw(screen, y) { screen.text(2, y + 1, this.label.padEnd(30 - this.value.length) + this.value); }
  press() {}
}
class Toggle extends Item {
  get value() { return settings[this.label] ? "on" : "off"; }
  press() { settings[this.label] = !settings[this.label]; }
}
class Slider extends Item {
  constructor(label, { min = 0, max, step, unit }) { super(label); Object.assign(this, { min, max, step, unit }); }
  get value() { return settings[this.label].toFixed(this.step < 1 ? 1 : 0) + this.unit; }
  draw(screen, y) {
    super.draw(screen, y);
    screen.box({ x: 40, y: y + 3, width: Math.round(50 * (settings[this.label] - this.min) / (this.max - this.min)), height: 1 });
  }
  press() { settings[this.label] = settings[this.label] >= this.max ? this.min : settings[this.label] + this.step; }
}
class Menu extends Item {
  constructor(label, ...items) { super(label); this.items = items; this.selected = 0; }
  get value() { return ">"; }
  press(path) { path.push(this); }
  show(screen) {
    screen.text(0, 0, this.label);
    this.items.forEach((item, index) => item.draw(screen, 8 + 8 * index));
    screen.box({ x: 0, y: 8 + 8 * this.selected, width: 4, height: 7 });
  }
}

function wrap(text, columns) {
  return text.split(" ").reduce((lines, word) => {
    if (lines.length && lines.at(-1).length + word.length < columns) lines[lines.length - 1] += " " + word;
    else lines.push(word);
    return lines;
  }, []);
}

const help = wrap("Turn the knob to choose a line and press it to change the value. Hold it down to go back.", 24);
const path = [new Menu("main",
  new Menu("climate", new Slider("heat", { min: 16, max: 24, step: 0.5, unit: "C" }), new Slider("fan", { max: 100, step: 20, unit: "%" })),
  new Toggle("eco"),
  new Menu("help", ...help.map((line) => new Item(line))))];
const screen = new Screen();
let checksum = 0;
for (let event = 0; event < 60; event++) {
  const menu = path.at(-1);
  switch ("tpptpptbtptpttbt"[event % 16]) {
    case "t": menu.selected = (menu.selected + 1) % menu.items.length; break;
    case "p": menu.items[menu.selected].press(path); break;
    default: if (path.length > 1) path.pop();
  }
  path.at(-1).show(screen);
  screen.flush();
  checksum = (checksum * 31 + screen.shown.reduce((sum, byte) => sum + byte)) % 1000003;
}
print(`display ${screen.sent} ${checksum} ${Object.values(settings)}`);
