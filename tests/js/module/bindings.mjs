import increment, { count, "odd name" as odd } from "./fixtures/counter.mjs";
import * as barrel from "./fixtures/barrel.mjs";
import data from "./fixtures/data.json" with { type: "json" };

increment();
assertEquals([count, odd, barrel.count, barrel.counter.count].join(), "1,1,1,1");
assertEquals(increment.name, "default");
assertThrows(TypeError, () => count++);
assertThrows(TypeError, () => barrel.count++);
assertEquals(Object.keys(barrel).join(), "count,counter,odd name");
assertEquals(barrel[Symbol.toStringTag], "Module");
assertEquals(data.answer[0], 42);
assertEquals(import.meta, import.meta);
