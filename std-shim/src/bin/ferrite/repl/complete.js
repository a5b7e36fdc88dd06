// Lists the names that can follow `path`. With no path, those `words` that are variables count too.
(path, words) => {
  const evaluate = eval;
  const isVariable = (word) => {
    try {
      Function(`"use strict"; let ${word}`);
      evaluate(word);
      return true;
    } catch {
      return false;
    }
  };
  const names = new Set(path === "" ? words.filter(isVariable) : []);
  let holder = Object(path === "" ? globalThis : evaluate(path.slice(0, -1)));
  for (; holder !== null; holder = Object.getPrototypeOf(holder)) {
    for (const name of Object.getOwnPropertyNames(holder)) names.add(name);
  }
  return [...names].sort();
};
