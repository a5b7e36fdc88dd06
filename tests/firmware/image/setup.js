// This runs when the firmware is built. The firmware calls `main`.
class Blinker {
  #turns = 0;
  blink() { setLed(0, ++this.#turns % 2 === 1); }
}

const blinker = new Blinker();
const squares = new Map([1, 2, 3].map((n) => [n, n * n]));

function main() {
  blinker.blink();
  print("from the image:", [...squares.values()].map((square) => square + readLeds()).join());
}
