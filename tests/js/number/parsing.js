assertEquals(parseInt("\u2003 -0x1fz"), -31);
assertEquals(parseInt("0x", 16), NaN);
assertEquals(parseInt("zz", 36), 1295);
assertEquals(parseInt("1", 1), NaN);
assertEquals(parseInt("9007199254740993000001"), 9007199254740993000001);
assertEquals(parseInt(1e21), 1);
assertEquals(parseInt(5e-7), 5);
assertEquals(parseInt(-7.9), -7);
assertEquals(1 / parseInt("-0"), -Infinity);

assertEquals(parseFloat("1.5e3px"), 1500);
assertEquals(parseFloat("1e+"), 1);
assertEquals(parseFloat("-.5.5"), -0.5);
assertEquals(parseFloat("-Infinity and beyond"), -Infinity);
assertEquals(parseFloat(".e1"), NaN);
assertEquals(parseFloat("12\u20ac"), 12);
assertEquals(1 / parseFloat(-0), Infinity);

// Wide text takes another route. The last digit here, far past the 768th, breaks a tie.
const inWideText = (text) => Number(`\u2003${text}`);
const tie = `9007199254740993.${"0".repeat(900)}`;
for (const text of [tie, `${tie}1`, "-.5E+1", "+5.", "000.001e3", "-0", "1e99999999999999999999", ".", "1e", "e1", "1.2.3", "+-1"]) {
  assertEquals(inWideText(text), Number(text));
}
assertEquals(inWideText(`${tie}1`), 2 ** 53 + 2);
