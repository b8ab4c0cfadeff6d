// Runs the programs in tests/clients, which all clients share.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import dns from "node:dns";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { Status } from "@variate/client";
import { openClient, repository } from "./harness.js";

async function runChecker(program, useDescription) {
  const child = spawn(`${repository}/tests/clients/${program}`);
  const [exit, violations] = [once(child, "close"), text(child.stderr)];
  try {
    for await (const line of createInterface(child.stdout)) {
      await useDescription(JSON.parse(line));
      break;
    }
  } finally {
    child.stdin.end();
  }
  assert.equal((await exit)[0], 0, await violations);
}

async function verifyReceipts(client, receipts) {
  for (const receipt of receipts) assert(await client.verify(receipt));
}

test("follows the retry policy under injected faults", (t) =>
  runChecker("fault_server.py", ({ scenarios }) =>
    Promise.all(
      scenarios.map(async ({ name, address, receipts, expected_code: expectedCode }) => {
        const error = await verifyReceipts(openClient(t, address), receipts).catch((error) => error);
        assert.equal(error ? error.code : Status.OK, expectedCode, `${name}: ${error}`);
      }),
    ),
  ));

test("no call fails during a rolling update", (t) =>
  runChecker("rolling_update.py", async ({ address, receipts, dns_address: dnsAddress, done_file: doneFile }) => {
    const resolver = new dns.promises.Resolver();
    resolver.setServers([dnsAddress]);
    t.mock.method(dns.promises, "lookup", async (host) =>
      (await resolver.resolve4(host)).map((address) => ({ address, family: 4 })),
    );
    process.env.no_grpc_proxy = address.split(":")[0];
    const client = openClient(t, address);
    while (!existsSync(doneFile)) await verifyReceipts(client, receipts);
  }));
