// What every script under js/ can use. It ignores globals that a test may have patched.
{
  const { is } = Object;
  const Failure = Error;
  const text = String;
  const show = (value) => (is(value, -0) ? "-0" : typeof value === "string" ? `"${value}"` : text(value));
  let unfinished = 0;

  globalThis.assert = (condition, message = "assertion failed") => {
    if (!condition) throw new Failure(message);
  };

  /** Compares as `Object.is` does. */
  globalThis.assertEquals = (actual, expected) => {
    if (!is(actual, expected)) throw new Failure(`got ${show(actual)}, expected ${show(expected)}`);
  };

  /** Gives what was thrown. */
  globalThis.assertThrows = (type, action) => {
    try {
      action();
    } catch (thrown) {
      if (thrown?.constructor === type) return thrown;
      throw new Failure(`got ${show(thrown)}, expected ${type.name}`);
    }
    throw new Failure(`nothing was thrown, expected ${type.name}`);
  };

  /** Gives the reason. */
  globalThis.assertRejects = async (type, promise) => {
    const { reason } = await promise.then(
      () => assert(false, `nothing was rejected, expected ${type.name}`),
      (reason) => ({ reason }),
    );
    assertEquals(reason?.constructor, type);
    return reason;
  };

  /** Runs an async function, which fails the test if it throws or never finishes. */
  globalThis.asyncTest = async (body) => {
    unfinished++;
    await body();
    unfinished--;
  };

  globalThis.assertAllFinished = () => assert(unfinished === 0, "an async test never finished");
}
