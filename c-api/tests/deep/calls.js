// Calls that are inlined into each other.
let chain = (x) => x + 1;
for (let i = 0; i < 40; i++) chain = new Function("next", `return (x) => [x].map(next)[0] + ${i}`)(chain);
let plain = (x) => x + 1;
for (let i = 0; i < 40; i++) plain = new Function("next", `return (x) => next(x) + ${i}`)(plain);
for (let i = 0; i < 20; i++) plain(i), i % 2 || chain(i);
