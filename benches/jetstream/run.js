// Times all the iterations, the first included, and not the loading. A workload throws if a result is wrong.
(async () => {
  const { iterations } = JetStream, benchmark = new Benchmark({ iterationCount: iterations });
  await benchmark.init?.();
  // WSL has no iterations of its own: after its library is built, each is another share of its tests.
  const runShare = (index) => {
    if (index === 0) return benchmark.buildStdlib();
    Object.keys(tests).sort().filter((_, position) => position % 25 === index - 1).forEach((name) => tests[name]());
  };
  let milliseconds = 0;
  for (let index = 0; index < iterations; index++) {
    await benchmark.prepareForNextIteration?.();
    JetStream.reseed?.();
    const start = performance.now();
    await (benchmark.buildStdlib ? runShare(index) : benchmark.runIteration(index));
    milliseconds += performance.now() - start;
  }
  benchmark.validate?.(iterations);
  JetStream.log(`seconds ${milliseconds / 1000}\npassed`);
})().catch((error) => JetStream.log(`${error}\n${error.stack}`));
