// This runs when the kernel is built. A script that the kernel runs can use what it leaves.
const primes = new Set();
for (let n = 2; n < 1000; n++) if (![...primes].some((prime) => n % prime === 0)) primes.add(n);

function primesIn(text) {
  return text.match(/\d+/g).filter((digits) => primes.has(Number(digits)));
}
