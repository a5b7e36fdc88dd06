const show = ({ value, done }) => `${value} ${done}`;
function* guarded() {
  try {
    yield 1;
  } finally {
    yield "cleanup";
  }
}

const started = guarded();
assertEquals(show(started.next()), "1 false");
assertEquals(show(started.return(7)), "cleanup false");
assertEquals(show(started.next()), "7 true");
assertEquals(show(started.next()), "undefined true");

const fresh = guarded();
assertThrows(RangeError, () => fresh.throw(new RangeError()));
assertEquals(show(fresh.return(8)), "8 true");

const reentrant = (function* () {
  reentrant.next();
})();
assertThrows(TypeError, () => reentrant.next());
