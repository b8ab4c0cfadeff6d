import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { inspect } from "node:util";
import { connect, Status } from "@variate/client";
import {
  assertSameBytes,
  waitUntil,
  newNormalRequest,
  openClient,
  reserveClosedPort,
  repository,
  runCommand,
  createTemporaryDirectory,
  listenWithoutReplying,
  startServer,
  startServerOn,
} from "./harness.js";

test("a stream resumes on another replica", async (t) => {
  const [a, b] = [await startServer(t), await startServer(t)];
  const client = openClient(t, [a.address, b.address]);
  const request = { distribution: "uniform", shape: 24 << 20 }; // Exceeds the transport's buffers.
  const received = [];
  let remainingReplica;
  for await (const { values, seed } of client.stream(request)) {
    if (!remainingReplica) {
      remainingReplica = (await a.sumMetric("variate_calls_in_flight")) ? b : a;
      await (remainingReplica === a ? b : a).kill();
      request.seed = seed;
    }
    received.push(values);
  }
  await waitUntil(() => remainingReplica.sumMetric("variate_elements_total"));
  assert((await remainingReplica.sumMetric("variate_elements_total")) < request.shape);
  assertSameBytes(received, (await client.sample(request)).values);
});

test("balances calls over healthy replicas", async (t) => {
  const [a, b] = [await startServer(t), await startServer(t)];
  const client = openClient(
    t,
    `${await reserveClosedPort(t)}, ${a.address}, ${await listenWithoutReplying(t)}, ${b.address}`,
  );
  await waitUntil(async () => {
    await client.normal(1);
    return (await a.sumMetric("variate_calls_total")) > 1 && (await b.sumMetric("variate_calls_total")) > 1;
  });
});

test("loopback bypasses the proxy", async (t) => {
  process.env.grpc_proxy = `http://${await reserveClosedPort(t)}`;
  t.after(() => delete process.env.grpc_proxy);
  const { address } = await startServer(t);
  for (const host of ["127.0.0.1", "LocalHost", "dns:///localhost", "ipv4:127.0.0.1", "[::ffff:127.0.0.1]"]) {
    assert((await openClient(t, address.replace("127.0.0.1", host), { token: "t" }).serverInfo()).version, host);
  }
});

test("the error names an unreachable address", async (t) => {
  for (const address of [await reserveClosedPort(t), await listenWithoutReplying(t)]) {
    const client = openClient(t, address, { connectTimeoutMs: 100 });
    await assert.rejects(client.serverInfo(), { code: Status.UNAVAILABLE, message: new RegExp(address) });
  }
});

test("deadlines and cancellation end the wait for a connection", async (t) => {
  const client = openClient(t, await listenWithoutReplying(t), { connectTimeoutMs: Infinity });
  await assert.rejects(client.normal(1, { timeoutMs: 20 }), { code: Status.DEADLINE_EXCEEDED });
  await assert.rejects(client.normal(1, { signal: AbortSignal.timeout(20) }), { name: "TimeoutError" });
});

test("deadlines and cancellation end the server's call", async (t) => {
  const server = await startServer(t);
  const client = openClient(t, server.address);
  const unbounded = newNormalRequest(2 ** 50);
  await assert.rejects(client.record(unbounded, { timeoutMs: 100 }), { code: Status.DEADLINE_EXCEEDED });
  const controller = new AbortController();
  const aborted = client.stream(unbounded, { signal: controller.signal });
  await aborted.next();
  controller.abort(new Error("enough"));
  await assert.rejects(aborted.next(), /enough/);
  const abandoned = client.stream(unbounded);
  await abandoned.next();
  await abandoned.return();
  await waitUntil(async () => (await server.sumMetric("variate_calls_in_flight")) === 0);
  client.close();
  await assert.rejects(client.normal(1), { code: Status.CANCELLED, message: /closed/ });
});

test("mutual TLS and tokens", async (t) => {
  const directory = await createTemporaryDirectory(t);
  await runCommand(repository, "tests/clients/make-certificates", directory);
  const token = "a-token-for-the-tests\n";
  writeFileSync(`${directory}/tokens`, token);
  const files = { tls_cert: "server.pem", tls_key: "server.key", tls_client_ca: "ca.pem", token_file: "tokens" };
  const flags = Object.entries(files).map(([flag, file]) => `--${flag}=${directory}/${file}`);
  const { address } = await startServerOn(t, "localhost", ...flags);
  const [ca, cert, key] = ["ca.pem", "client.pem", "client.key"].map((file) => readFileSync(`${directory}/${file}`));
  const draw = (tls, token) => openClient(t, address, { tls, token, retryPatienceMs: 0 }).normal(2 ** 21);
  assert.equal((await draw({ ca, cert, key }, token)).values.length, 2 ** 21);
  await assert.rejects(draw({ ca, cert, key }, "wrong"), { code: Status.UNAUTHENTICATED });
  await assert.rejects(draw({ ca }, token), { code: Status.UNAVAILABLE });
  await assert.rejects(draw({ cert, key }, token), { code: Status.UNAVAILABLE, message: /certificate/ });
  assert(!inspect(openClient(t, address, { token }), { depth: null, showHidden: true }).includes(token.trim()));
});

// connect opens no connection, so these addresses are never used.
test("rejects invalid settings", () => {
  assert.throws(() => connect(" , "), /host:port/);
  assert.throws(() => connect("localhost:1", { ssl: true }), /no option "ssl"/);
  assert.throws(() => connect("localhost:1", { token: "a\nb" }), /ASCII/);
  assert.throws(() => connect("localhost:1,far.invalid:1", { token: "t" }), /address = 'far.invalid:1'/);
  assert.throws(() => connect("far.invalid:1", { token: "t", allowPlaintextToken: "false" }), /loopback/);
  for (const ca of ["", new Uint8Array(), "\r\n", "ca.pem", "-----BEGIN PUBLIC KEY-----"]) {
    assert.throws(() => connect("localhost:1", { tls: { ca } }), /tls.ca has no PEM CERTIFICATE/);
  }
});
