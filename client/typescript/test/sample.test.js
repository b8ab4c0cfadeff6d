import assert from "node:assert/strict";
import { test } from "node:test";
import { Status, toFloat32 } from "@variate/client";
import { assertSameBytes, waitUntil, newNormalRequest, openClient, startClient, startServer } from "./harness.js";

test("every distribution of the server has a method", async (t) => {
  const client = await startClient(t);
  const { distributions } = await client.serverInfo();
  assert(distributions.includes("truncated_normal"));
  for (const name of distributions) {
    assert.equal(typeof client[name.replace(/_(.)/g, (_, letter) => letter.toUpperCase())], "function", name);
  }
});

test("degenerate distributions", async (t) => {
  const client = await startClient(t);
  const values = async (draw) => (await draw).values;
  const grid = [
    [1, 2],
    [3, 4],
  ];
  const tensor = await client.normal([2, 2], { loc: grid, scale: 0, dtype: "float16" });
  assert.deepEqual([tensor.shape, tensor.dtype, tensor.algorithm], [[2, 2], "float16", "v1"]);
  const halves = { values: Float16Array.of(1, 2, 3, 4), shape: [2, 2] };
  for (const loc of [grid, tensor, halves, { values: Int8Array.of(9, 1, 2, 3, 4).subarray(1), shape: [2, 2] }]) {
    assert.deepEqual(await values(client.normal([2, 2], { loc, scale: 0 })), Float32Array.of(1, 2, 3, 4));
  }
  assert.deepEqual(await values(client.bernoulli(2, { p: Float32Array.of(0, 1) })), Uint8Array.of(0, 1));
  const choice = { weights: [1, 0, 3], topK: 1, replacement: true, rowIds: [7] };
  assert.deepEqual(await values(client.multinomial([1, 2], choice)), BigInt64Array.of(2n, 2n));
  const top = 2n ** 64n - 1n;
  for (const [low, high] of [
    [top, top + 1n],
    [[top], top + 1n],
    [[top], [top + 1n]],
  ]) {
    assert.deepEqual(await values(client.integers(1, { low, high, dtype: "uint64" })), BigUint64Array.of(top));
  }
});

test("numbers and bigints arrive exactly", async (t) => {
  const client = await startClient(t);
  const low = 2n ** 60n + 1n;
  assert.deepEqual(
    (await client.integers(2, { low: [low, 5], high: [low + 1n, 6] })).values,
    BigInt64Array.of(low, 5n),
  );
  for (const loc of [2n ** 64n, [2n ** 64n, 0.5]]) {
    assert.equal((await client.normal(2, { loc, scale: 0, dtype: "float64" })).values[0], 2 ** 64);
  }
  assert((await client.truncatedNormal(1, { low: 3, high: Infinity })).values[0] >= 3);
});

test("a stream copies its parameters when it is created", async (t) => {
  const client = await startClient(t);
  const loc = Float32Array.of(1);
  const chunks = client.stream({ distribution: "normal", shape: 1, loc, scale: 0 });
  loc[0] = 2;
  assert.deepEqual((await Array.fromAsync(chunks))[0].values, Float32Array.of(1));
});

test("16-bit floats widen exactly", async (t) => {
  const client = await startClient(t);
  const loc = Float32Array.of(0, -1.5, 2 ** -24, 2 ** -14, 57344);
  for (const dtype of ["float16", "bfloat16"]) {
    assert.deepEqual(toFloat32(await client.normal(loc.length, { loc, scale: 0, dtype })), loc);
  }
});

test("each draw is one call", async (t) => {
  const server = await startServer(t);
  const client = openClient(t, server.address);
  const small = await client.sample(newNormalRequest(2 ** 20 - 256));
  const large = await client.sample(newNormalRequest(2 ** 20));
  assertSameBytes(small.values, large.values.subarray(0, -256));
  const window = [{ start: 2 ** 30 - 2 }, { step: 2 ** 28 }];
  assert.deepEqual((await client.normal([2 ** 30, 2 ** 29], { window })).shape, [2, 2]);
  await waitUntil(async () => (await server.sumMetric("variate_calls_total")) === 3);
  assert.equal(await server.sumMetric("variate_calls_total", '"SampleStream"'), 1);
});

test("windows, and empty and scalar shapes", async (t) => {
  const client = await startClient(t);
  const { values } = await client.sample(newNormalRequest(10));
  const sampleWindow = async (slice) => [...(await client.sample({ ...newNormalRequest(10), window: [slice] })).values];
  assert.deepEqual(await sampleWindow({ start: 1, size: 2, step: 3 }), [values[1], values[4]]);
  assert.deepEqual(await sampleWindow({ size: 0 }), []);
  assert.deepEqual([...(await client.sample(newNormalRequest([]))).values], [values[0]]);
});

test("an unseeded aes draw has a 256-bit seed", async (t) => {
  const client = await startClient(t);
  const tensors = await Promise.all(
    ["aes", "aes", "AES", " Aes\n"].map((algorithm) => client.normal(4, { algorithm })),
  );
  assert.equal(new Set(tensors.map(({ seed }) => seed)).size, tensors.length);
  for (const { seed, values } of tensors) {
    assert.match(seed, /^[0-9a-f]{64}$/);
    assert.deepEqual((await client.normal(4, { algorithm: "aes", seed })).values, values);
  }
  assert.equal(typeof (await client.normal(4, { algorithm: "sobol" })).seed, "bigint");
});

test("seeds", async (t) => {
  const client = await startClient(t);
  const draw = (seed) => client.normal(1, { seed, dtype: "float64" });
  const seeds = [undefined, undefined, 0n, 42n, "42", "", -1n, 2n ** 64n - 1n, [0n, 0n], [-1n, 2n ** 64n - 1n]];
  const tensors = await Promise.all(seeds.map(draw));
  assert.equal(new Set(tensors.map(({ values }) => values[0])).size, seeds.length);
  for (const [i, { seed, values }] of tensors.entries()) {
    assert.deepEqual(seed, seeds[i] ?? seed);
    assert.deepEqual((await draw(seed)).values, values);
  }
  assert.deepEqual(await draw(2 ** 53 - 1), await draw(2n ** 53n - 1n));
});

test("errors name the invalid parameter", async (t) => {
  const client = await startClient(t);
  for (const [change, message] of [
    [{ seed: 2 ** 53 }, /seed.*bigint/],
    [{ seed: [1, -(2 ** 60)] }, /seed\[1\].*bigint/],
    [{ path: ["a", 2 ** 53] }, /path\[1\].*bigint/],
    [{ distribution: "integers", high: 2 ** 60 }, /high.*bigint/],
    [{ distribution: "integers", high: [2 ** 60] }, /high.*bigint/],
    [{ seed: 2n ** 64n }, /seed.*2\^64/],
    [{ seed: 1.5 }, /seed.*integer/],
    [{ seed: null }, /seed = null/],
    [{ seed: "\ud800" }, /seed.*Unicode/],
    [{ path: "layer" }, /path.*array/],
    [{ shape: undefined }, /shape/],
    [{ dtype: "float" }, /dtype.*float32/],
    [{ distribution: "normel" }, /normel.*normal/],
    [{ sigma: 1 }, /sigma.*loc, scale/],
    [{ scale: "1" }, /scale.*number/],
    [{ scale: null }, /scale = null/],
    [{ loc: [[1], [2, 3]] }, /loc.*rectangular/],
    [{ loc: { values: new Int16Array(1), shape: [1], dtype: "float16" } }, /loc.*dtype/],
    [{ window: [{ stop: 1 }] }, /window\[0\].*stop/],
    [{ window: [1] }, /window\[0\]/],
    [{ window: [[]] }, /window\[0\]/],
    [{ path: new Map([["rank", 0]]) }, /path.*array/],
    [{ loc: 2n ** 53n + 1n }, /loc.*float64/],
    [{ loc: [2n ** 53n + 1n, 0.5] }, /loc.*float64/],
    [{ distribution: "truncatedNormal", low: 0 }, /high: Infinity .* high: loc \+ 2 \* scale/],
    [{ distribution: "truncatedNormal", high: [0] }, /low: -Infinity .* low: loc - 2 \* scale/],
    [{ scale: -1, shape: 2 ** 30 }, /scale/],
  ]) {
    await assert.rejects(client.sample(Object.assign(newNormalRequest(2), change)), {
      code: Status.INVALID_ARGUMENT,
      message,
    });
  }
  await assert.rejects(client.sample(newNormalRequest(2), { seed: 1 }), /no option "seed"/);
  await assert.rejects(client.normal(2, 3), /options = 3/);
  await assert.rejects(client.normal(2, { shape: 3 }), /without shape/);
  await assert.rejects(client.stream(newNormalRequest(0.5)).next(), /shape/);
  await assert.rejects(client.normal(2 ** 50), { code: Status.RESOURCE_EXHAUSTED, message: /stream/ });
});

test("chunks from an offset", async (t) => {
  const client = await startClient(t);
  const expected = (await client.sample(newNormalRequest([100, 10]))).values;
  const chunks = await Array.fromAsync(client.stream(newNormalRequest([100, 10]), { offset: 5, maxChunkElements: 64 }));
  for (const { values, offset, seed } of chunks)
    assert(values.length <= 64 && values[0] === expected[offset] && seed === 42n);
  assertSameBytes(
    chunks.map(({ values }) => values),
    expected.subarray(5),
  );
});

test("reused chunks, concurrently with a paused stream", async (t) => {
  const client = await startClient(t);
  const paused = client.stream(newNormalRequest(2 ** 40));
  await paused.next();
  t.after(() => paused.return());
  const expected = (await client.sample(newNormalRequest(2 ** 23 + 1))).values;
  const arrays = new Set();
  for await (const { values, offset } of client.stream(newNormalRequest(expected.length), { reuseValues: true })) {
    assertSameBytes(values, expected.subarray(offset, offset + values.length));
    arrays.add(values);
  }
  assert(arrays.size < 8);
});

test("a batch of any size", async (t) => {
  const client = await startClient(t);
  const sizes = [3, -1, 0.5, 2 ** 21, 700_000, 700_001, ...Array.from({ length: 3000 }, (_, i) => i % 7)];
  const expected = (await client.sample(newNormalRequest(2 ** 21))).values;
  const results = await client.batch(sizes.map(newNormalRequest));
  for (const [i, size] of sizes.entries()) {
    if (i === 1 || i === 2) assert.equal(results[i].reason.code, Status.INVALID_ARGUMENT);
    else assertSameBytes(results[i].value.values, expected.subarray(0, size));
  }
});
