// Node and gRPC each allocate a buffer for every received byte. Those are outside the JavaScript heap, so they trigger
// no minor collection, and accumulate until V8 runs a major one: several for each 100 MB of a stream.

/** Covers a message's prefix and the fields before a chunk's data. */
const maxHeaderBytes = 1024;
/** About 96 KB, which V8 still allocates among the small objects of its young generation. */
const fillerLength = 12_000;
const receivedBytesPerFiller = 256 << 10;

let bytesSinceFiller = 0;
/** Exported so that the compiler cannot remove its allocation. */
export let filler: unknown[] = [];

/** Frees the memory in which a stream's chunk was received. `data` must not be read afterwards. */
export function releaseChunk({ buffer, byteOffset, length }: Uint8Array): void {
  // Node's buffers are unreachable from here. Allocating in proportion to them makes minor collections free them.
  bytesSinceFiller += length;
  for (; bytesSinceFiller >= receivedBytesPerFiller; bytesSinceFiller -= receivedBytesPerFiller) {
    // oxlint-disable-next-line unicorn/no-new-array -- Array.from would visit each element.
    filler = new Array<unknown>(fillerLength);
  }
  // gRPC's buffer is freed immediately, unless other messages can share it.
  if (length >= Buffer.poolSize && byteOffset <= maxHeaderBytes && byteOffset + length === buffer.byteLength) {
    (buffer as ArrayBuffer).transfer(0);
  }
}
