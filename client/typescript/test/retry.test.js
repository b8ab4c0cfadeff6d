// Against scripted services, for replies that a real server does not send.
import assert from "node:assert/strict";
import { test } from "node:test";
import { promisify } from "node:util";
import { create, fromBinary, toBinary, toJson } from "@bufbuild/protobuf";
import { Metadata, Server, ServerCredentials } from "@grpc/grpc-js";
import { Status } from "@variate/client";
import { SampleRequestSchema, SamplerService } from "../dist/gen/variate/v1/sampler_service_pb.js";
import { Dtype } from "../dist/gen/variate/v1/tensor_pb.js";
import { openClient } from "./harness.js";

async function openFake(t, handlers) {
  const server = new Server();
  t.after(() => server.forceShutdown());
  for (const [methodName, handler] of Object.entries(handlers)) {
    const { name, input, output, methodKind } = SamplerService.method[methodName];
    server.register(
      `/${SamplerService.typeName}/${name}`,
      handler,
      (reply) => Buffer.from(toBinary(output, create(output, reply))),
      (wire) => fromBinary(input, wire),
      methodKind === "unary" ? "unary" : "serverStream",
    );
  }
  const port = await promisify(server.bindAsync.bind(server))("127.0.0.1:0", ServerCredentials.createInsecure());
  return openClient(t, `127.0.0.1:${port}`);
}

async function callBusyService(t, pushback, options) {
  const arrivals = [];
  const client = await openFake(t, {
    getServerInfo(_, reply) {
      if (arrivals.push(performance.now()) > 1) return reply(null, {});
      const metadata = Metadata.fromHttp2Headers({ "grpc-retry-pushback-ms": pushback });
      reply({ code: Status.RESOURCE_EXHAUSTED, details: "busy", metadata });
    },
  });
  await client.serverInfo(options);
  return arrivals[1] - arrivals[0];
}

test("a pushback delays or forbids a retry", async (t) => {
  assert((await callBusyService(t, "300")) >= 295); // Node's timers may run a millisecond early.
  for (const pushback of ["-1", "soon", "3600000"]) {
    await assert.rejects(callBusyService(t, pushback), { code: Status.RESOURCE_EXHAUSTED, message: /busy/ });
  }
  await assert.rejects(callBusyService(t, "20000", { timeoutMs: 200 }), { code: Status.DEADLINE_EXCEEDED });
  await assert.rejects(callBusyService(t, "20000", { signal: AbortSignal.timeout(200) }), { name: "TimeoutError" });
});

const request = { distribution: "integers", shape: 3, high: 99 };

/** Each stream sends one element of three, and then ends with `code`. Unary calls exceed max_call_seconds. */
async function openFlakyService(t, code, offsetError = 0n) {
  const requests = [];
  const rejectCost = (_, reply) =>
    reply({ code: Status.INVALID_ARGUMENT, details: "the limit is 600 (max_call_seconds)" });
  function sampleStream(stream) {
    const { request, offset } = stream.request;
    requests.push(request);
    const tensor = { dtype: Dtype.UINT8, shape: [3n], data: Uint8Array.of(10 + Number(offset)) };
    stream.write({ algorithm: "v7", offset: offset + offsetError, tensor }, () =>
      code === Status.OK ? stream.end() : stream.emit("error", { code }),
    );
  }
  return { client: await openFake(t, { sample: rejectCost, sampleBatch: rejectCost, sampleStream }), requests };
}

async function readFlakyService(t, code, offsetError) {
  const { client, requests } = await openFlakyService(t, code, offsetError);
  const chunks = await Array.fromAsync(client.stream(request));
  return { values: chunks.flatMap(({ values }) => [...values]), requests };
}

test("streams a draw above max_call_seconds", async (t) => {
  const { client } = await openFlakyService(t, Status.UNKNOWN);
  const tensors = [await client.sample(request), ...(await client.batch([request, request])).map(({ value }) => value)];
  assert.deepEqual(
    tensors.map(({ values }) => [...values]),
    Array(3).fill([10, 11, 12]),
  );
});

test("boundary parameters reach the server unchanged", async (t) => {
  const { client, requests } = await openFlakyService(t, Status.UNAVAILABLE);
  for (const [distribution, parameters, expected] of [
    ["uniform", { low: 2.5, high: 2.5 }, { low: 2.5, high: 2.5 }],
    ["gamma", { alpha: 0 }, { alpha: 0 }],
    ["studentT", { df: Infinity }, { df: "Infinity" }],
    ["integers", { high: 0 }, { high: "0" }],
    ["multinomial", { topK: 0 }, { topK: "0" }],
    ["multinomial", { topK: -1 }, { topK: "-1" }],
  ]) {
    for await (const _ of client.stream({ distribution, shape: [], ...parameters })) break;
    assert.deepEqual(toJson(SampleRequestSchema, requests.at(-1))[distribution], expected);
  }
});

test("resuming keeps the seed and algorithm", async (t) => {
  const { values, requests } = await readFlakyService(t, Status.UNAVAILABLE);
  assert.deepEqual(values, [10, 11, 12]);
  assert(requests[0].seed);
  assert.deepEqual([requests[1].seed, requests[1].algorithm], [requests[0].seed, "v7"]);
});

test("rejects a truncated stream and a wrong offset", async (t) => {
  await assert.rejects(readFlakyService(t, Status.OK), { code: Status.DATA_LOSS, message: /ended early/ });
  await assert.rejects(readFlakyService(t, Status.OK, 1n), { code: Status.DATA_LOSS, message: /expected element 0/ });
});
