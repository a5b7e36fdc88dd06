// Keeps all that it makes. Running out of memory cannot be caught.
(() => {
  const kept = [];
  for (;;) {
    try {
      kept.push({ text: `item ${kept.length}` });
    } catch {
      print("caught");
    }
  }
})();
