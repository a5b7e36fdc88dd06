// Counts the primes below ten million with a sieve, and shows the last few.
function* primesBelow(limit) {
  const isComposite = new Uint8Array(limit);
  for (let n = 2; n < limit; n++) {
    if (isComposite[n]) continue;
    yield n;
    for (let multiple = n * 2; multiple < limit; multiple += n) isComposite[multiple] = 1;
  }
}

const primes = [...primesBelow(10_000_000)];
console.log(`${primes.length} primes, ending with ${primes.slice(-3).join(", ")}`);
