// This client's row of `make bench-keys`.
import assert from "node:assert/strict";
import { openClient, startServer } from "./harness.js";

const cleanups = [];
const scope = { after: (cleanup) => cleanups.push(cleanup) };
const keys = Array.from({ length: 100_000 }, (_, index) => `user-${index}`);
const experiment = { distribution: "multinomial", weights: [0.9, 0.1], seed: "checkout-test" };

/** Returns the shortest time in milliseconds, and the arms. */
async function measureShortest(runCount, assignArms) {
  let [shortest, arms] = [Infinity, undefined];
  for (let run = 0; run < runCount; run++) {
    const start = performance.now();
    arms = await assignArms();
    shortest = Math.min(shortest, performance.now() - start);
  }
  return [shortest, arms];
}

try {
  const client = openClient(scope, (await startServer(scope, "--threads=1")).address);
  const [keyedMs, keyed] = await measureShortest(10, async () => {
    return (await client.sample({ ...experiment, shape: [keys.length, 1], keys })).values;
  });
  const [batchedMs, batched] = await measureShortest(1, async () => {
    const results = await client.batch(keys.map((key) => ({ ...experiment, shape: 1, path: [key] })));
    return BigInt64Array.from(results, ({ value }) => value.values[0]);
  });
  assert.deepEqual(keyed, batched);
  console.log(`| TypeScript | ${keyedMs.toFixed(1)} | ${batchedMs.toFixed(0)} | ${(batchedMs / keyedMs).toFixed(0)} |`);
} finally {
  for (const cleanup of cleanups) await cleanup();
}
