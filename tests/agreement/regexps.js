// Seeded random patterns, each over narrow and wide inputs. The result has a line for each pattern.
let seed = globalThis.SEED ?? 1;
function below(count) {
  seed = (Math.imul(seed, 1103515245) + 12345) >>> 0;
  return (seed >>> 8) % count;
}
const pick = (choices) => choices[below(choices.length)];
const repeat = (most, make) => Array.from({ length: below(most + 1) }, make);

const ATOMS = String.raw`a a b b c ab abc abcab é Ā . . [ab] [^a] [^b\n] [a-cĀ] \w \W \s \S \d [^] [] \1 \2`.split(" ");
const UNICODE_ATOMS = String.raw`😀 😁a [😀-😂] [^😀] [a😁] \ud83d \ude00 [\ud800-\udbff] \p{L} \P{Ll} ſ k`.split(" ");
let atoms = ATOMS;
const ASSERTIONS = String.raw`^ $ \b \B`.split(" ");
const QUANTIFIERS = "* + ? {2} {0,2} {1,3} {2,} {0,20}".split(" ");

function term(depth) {
  const kind = below(depth > 0 ? 12 : 7);
  if (kind === 0) return pick(ASSERTIONS);
  if (kind === 7) return `(?${pick(["=", "!", "<=", "<!"])}${alternatives(depth - 1)})`;
  const atom = kind < 7 ? pick(atoms) : `(${pick(["", "?:"])}${alternatives(depth - 1)})`;
  return below(2) ? atom : atom + pick(QUANTIFIERS) + pick(["", "", "?"]);
}
function alternatives(depth) {
  const sequence = () => repeat(3, () => term(depth)).join("");
  return [sequence(), ...repeat(below(3), sequence)].join("|");
}

const NARROW = ["a", "a", "a", "b", "b", "c", "abc", "A", " ", "\n", "1", "é"];
const WIDE = [...NARROW, "Ā", "\u2028", "\u3000", "😀", "😀", "😁", "\ud83d", "\ude00", "ſ", "\u212a", "𐐨"];
const lines = [];
for (let count = globalThis.PATTERNS ?? 400; count > 0; count--) {
  const isUnicode = below(2) === 0;
  const flags = (isUnicode ? "du" : "d") + [..."gimsy"].filter(() => below(4) === 0).join("");
  atoms = isUnicode ? [...ATOMS, ...UNICODE_ATOMS] : ATOMS;
  let source = term(2) + alternatives(2);
  // A Unicode mode refuses a reference to a group that is not there.
  if (isUnicode && /\\[12]/.test(source)) source += "()()";
  const regexp = new RegExp(source, flags);
  const results = repeat(16, () => {
    // Inputs are short where a repeated group could take exponential time.
    const padding = below(8) || /\)[*+{]/.test(regexp.source) ? "" : "-".repeat(40);
    const units = pick([NARROW, WIDE]);
    const input = padding + repeat(7, () => pick(units)).join("").slice(0, 7);
    regexp.lastIndex = below(3);
    return regexp.exec(input)?.indices;
  });
  lines.push(`${regexp} ${JSON.stringify(results)}`);
}

// More backtracking than compiled code has stack for, and more classes than it has tables for.
lines.push(/^(?:a|ab)*(b|c)$/.exec("a".repeat(5000) + "c")[1]);
const kept = Array.from({ length: 600 }, (_, index) => {
  const members = [..."abcdefghij"].filter((_, bit) => (index >> bit) & 1);
  return new RegExp(`[${members.join("")}xz]+`);
});
lines.push(kept.map((regexp) => regexp.exec("jihgfedcbax")).join(), kept[5].exec("cab"));
lines.join("\n");
