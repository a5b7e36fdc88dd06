// ASCII text is compared by a table. A shared wide prefix takes the same text the general way.
let seed = 1;
const random = (count) => (seed = (seed * 48271) % 2147483647) % count;
const units = [..."aAbBchCHlLzZ019 _-,.$~", "\t", "\x01", "é", "·"];
const word = () => Array.from({ length: random(5) }, () => units[random(units.length)]).join("");
const collators = [
  ["en"], ["cs"], ["da"], ["de-u-co-phonebk"], ["ru"], ["en", { sensitivity: "base" }], ["en", { sensitivity: "case" }],
  ["en", { caseFirst: "upper" }], ["en", { numeric: true }], ["en", { ignorePunctuation: true }],
].map((request) => new Intl.Collator(...request));
for (let round = 0; round < 300; round++) {
  const left = word(), right = round % 3 ? word() : left.toUpperCase();
  for (const { compare } of collators) assertEquals(compare(left, right), compare(`中${left}`, `中${right}`));
}
const visible = Array.from({ length: 95 }, (_, index) => String.fromCharCode(32 + index));
assertEquals(
  visible.sort(collators[0].compare).join(""),
  " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789aAbBcCdDeEfFgGhHiIjJkKlLmMnNoOpPqQrRsStTuUvVwWxXyYzZ",
);
