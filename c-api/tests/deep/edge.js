// Has each compiler start at every depth that is near the end of the budget.
let count = 0;
function compileSomething() {
  const f = new Function("x", `class A { #a = ${++count}; get a() { return this.#a; } }
    const [{ a }, b = 1.5e-7] = [new A()];
    for (let i = 0; i < 10; i++) x = /[a-f\\u0100]+(?<n>${count})|(?<=b)c/iu.test("abc") ? x + a : x * b;
    return x;`);
  f(1);
}
function descend(depth) {
  let below = 0;
  try {
    below = +{ valueOf: () => descend(depth + 1) };
  } catch {}
  try {
    if (below < 40) compileSomething();
  } catch {}
  return below + 1;
}
descend(0);
