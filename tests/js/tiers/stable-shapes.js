// A shape that no object has left is not tested again after a call. Each callee here makes the object leave it.
const changes = {
  add: point => { point.z = 1; point.x = 7; },
  remove: point => { delete point.x; },
  removeLast: point => { delete point.y; point.other = 9; },
  getter: point => Object.defineProperty(point, "x", { get: () => 7 }),
  freeze: point => Object.freeze(point),
  prototype: point => Object.setPrototypeOf(point, { extra: 5 }),
  makePrototype: point => { Object.create(point); delete point.x; },
};
let copies = 0;
for (const [name, change] of Object.entries(changes)) {
  const make = rounds => Function("change", `// ${copies++}
    class Point { constructor(x, y) { this.x = x; this.y = y; } }
    const callees = Array.from({ length: 12 }, (_, i) => Function("point, change", "change?.(point); // " + i));
    function use(point, i, change) {
      const before = point.x;
      callees[i % 12](point, change);
      const after = [before, point.x, point.y, point.extra];
      try { point.y = 3; } catch { after.push("threw"); }
      return after.join() + point.y;
    }
    for (let i = 0; i < ${rounds}; i++) use(new Point(1, 2), i);
    return use(new Point(1, 2), 0, change);`);
  const [cold, hot] = [make(0)(change), make(12000)(change)];
  if (cold !== hot) throw new Error(`${name}: got ${hot}, want ${cold}`);
}
console.log("ok");
