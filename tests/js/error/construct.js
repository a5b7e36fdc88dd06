assertEquals(String(new TypeError("bad")), "TypeError: bad");
assertEquals(String(RangeError()), "RangeError");
assertEquals(new Error("outer", { cause: 0 }).cause, 0);
assert(!("cause" in new Error("outer", {})));
assertEquals(Object.keys(new Error("hidden", { cause: 1 })).length, 0);
assertEquals(new AggregateError(new Array(1, 2), "both").errors.join(), "1,2");

const suppressed = new SuppressedError("new", "old", "text");
assertEquals([suppressed.error, suppressed.suppressed, suppressed.message].join(), "new,old,text");

assert(Error.isError(new (class extends URIError {})()));
assert(!Error.isError(Object.create(Error.prototype)));
