// The shell functions that Octane's programs expect to find.
if (typeof print === "undefined") globalThis.print = console.log;
if (typeof read === "undefined") {
  globalThis.read = function (file) {
    throw new Error("cannot read " + file);
  };
}
