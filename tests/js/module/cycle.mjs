import { early } from "./fixtures/back-edge.mjs";

export function hoisted() {
  return "ready";
}
export const late = 1;
assertEquals(early, "ready");
