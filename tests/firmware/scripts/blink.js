// Blinks from an interval, until a task that sleeps stops it.
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const seen = [];
const blinker = setInterval(() => {
  setLed(0, seen.length % 2 === 0);
  seen.push(readLeds() & 1);
}, 20);
sleep(90).then(() => {
  clearInterval(blinker);
  print("blinked", seen.join(" "));
});
