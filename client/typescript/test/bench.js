// Streaming rate and small-call latency against a one-thread loopback server.
import { newNormalRequest, openClient, startServer } from "./harness.js";

const cleanups = [];
const scope = { after: (cleanup) => cleanups.push(cleanup) };
const elements = 30_000_000; // As in the C++ and Python benchmarks.
const seconds = Number(process.env.BENCH_SECONDS ?? 3);

/** The sorted times of one run, in seconds. The first third of the runs warm up. */
async function measureTimes(work) {
  const times = [];
  for (const end = performance.now() + 1500 * seconds; performance.now() < end;) {
    const start = performance.now();
    await work();
    times.push((performance.now() - start) / 1000);
  }
  return times.slice(times.length / 3).sort((a, b) => a - b);
}

const quantile = (times, fraction) => times[Math.floor(times.length * fraction)];
const rate = (times) => `${((4 * elements) / quantile(times, 0.5) / 1e6).toFixed(0)} MB/s`;

try {
  const client = openClient(scope, (await startServer(scope, "--threads=1")).address);
  const drain = async (options) => {
    for await (const _ of client.stream(newNormalRequest(elements), options));
  };
  console.log("typescript chunks:", rate(await measureTimes(drain)));
  console.log("typescript chunks, reused:", rate(await measureTimes(() => drain({ reuseValues: true }))));
  console.log("typescript large sample:", rate(await measureTimes(() => client.sample(newNormalRequest(elements)))));
  const small = await measureTimes(() => client.sample(newNormalRequest(16)));
  const [p50, p99] = [0.5, 0.99].map((fraction) => (quantile(small, fraction) * 1e6).toFixed(0));
  console.log(`typescript small sample: p50 ${p50} us, p99 ${p99} us`);
} finally {
  for (const cleanup of cleanups) await cleanup();
}
