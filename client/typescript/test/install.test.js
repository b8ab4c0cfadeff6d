import assert from "node:assert/strict";
import { cp, readFile, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { test } from "node:test";
import { repository, runCommand, createTemporaryDirectory, startServer } from "./harness.js";

const source = join(repository, "client/typescript");

const typeChecks = `
const narrowed: BigInt64Array = (await client.poisson(1, { rate: [1], dtype: "int64" })).values;
await client.batch([{ distribution: "integers", shape: 1, high: 2n }, { distribution: "gamma", shape: 1, log: true }]);
// @ts-expect-error: not a parameter of this distribution
await client.normal(1, { alpha: 1 });
// @ts-expect-error: nor as a request
await client.sample({ distribution: "normal", shape: 1, alpha: 1 });
// @ts-expect-error: weights are an array
await client.multinomial(1, { weights: 1 });
`;

async function installAndRun(t, specifier) {
  const example = (await readFile(join(source, "README.md"), "utf8")).match(/```ts\n(.*?)```/s)[1];
  assert(example.includes("localhost:50051"));
  const project = await createTemporaryDirectory(t);
  await writeFile(join(project, "package.json"), '{ "type": "module" }');
  await writeFile(join(project, "main.js"), example.replace("localhost:50051", (await startServer(t)).address));
  await writeFile(join(project, "types.ts"), example + typeChecks);
  await runCommand(project, "npm", "install", "--prefer-offline", "--loglevel=error", specifier);
  assert.match(
    await runCommand(project, "node", "main.js"),
    /^\[ 2, 4 \] Float32Array\(8\).*\nverified: true\nmean: 3\.5$/s,
  );
  return project;
}

test("the README's example, from a package", async (t) => {
  const directory = await createTemporaryDirectory(t);
  // The test script has built dist already, and other tests are reading it.
  const tarball = await runCommand(
    source,
    "npm",
    "pack",
    "--silent",
    "--ignore-scripts",
    "--pack-destination",
    directory,
  );
  const project = await installAndRun(t, join(directory, tarball));
  assert.equal(await runCommand(project, "node", "-p", "typeof require('@variate/client').connect"), "function");
  const flags = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext"];
  await runCommand(project, join(source, "node_modules/.bin/tsc"), ...flags, "types.ts");
});

test("the README's example, from a git URL", async (t) => {
  const origin = await createTemporaryDirectory(t);
  const filter = (path) => !["node_modules", "dist"].includes(basename(path));
  await cp(source, join(origin, "client/typescript"), { recursive: true, filter });
  const settings = ["-c", "user.name=test", "-c", "user.email=test@variate.invalid", "-c", "commit.gpgsign=false"];
  const split = ["subtree", "split", "--prefix", "client/typescript", "--branch", "typescript"];
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Add the client"], split]) {
    await runCommand(origin, "git", ...settings, ...args);
  }
  await installAndRun(t, `git+file://${origin}#typescript`);
});
