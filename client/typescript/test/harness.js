import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createConnection, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { connect } from "@variate/client";

export const repository = join(import.meta.dirname, "../../..");

// Each `t` is a test, or anything else whose `after` registers a cleanup function.
export function startServer(t, ...flags) {
  return startServerOn(t, "127.0.0.1", ...flags);
}

export async function startServerOn(t, host, ...flags) {
  const binary = join(process.env.VARIATE_BIN ?? join(repository, "build/bin"), "variate-server");
  const child = spawn(binary, [...flags, `--listen=${host}:0`, "--metrics_listen=127.0.0.1:0"]);
  const closed = once(child, "close");
  const kill = () => (child.kill("SIGKILL"), closed);
  t.after(kill);
  let log = "";
  const ready = await new Promise((resolve, reject) => {
    createInterface(child.stderr).on("line", (line) => {
      log += line;
      if (line.includes('"event":"serving"')) resolve(JSON.parse(line));
    });
    closed.then(() => reject(new Error(`the server exited before serving: ${log}`)), reject);
  });
  /** Sums the series of one name whose labels include `label`. */
  async function sumMetric(name, label = "") {
    const text = await (await fetch(`http://${ready.metrics_listen}/metrics`)).text();
    const series = text.split("\n").filter((line) => line.startsWith(`${name}{`) && line.includes(label));
    return series.reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
  }
  return { address: ready.listen, kill, sumMetric };
}

export function openClient(t, address, options) {
  const client = connect(address, options);
  t.after(() => client.close());
  return client;
}

export async function startClient(t) {
  return openClient(t, (await startServer(t)).address);
}

/** Accepts connections and never sends a byte. */
export async function listenWithoutReplying(t) {
  const sockets = [];
  const listener = createServer((socket) => sockets.push(socket.on("error", () => {}))).listen(0, "127.0.0.1");
  t.after(() => (listener.close(), sockets.forEach((socket) => socket.destroy())));
  await once(listener, "listening");
  return `127.0.0.1:${listener.address().port}`;
}

/** The local end of a connection: nothing listens on the port, and nothing else can bind it. */
export async function reserveClosedPort(t) {
  const [host, port] = (await listenWithoutReplying(t)).split(":");
  const socket = createConnection({ host, port, localAddress: host });
  t.after(() => socket.destroy());
  await once(socket, "connect");
  return `${host}:${socket.localPort}`;
}

export async function createTemporaryDirectory(t) {
  const directory = await mkdtemp(join(tmpdir(), "variate-"));
  t.after(() => rm(directory, { recursive: true }));
  return directory;
}

export async function runCommand(cwd, program, ...args) {
  const env = { ...process.env, NO_COLOR: "1", FORCE_COLOR: "0" };
  const { stdout } = await promisify(execFile)(program, args, { cwd, env }).catch((error) => {
    throw new Error(`${error.message}${error.stdout}`);
  });
  return stdout.trim();
}

/** Polls `condition`, because the server updates its metrics after it sends a reply. */
export async function waitUntil(condition) {
  for (const end = Date.now() + 30_000; !(await condition()); await sleep(10))
    assert(Date.now() < end, `timed out waiting for ${condition}`);
}

export function newNormalRequest(shape) {
  return { distribution: "normal", shape, seed: 42, dtype: "float32" };
}

/** Unlike deepEqual, this does not print millions of values. */
export function assertSameBytes(actual, expected) {
  const bytes = ({ buffer, byteOffset, byteLength }) => Buffer.from(buffer, byteOffset, byteLength);
  assert(Buffer.concat([actual].flat().map(bytes)).equals(bytes(expected)), "the values differ");
}
