// Compiles and discards code for as many seconds as its argument says, to show that memory stays flat.
// Each function is optimised, deoptimised, invalidated and dropped, with its class and its pattern.
const end = Date.now() + 1000 * Number(scriptArgs.at(-1));
let count = 0;
for (; Date.now() < end; count++) {
  const run = Function(`
    class Box { p${count} = ${count % 7}; get() { return this.p${count}; } }
    const pattern = /a+${count}$/;
    function sum(box, step) {
      let total = 0;
      for (let i = 0; i < 60000; i++) total += box.get() + step;
      return total;
    }
    const totals = [sum(new Box, 1), sum(new Box, 0.5)];
    Box.prototype.get = () => 0;
    for (let i = 0; i < 400; i++) if (!pattern.test("aaa${count}")) throw new Error("no match");
    return totals[0] - totals[1] + sum(new Box, 0);`);
  if (run() !== 30000) throw new Error("wrong sum");
}
console.log(count, "functions");
