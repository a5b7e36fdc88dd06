// An arguments object keeps its parameters' environment out of the pool.
function leak(a) { return arguments; }
const first = leak(1), second = leak(2);
assertEquals(first[0], 1);
assertEquals(second[0], 2);
