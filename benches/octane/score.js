// Runs the loaded program under Octane's own timing, and prints its score. Latency is left out.
;BenchmarkSuite.RunSuites({
  NotifyResult: function (name, score) {
    if (name === BenchmarkSuite.suites[0].name) console.log("score " + score);
  },
  NotifyError: function (name, error) {
    throw error;
  },
});
console.log("passed");
