// A caller goes on calling a known function directly while that one's code is thrown away and made again.
var step = 1;
const padding = "x += 0; ".repeat(200);
const callee = Function("x", `${padding} if (x === -7) throw new RangeError(); return x + step;`);
function caller(x) { return callee(x) + 1; }
function check(from) {
  for (let i = from; i < from + 20000; i++) if (caller(i) !== i + step + 1) throw new Error(`wrong at ${i}`);
}
check(0);
step = 2;
try { caller(-7); throw new Error("no exception"); } catch (error) { if (!(error instanceof RangeError)) throw error; }
check(0);
check(0.5);
console.log("ok");
