import assert from "node:assert/strict";
import { test } from "node:test";
import { releaseChunk } from "../dist/memory.js";

test("a chunk's buffer is freed only if it can hold no other message", () => {
  const bytes = 1 << 20;
  for (const [chunk, expected] of [
    [Buffer.concat([Buffer.alloc(20), Buffer.alloc(bytes)]).subarray(20), true],
    [Buffer.alloc(bytes).subarray(20, -1), false],
    [Buffer.alloc(bytes).subarray(bytes / 2), false],
    [Buffer.concat([Buffer.alloc(20), Buffer.alloc(100)]).subarray(20), false],
  ]) {
    releaseChunk(chunk);
    assert.equal(chunk.buffer.detached, expected);
  }
});
