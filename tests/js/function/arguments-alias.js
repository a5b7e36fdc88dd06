// A variable that is given `arguments` is that very object, whether or not the object has to be made.
function sum() {
  var total = 0, args = arguments, last = args.length - 1;
  for (let i = 0; i <= last; i++) total += args[i];
  return total;
}
assertEquals(sum(1, 2, 3), 6);

function early() {
  const before = args;
  var args = arguments;
  const again = args;
  args[0] = 7;
  args.length = 5;
  return [before, again === arguments, arguments[0], again.length, typeof args].join();
}
assertEquals(early(1), ",true,7,5,object");

function forward(first) {
  "use strict";
  const args = arguments;
  first = 100;
  return sum.apply(this, args);
}
assertEquals(forward(1, 2), 3);

function mapped(first) {
  var args = arguments;
  first = 100;
  return args[0];
}
assertEquals(mapped(1), 100);

function changed(...rest) {
  var args = arguments;
  for (var args of [[8]]);
  let kept = arguments;
  if (rest.length) kept = [9];
  return [args[0], kept[0], arguments[0]].join();
}
assertEquals(changed(1), "8,9,1");

assertThrows(ReferenceError, function () {
  args.length;
  const args = arguments;
});
