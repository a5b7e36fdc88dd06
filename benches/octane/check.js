// Runs the loaded program just long enough to reach its own checks, which throw.
;BenchmarkSuite.suites.forEach(function (suite) {
  // NavierStokes checks its fifteenth frame; the others check each run, or when they are torn down.
  var iterations = suite.name === "NavierStokes" ? 15 : 1;
  BenchmarkSuite.ResetRNG();
  suite.benchmarks.forEach(function (benchmark) {
    benchmark.Setup();
    for (var i = 0; i < iterations; i++) benchmark.run();
    benchmark.TearDown();
  });
});
console.log("passed");
