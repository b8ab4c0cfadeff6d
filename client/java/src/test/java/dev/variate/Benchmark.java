package dev.variate;

import static dev.variate.Harness.newNormalRequest;

import java.util.stream.DoubleStream;

/** Streaming rate and small-call latency against a one-thread loopback server. */
public final class Benchmark {
  private static final int ELEMENTS = 1 << 26;
  private static final double SECONDS =
      Double.parseDouble(System.getenv().getOrDefault("BENCH_SECONDS", "3"));

  private Benchmark() {}

  public static void main(String[] args) {
    try (var server = new RealServer("127.0.0.1:0", "--threads=1");
        var client = VariateClient.connect(server.address())) {
      printRate("chunks", () -> drain(client.stream(newNormalRequest(ELEMENTS))));
      printRate(
          "chunks, reused", () -> drain(client.stream(newNormalRequest(ELEMENTS)).reuseValues()));
      printRate("large sample", () -> client.sample(newNormalRequest(ELEMENTS)));
      var small = measureTimes(() -> client.sample(newNormalRequest(16)));
      System.out.printf(
          "java small sample: p50 %.0f us, p99 %.0f us%n",
          small[small.length / 2] * 1e6, small[small.length * 99 / 100] * 1e6);
    }
  }

  private static void drain(ChunkStream<float[]> chunks) {
    try (chunks) {
      chunks.forEach(_ -> {});
    }
  }

  private static void printRate(String name, Runnable work) {
    var times = measureTimes(work);
    System.out.printf("java %s: %.0f MB/s%n", name, 4e-6 * ELEMENTS / times[times.length / 2]);
  }

  /** The sorted times of one run, in seconds, after a warm-up of equal duration. */
  private static double[] measureTimes(Runnable work) {
    repeat(work);
    return repeat(work).sorted().toArray();
  }

  private static DoubleStream repeat(Runnable work) {
    var times = DoubleStream.builder();
    for (double total = 0; total < SECONDS; ) {
      long start = System.nanoTime();
      work.run();
      double seconds = (System.nanoTime() - start) / 1e9;
      times.add(seconds);
      total += seconds;
    }
    return times.build();
  }
}
