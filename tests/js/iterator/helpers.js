// Helpers are lazy, compose, and close what they have open, innermost first.
const closed = [];
function counting(name) {
  let count = 0;
  return Iterator.from({
    next: () => ({ value: count++, done: false }),
    return: () => (closed.push(name), {}),
  });
}

const squares = counting("a").drop(1).filter((n) => n % 2).map((n) => n * n);
assertEquals(squares.take(3).toArray().join(), "1,9,25");
assertEquals(closed.splice(0).join(), "a");

const flattened = counting("outer").flatMap(() => counting("inner"));
flattened.next();
flattened.return();
assertEquals(closed.splice(0).join(), "inner,outer");

assertEquals([...Iterator.zip([counting("a"), ["x", "y"], counting("b")])].join("|"), "0,x,0|1,y,1");
assertEquals(closed.splice(0).join(), "b,a");
assertEquals([...Iterator.zip([[1], [2, 3]], { mode: "longest", padding: [9] })].join("|"), "1,2|9,3");
assertThrows(TypeError, () => [...Iterator.zip([[1], [2, 3]], { mode: "strict" })]);

const five = () => Iterator.concat([1, 2], [], [3, 4, 5]);
assertEquals(five().chunks(2).toArray().join("|"), "1,2|3,4|5");
assertEquals(five().windows(4).toArray().join("|"), "1,2,3,4|2,3,4,5");
assertEquals(five().windows(4, "allow-partial").toArray().join("|"), "1,2,3,4|2,3,4,5");
assertEquals(five().windows(9, "allow-partial").toArray().join("|"), "1,2,3,4,5");
assertEquals(five().includes(2, 2), false);
