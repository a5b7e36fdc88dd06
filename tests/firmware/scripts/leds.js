// Drives the board's two LEDs through host functions, and reads their register back.
function* grayCode() {
  for (let count = 1; count <= 4; count++) yield (count ^ (count % 4 >> 1)) & 3;
}

const seen = [];
for (const code of grayCode()) {
  setLed(0, (code & 1) !== 0);
  setLed(1, (code & 2) !== 0);
  seen.push(readLeds());
}
print(`leds ${seen.join(" ")}`);

for (const misuse of [() => setLed(2, true), () => setLed("red", true)]) {
  try {
    misuse();
  } catch (error) {
    print(`${error}`);
  }
}
