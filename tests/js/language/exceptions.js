// `try`, `catch` and `finally`, with every way of leaving them.

function leave(how, log) {
  for (let turn = 0; turn < 2; turn++) {
    try {
      try {
        if (how === "return") return "returned";
        if (how === "break") break;
        if (how === "continue") continue;
        if (how === "throw") throw "thrown";
      } finally {
        log.push("inner");
      }
      log.push("after");
    } catch (error) {
      log.push(error);
    } finally {
      log.push("outer");
    }
  }
  return "ended";
}
function trace(how) {
  const log = [];
  log.push(leave(how, log));
  return log.join();
}
assertEquals(trace("return"), "inner,outer,returned");
assertEquals(trace("break"), "inner,outer,ended");
assertEquals(trace("continue"), "inner,outer,inner,outer,ended");
assertEquals(trace("throw"), "inner,thrown,outer,inner,thrown,outer,ended");
assertEquals(trace("none"), "inner,after,outer,inner,after,outer,ended");

// The returned value is fixed before `finally` runs, unless that returns too.
function keeps(x) {
  try {
    return x;
  } finally {
    x = 0;
  }
}
function overrides() {
  try {
    throw 1;
  } finally {
    return 2;
  }
}
assertEquals(keeps(5), 5);
assertEquals(overrides(), 2);

// An assignment that throws leaves its variable alone.
(function () {
  let x = "old";
  try {
    x = [1, x.missing.y];
  } catch {}
  try {
    x = { a: 1, b: x.missing.y };
  } catch {}
  assertEquals(x, "old");
})();

// Exceptions pass through native frames and accessors.
assertThrows(RangeError, () => "a".replace(/a/, () => ({ get x() { throw new RangeError(); } }).x));
assertThrows(RangeError, function recurse() {
  recurse();
});
