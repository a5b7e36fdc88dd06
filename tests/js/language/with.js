// The `with` statement.

(function () {
  var x = "variable";
  const object = { x: "property", self() { return this; } };
  let read;
  with (object) {
    assertEquals(self(), object);
    var x = "assigned";
    read = () => x;
  }
  assertEquals(`${x},${object.x},${read()}`, "variable,assigned,assigned");
  delete object.x;
  assertEquals(read(), "variable");
})();

(function () {
  const keys = "outer";
  with ([1, 2]) assertEquals(`${keys},${length}`, "outer,2");
})();

assertThrows(TypeError, () => {
  with (null);
});
