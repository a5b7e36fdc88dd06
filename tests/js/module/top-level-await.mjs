import "./fixtures/after-slow.mjs";
import "./fixtures/sibling.mjs";

assertEquals(order.join(), "slow starts,sibling,slow ends,parent");
const first = await assertRejects(RangeError, import("./fixtures/imports-failure.mjs"));
assertEquals(await assertRejects(RangeError, import("./fixtures/fails-late.mjs")), first);
