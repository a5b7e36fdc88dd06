// Exact ties round away from zero; anything else follows the double's exact value.
assertEquals((0.5).toFixed(0), "1");
assertEquals((2.5).toFixed(0), "3");
assertEquals((-2.5).toFixed(0), "-3");
assertEquals((1.005).toFixed(2), "1.00");
assertEquals((99.996).toFixed(2), "100.00");
assertEquals((0.006).toFixed(2), "0.01");
assertEquals((0.0006).toFixed(2), "0.00");
assertEquals((-1e-9).toFixed(2), "-0.00");
assertEquals((-0).toFixed(1), "0.0");
assertEquals((0.1).toFixed(30), "0.100000000000000005551115123126");
assertEquals((1e21).toFixed(2), "1e+21");
assertEquals((999999999999999868928).toFixed(100).length, 122);

assertEquals((25).toPrecision(1), "3e+1");
assertEquals((999.9).toPrecision(3), "1.00e+3");
assertEquals((0.000001234).toPrecision(2), "0.0000012");
assertEquals((0.0000001234).toPrecision(2), "1.2e-7");
assertEquals((0).toPrecision(3), "0.00");
assertEquals(Number.MIN_VALUE.toPrecision(5), "4.9407e-324");
assertEquals(Number.MAX_VALUE.toExponential(), "1.7976931348623157e+308");
assertEquals(Number.MIN_VALUE.toExponential(), "5e-324");
assertEquals((1e23).toExponential(), "1e+23");
assertEquals((0).toExponential(2), "0.00e+0");

assertEquals((-255).toString(16), "-ff");
assertEquals((0.1).toString(16), "0.1999999999999a");
assertEquals((1 / 3).toString(3), "0.1");
assertEquals((2 ** 70).toString(32), "1" + "0".repeat(14));
assertEquals(Number.MIN_VALUE.toString(2), "0." + "0".repeat(1073) + "1");
assertEquals(Number.MAX_VALUE.toString(2), "1".repeat(53) + "0".repeat(971));

assertThrows(RangeError, () => (1).toFixed(101));
assertThrows(RangeError, () => (1).toPrecision(0));
assertThrows(RangeError, () => (1).toString(37));
