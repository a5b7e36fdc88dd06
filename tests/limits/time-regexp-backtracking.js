/^(a+)+$/.test("a".repeat(100) + "b");
