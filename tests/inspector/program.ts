interface Order { price: number; count: number }

function total(order: Order): number {
  let sum: number = order.price * order.count;
  return sum;
}

function hot(turn: number): number {
  const doubled: number = turn * 2;
  return doubled;
}

console.log("total", total({ price: 3, count: 4 }));
let isRunning: boolean = true;
for (let turn = 0; isRunning; turn++) {
  if (hot(turn % 1000) < 0) isRunning = false;
  if (turn === 500_000) console.log("hot");
}
const timer = setInterval((): void => {}, 60_000);
Object.assign(globalThis, { timer });
console.log("waiting");
