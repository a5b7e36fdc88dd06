// Powers that people compare with literals.
for (let exponent = -323; exponent <= 308; exponent++) {
  assertEquals(10 ** exponent, Number(`1e${exponent}`));
  assertEquals(Math.pow(-10, exponent), Number(`${exponent % 2 ? "-" : ""}1e${exponent}`));
  if (exponent > -308) assertEquals(Math.log10(10 ** exponent), exponent);
}
for (let exponent = -1074, power = Number.MIN_VALUE; exponent < 1024; exponent++, power *= 2) {
  assertEquals(2 ** exponent, power);
  assertEquals(Math.log2(power), exponent);
}
for (let base = 2; base < 40; base++) {
  for (let exponent = 0; exponent < 60; exponent++) {
    assertEquals(base ** exponent, Number(BigInt(base) ** BigInt(exponent)));
  }
  assertEquals((base ** 2) ** 1.5, base ** 3);
  assertEquals(Math.cbrt(base ** 3), base);
}
assertEquals(Math.exp(1), Math.E);
assertEquals(Math.exp(-0), 1);
assertEquals(Math.exp(709.782712893384), 1.7976931348622732e308);
assertEquals(Math.exp(709.7827128933841), Infinity);
assertEquals(Math.exp(-745.1332191019411), Number.MIN_VALUE);
assertEquals(Math.exp(-745.1332191019412), 0);
assertEquals(2 ** -1075, 0);
assertEquals((-8) ** (1 / 3), NaN);
assertEquals((-1) ** 2 ** 63, 1);
assertEquals((-1) ** -(2 ** 53 - 1), -1);
assertEquals((1 + 2 ** -52) ** 2 ** 52, 2.718281828459045);
