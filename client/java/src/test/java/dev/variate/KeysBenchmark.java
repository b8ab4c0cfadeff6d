package dev.variate;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.variate.v1.Multinomial;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** This client's row of {@code make bench-keys}. */
public final class KeysBenchmark {
  private record Measurement(double milliseconds, long[] arms) {}

  private KeysBenchmark() {}

  public static void main(String[] args) {
    var keys = IntStream.range(0, 100_000).mapToObj(index -> "user-" + index).toList();
    var experiment = Multinomial.newBuilder().setWeights(Tensors.of(0.9, 0.1)).build();
    var allRows = Request.of(experiment, ElementType.INT64, keys.size(), 1).seed("checkout-test");
    var oneRow = Request.of(experiment, ElementType.INT64, 1).seed("checkout-test");
    try (var server = new RealServer("127.0.0.1:0", "--threads=1");
        var client = Harness.newBuilder(server.address()).build()) {
      var keyed = measureShortest(30, () -> client.sample(allRows.keys(keys)).values());
      var batched =
          measureShortest(
              5,
              () ->
                  client.batch(keys.stream().map(key -> oneRow.path(key)).toList()).stream()
                      .mapToLong(result -> result.get().values()[0])
                      .toArray());
      assertArrayEquals(keyed.arms, batched.arms);
      System.out.printf(
          "| Java | %.1f | %.0f | %.0f |%n",
          keyed.milliseconds, batched.milliseconds, batched.milliseconds / keyed.milliseconds);
    }
  }

  private static Measurement measureShortest(int runCount, Supplier<long[]> assignArms) {
    var shortest = new Measurement(Double.POSITIVE_INFINITY, null);
    for (int run = 0; run < runCount; run++) {
      long start = System.nanoTime();
      long[] arms = assignArms.get();
      double milliseconds = (System.nanoTime() - start) / 1e6;
      if (milliseconds < shortest.milliseconds) shortest = new Measurement(milliseconds, arms);
    }
    return shortest;
  }
}
