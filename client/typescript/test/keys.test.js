import assert from "node:assert/strict";
import { test } from "node:test";
import { Status } from "@variate/client";
import { startClient } from "./harness.js";

test("a row equals the request with its key in the path", async (t) => {
  const client = await startClient(t);
  const top = 2n ** 64n - 1n;
  const drawRow = async (key) => [...(await client.normal(3, { seed: 1, path: [key].flat() })).values];
  for (const [keys, equivalent = keys] of [
    [["é", ""]],
    [[-3, 2n ** 62n + 1n]],
    [[top, -1]],
    [["7", 7]],
    [[["path", 12], []]],
    [
      [
        [7, -1],
        [2n ** 62n + 1n, 0],
      ],
    ],
    [
      [
        [7, 1],
        [top, 0],
      ],
    ],
    [[[7, 1], [7]]],
    [[[], []]],
    [Int16Array.of(-3, 4), [-3, 4]],
    [
      { values: BigUint64Array.of(top, 2n, 3n, 4n), shape: [2, 2] },
      [
        [top, 2],
        [3, 4],
      ],
    ],
  ]) {
    const tensor = await client.normal([2, 3], { seed: 1, keys });
    assert.deepEqual([...tensor.values], (await Promise.all(equivalent.map(drawRow))).flat());
    assert(await client.verify(tensor.receipt()));
  }
});

test("invalid keys are rejected by name", async (t) => {
  const client = await startClient(t);
  for (const [keys, message] of [
    ["ab", /keys.*one key for each row/],
    [null, /keys.*one key for each row/],
    [new Set(["a", "b"]), /keys.*one key for each row/],
    [["a", "\ud800"], /keys\[1\].*Unicode/],
    [[1, 2 ** 53], /keys\[1\].*bigint/],
    [[1, ["a", 1.5]], /keys\[1\]\[1\]/],
    [Object.assign(["a"], { length: 2 }), /keys\[1\]/],
    [Float64Array.of(1, 2), /keys/],
    [[], /keys/],
  ]) {
    await assert.rejects(client.normal(2, { keys }), { code: Status.INVALID_ARGUMENT, message });
  }
});
