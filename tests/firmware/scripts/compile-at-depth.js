// Has the compiler start at many depths near the end of the stack, past which the firmware faults.
let compiled = 0, declined = 0;
function descend() {
  try {
    +{ valueOf: descend };
  } catch {}
  try {
    compiled += new Function("x", "const [{ a }, b = 1.5e-7] = [new class { a = 1; }]; return x * a")(1);
  } catch (error) {
    if (error instanceof RangeError) declined++;
  }
  return 1;
}
// Each takes another amount of the stack.
const detours = [(f) => f(), (f) => JSON.stringify({ toJSON: f }), (f) => +{ toString: f }, (f) => [1, 2].sort(f)];
for (const outer of detours) for (const inner of detours) outer(() => void inner(descend));
print(compiled > 0, declined > 0);
