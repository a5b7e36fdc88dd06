// `typeof`, comparisons with literals and templates, on values that the hot code has not met.
function same(got, want) { if (!Object.is(got, want)) throw new Error(`got ${String(got)}, want ${String(want)}`); }
function warm(step) { for (let i = 0; i < 30000; i++) step(i); }

const kind = (value) => typeof value, isObject = (value) => typeof value === "object";
warm((i) => same(kind(i) + isObject([]), "numbertrue"));
const samples = [[1.5, "number"], [null, "object"], [kind, "function"], [new Proxy(kind, {}), "function"], [new Proxy({}, {}), "object"], [1n, "bigint"], [Symbol(), "symbol"], [undefined, "undefined"], ["", "string"]];
for (const [value, name] of samples) same(`${kind(value)} ${isObject(value)}`, `${name} ${name === "object"}`);

function classify(word) {
  switch (word) {
    case "a": return 1;
    case "a rather longer word": return 2;
    case "€": return 3;
    default: return 0;
  }
}
warm((i) => same(classify("ab"[i & 1]), 1 - (i & 1)));
let tail = "longer word";
same([classify("a rather " + tail), classify("€a rather longer word".slice(1)), classify("x€"[1]), classify("a rather longer worD"), classify(new String("a")), classify(97)].join(), "2,2,3,0,0,0");

const pointAt = (text, at) => `${text.codePointAt(at)} ${text.at(at)}`;
warm(() => same(pointAt("abc", 1), "98 b"));
same([pointAt("abc", -1), pointAt("abc", 3), pointAt("a😀", 1), pointAt("a\ud83d", 1)].join(), "undefined c,undefined undefined,128512 \ud83d,55357 \ud83d");

const edges = (text) => `${+text.startsWith("ab")}${+text.endsWith("\0\0")}${+text.endsWith("")}`;
warm(() => same(edges("abc"), "101"));
same(["ab", "a", "", "\0", "b\0\0", "ab€\0\0", "ab" + tail + tail, new String("ab")].map(edges).join(), "101,001,001,001,011,111,101,101");

// Against one character, whatever the other string's length, width and form.
{
  const place = (text) => `${+(text < "m")}${+(text <= "m")}${+(text > "m")}${+("m" <= text)}${+(text < "\0")}${+(text > "\xff")}`;
  warm((i) => same(place("az"[i & 1]), i & 1 ? "001100" : "110000"));
  const rope = (first) => first + "x".repeat(40) + "y".repeat(40);
  const texts = ["", "\0", "l\xff", "m", "m\0", "\xff", "\xff\0", "\u016d", "a\u0100", rope("a"), rope("m")];
  same(texts.map(place).join(" "), "110010 110000 110000 010100 001100 001100 001101 001101 110000 110000 001100");
}
console.log("ok");
