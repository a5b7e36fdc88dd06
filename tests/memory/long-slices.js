// Pieces that are too long to be copied at once let go of their texts when memory is short.
const pieces = [];
for (let i = 0; i < 300; i++) {
  const text = `${i} page `.padEnd(1 << 20, i % 2 ? "text " : "тест ");
  pieces.push(text.slice(0, 3000), text.slice(-500));
}
const isRight = (piece, at) => piece.length === (at % 2 ? 500 : 3000) && (at % 2 || piece.startsWith(`${at / 2} page t`) || piece.startsWith(`${at / 2} page т`));
console.log(pieces.every(isRight) ? "ok" : "wrong");
