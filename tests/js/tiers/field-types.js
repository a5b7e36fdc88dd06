// A field that has only held one type is loaded with no test. Each way of storing another must end that.
const stores = [
  "box.value = odd",
  "box[key] = odd",
  "Object.assign(box, { value: odd })",
  "Reflect.set(box, key, odd)",
  "Object.defineProperty(box, key, { value: odd })",
  "put(box, odd)",
  "box = new Box(odd)",
  "delete box.value; box.value = odd",
  "box.hide(odd); box.value = box.reveal()",
];
let copies = 0;
for (const [usual, odd] of [["i", "0.5"], ["i", "'text'"], ["[i]", "null"], ["'s' + i", "7"], ["i > 3", "[1]"]]) {
  for (const store of stores) {
    const got = Function("odd", `// ${copies++}
      class Box {
        #hidden;
        constructor(value) { this.value = value; }
        hide(value) { this.#hidden = value; }
        reveal() { return this.#hidden; }
      }
      const key = "value", put = (box, value) => { box.value = value; }, boxes = [];
      function show(box) { return typeof box.value + (box.value + 1); }
      for (let i = 0; i < 9000; i++) {
        const box = boxes[i & 7] = new Box(${usual});
        put(box, box.value);
        show(boxes[0]);
      }
      let box = boxes[0];
      ${store};
      return show(box);`)(eval(odd));
    const want = typeof eval(odd) + (eval(odd) + 1);
    if (got !== want) throw new Error(`${store} of ${odd} after ${usual}: got ${got}, want ${want}`);
  }
}
console.log("ok");
