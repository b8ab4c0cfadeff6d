import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { Status } from "@variate/client";
import { assertSameBytes, repository, startClient } from "./harness.js";

test("the conformance receipts", async (t) => {
  const client = await startClient(t);
  const lines = (await readFile(`${repository}/tests/conformance/receipts.jsonl`, "utf8")).trim().split("\n");
  const dtypes = new Set();
  for (const line of lines) {
    const { name } = JSON.parse(line);
    const tensor = await client.replay(line).catch((cause) => assert.fail(`${name}: ${cause}`));
    assert(await client.verify(JSON.stringify(tensor.receipt())), name);
    dtypes.add(tensor.dtype);
  }
  assert.equal(dtypes.size, 13);
});

test("the receipt of an unseeded draw", async (t) => {
  const client = await startClient(t);
  const loc = Float64Array.of(1, 2);
  const request = { distribution: "normal", shape: [2 ** 20, 2], loc };
  const tensor = await client.sample(request);
  assert.deepEqual(await client.record({ ...request, seed: tensor.seed }), tensor.receipt());
  loc[0] = 5;
  const receipt = tensor.receipt();
  assert.equal(receipt.request.algorithm, "v1");
  const saved = `\ufeff${JSON.stringify({ ...receipt, sha256: receipt.sha256.toUpperCase() })}\r\n`;
  assertSameBytes((await client.replay(saved)).values, tensor.values);

  const wrong = { ...receipt, sha256: "0".repeat(64) };
  assert.equal(await client.verify(wrong), false);
  await assert.rejects(client.replay(wrong), { code: Status.DATA_LOSS });
});

test("the shared receipt cases", async (t) => {
  const client = await startClient(t);
  const lines = (await readFile(`${repository}/tests/clients/receipt_cases.jsonl`, "utf8")).trim().split("\n");
  for (const { name, text, error } of lines.map((line) => JSON.parse(line))) {
    if (error)
      await assert.rejects(client.verify(text), { code: Status.INVALID_ARGUMENT, message: new RegExp(error) }, name);
    else assert(await client.verify(JSON.stringify((await client.replay(text)).receipt())), name);
  }
});
