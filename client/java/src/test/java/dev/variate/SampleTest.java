package dev.variate;

import static dev.variate.ElementType.*;
import static dev.variate.Harness.*;
import static io.grpc.Status.Code.*;
import static org.junit.jupiter.api.Assertions.*;

import dev.variate.v1.*;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class SampleTest {
  private static final BigInteger TWO_TO_64 = BigInteger.ONE.shiftLeft(64);
  private static final BigInteger MAX_UINT64 = TWO_TO_64.subtract(BigInteger.ONE);

  @AutoClose private final RealServer server = new RealServer();
  @AutoClose private final VariateClient client = newBuilder(server.address()).build();

  private <A> A sampleValues(Request<A> request) {
    return client.sample(request).values();
  }

  @Test
  void degenerateDistributions() {
    var grid = Tensors.of(INT16, new short[] {1, -2}, 2, 1);
    var draw =
        client.sample(Request.of(Normal.newBuilder().setLocArray(grid).setScale(0), FLOAT64, 2, 2));
    assertArrayEquals(new double[] {1, 1, -2, -2}, draw.values());
    assertArrayEquals(new long[] {2, 2}, draw.shape());
    assertEquals("v1", draw.algorithm());
    assertArrayEquals(
        new boolean[] {false, true},
        sampleValues(Request.of(Bernoulli.newBuilder().setPArray(Tensors.of(0, 1)), BOOL, 2)));
    var choice = Multinomial.newBuilder().setWeights(Tensors.of(0, 0, 3)).setReplacement(true);
    assertArrayEquals(new int[] {2, 2}, sampleValues(Request.of(choice, INT32, 2)));
    var top =
        Integers.newBuilder()
            .setLowDecimal(MAX_UINT64.toString())
            .setHighDecimal(TWO_TO_64.toString());
    assertArrayEquals(new long[] {-1}, sampleValues(Request.of(top, UINT64, 1)));
  }

  private void assertRowsEqualPaths(Request<float[]> keyed, Object[] first, Object[] second) {
    var draw = client.sample(keyed);
    var values = draw.values();
    assertArrayEquals(
        sampleValues(newNormalRequest(3).path(first)), Arrays.copyOfRange(values, 0, 3));
    assertArrayEquals(
        sampleValues(newNormalRequest(3).path(second)), Arrays.copyOfRange(values, 3, 6));
    assertTrue(client.verify(Receipt.fromJson(draw.receipt().toJson())));
  }

  @Test
  void rowEqualsRequestWithKeyInPath() {
    var request = newNormalRequest(2, 3);
    Object[] text = {"é\ud83c\udfb2"}, negative = {-3}, four = {4}, pair = {"path", MAX_UINT64};
    assertRowsEqualPaths(request.keys("é\ud83c\udfb2", ""), text, new Object[] {""});
    assertRowsEqualPaths(request.keys(-3, 4), negative, four);
    assertRowsEqualPaths(request.keys(List.of(-3, 4L)), negative, four);
    assertRowsEqualPaths(request.keys(List.of(List.of(pair), 4)), pair, four);
    assertRowsEqualPaths(request.keys(List.of(pair, text)), pair, text);
    var matrix = Tensors.of(INT32, new int[] {1, 2, 3, 4}, 2, 2);
    assertRowsEqualPaths(request.keys(matrix), new Object[] {1, 2}, new Object[] {3, 4});

    assertFails(INVALID_ARGUMENT, "keys[1] = ", () -> request.keys("a", "\udfb2\ud83c"));
    assertFails(INVALID_ARGUMENT, "keys[1] = null", () -> request.keys("a", null));
    assertFails(INVALID_ARGUMENT, "keys[1][0] = 1.5", () -> request.keys(List.of(1, List.of(1.5))));
    assertFails(INVALID_ARGUMENT, "keys", () -> client.sample(request.keys(List.of())));
  }

  @Test
  void integerArraysAreExact() {
    long low = (1L << 60) + 1;
    var distribution =
        Integers.newBuilder().setLowArray(Tensors.of(low, 5)).setHighArray(Tensors.of(low + 1, 6));
    assertArrayEquals(new long[] {low, 5}, sampleValues(Request.of(distribution, INT64, 2)));
  }

  @Test
  void truncationRequiresBothBoundsOrNeither() {
    var distribution = TruncatedNormal.newBuilder().setLow(3);
    assertFails(
        INVALID_ARGUMENT,
        "setHigh(Double.POSITIVE_INFINITY) for a one-sided truncation, or setHigh(loc + 2 * scale)",
        () -> Request.of(distribution, FLOAT32));
    assertFails(
        INVALID_ARGUMENT,
        "setLow(Double.NEGATIVE_INFINITY) for a one-sided truncation, or setLow(loc - 2 * scale)",
        () -> Request.of(TruncatedNormal.newBuilder().setHighArray(Tensors.of(0)), FLOAT32));
    assertTrue(
        sampleValues(Request.of(distribution.setHigh(Double.POSITIVE_INFINITY), FLOAT32))[0] >= 3);
  }

  @Test
  void sixteenBitFloatsWidenExactly() {
    float[] exact = {0, -1.5f, 0x1p-24f, 0x1p-14f, 57344};
    var constant = Normal.newBuilder().setLocArray(Tensors.of(FLOAT32, exact)).setScale(0);
    for (var type : List.of(FLOAT16, BFLOAT16)) {
      assertArrayEquals(
          exact, Tensors.toFloats(type, sampleValues(Request.of(constant, type, exact.length))));
    }
  }

  @Test
  void eachDrawIsOneCall() throws Exception {
    int fits = (1 << 20) - 512;
    assertArrayEquals(
        sampleValues(newNormalRequest(fits)),
        Arrays.copyOf(sampleValues(newNormalRequest(1 << 20)), fits));
    var corner =
        newNormalRequest(1 << 30, 1 << 29)
            .window(Slices.every((1 << 30) - 2, 1), Slices.every(0, 1 << 28));
    assertArrayEquals(new long[] {2, 2}, client.sample(corner).shape());
    waitUntil(() -> server.sumMetric("variate_calls_total", "") == 3);
    assertEquals(1, server.sumMetric("variate_calls_total", "\"SampleStream\""));
  }

  @Test
  void windowsAndEmptyAndScalarShapes() {
    var expected = sampleValues(newNormalRequest(10));
    assertArrayEquals(
        new float[] {expected[1], expected[4]},
        sampleValues(newNormalRequest(10).window(Slices.of(1, 2, 3))));
    assertArrayEquals(new float[0], sampleValues(newNormalRequest(10).window(Slices.of(1, 0))));
    assertArrayEquals(new float[] {expected[0]}, sampleValues(newNormalRequest()));
  }

  @Test
  void seeds() {
    var unseeded = Request.of(Normal.newBuilder(), FLOAT64, 1);
    var requests =
        new ArrayList<>(
            List.of(
                unseeded,
                unseeded,
                unseeded.seed(0),
                unseeded.seed(42),
                unseeded.seed("42"),
                unseeded.seed(-1)));
    for (var seed :
        List.of(
            Seeds.of(MAX_UINT64),
            Seeds.pair(0, 0),
            Seeds.pair(0, -1),
            Seeds.pair(BigInteger.ZERO, MAX_UINT64))) {
      requests.add(unseeded.seed(seed));
    }
    var seen = new HashSet<Double>();
    for (var request : requests) {
      var draw = client.sample(request);
      assertTrue(seen.add(draw.values()[0]), draw.seed().toString());
      assertArrayEquals(draw.values(), sampleValues(unseeded.seed(draw.seed())));
    }
    assertEquals(Seeds.of(Long.MIN_VALUE), Seeds.of(BigInteger.valueOf(Long.MIN_VALUE)));
    assertArrayEquals(
        sampleValues(newNormalRequest(2).path("a", 7)),
        sampleValues(newNormalRequest(2).path("a", BigInteger.valueOf(7))));
    assertNotEquals(
        sampleValues(newNormalRequest(1).path(-1L))[0],
        sampleValues(newNormalRequest(1).path(MAX_UINT64))[0]);
  }

  @Test
  void errorsNameInvalidParameter() {
    assertFails(
        INVALID_ARGUMENT,
        "scale",
        () -> sampleValues(Request.of(Normal.newBuilder().setScale(-1), FLOAT32, 1 << 30)));
    assertFails(INVALID_ARGUMENT, "shape", () -> sampleValues(newNormalRequest(-1)));
    assertFails(
        INVALID_ARGUMENT,
        "distribution = variate.v1.Slice",
        () -> Request.of(Slices.all(), FLOAT32));
    assertFails(INVALID_ARGUMENT, "path[1]", () -> newNormalRequest().path("a", 1.5));
    assertFails(INVALID_ARGUMENT, "2^64", () -> Seeds.of(TWO_TO_64));
    assertFails(INVALID_ARGUMENT, "Unicode", () -> Seeds.of("\ud800"));
    assertFails(RESOURCE_EXHAUSTED, "stream()", () -> sampleValues(newNormalRequest(1L << 31)));
  }

  @Test
  void chunksFromAnOffset() {
    var expected = sampleValues(newNormalRequest(100, 10));
    var kept = new ArrayList<ChunkStream.Chunk<float[]>>();
    try (var chunks = client.stream(newNormalRequest(100, 10)).startAt(5).maxChunkElements(64)) {
      chunks.forEach(kept::add);
      assertThrows(IllegalStateException.class, chunks::iterator);
    }
    int next = 5;
    for (var chunk : kept) {
      assertTrue(chunk.offset() == next && chunk.values().length <= 64);
      assertArrayEquals(
          Arrays.copyOfRange(expected, next, next += chunk.values().length), chunk.values());
    }
    assertEquals(expected.length, next);
  }

  @Test
  void splitsLargeBatch() {
    var sizes = new ArrayList<>(List.of(3, -1, 2 << 20, 700_000, 700_001));
    for (int i = 0; i < 3000; i++) sizes.add(i % 7);
    var expected = sampleValues(newNormalRequest(2 << 20));
    var results = client.batch(sizes.stream().map(size -> newNormalRequest(size)).toList());
    assertEquals(sizes.size(), results.size());
    for (int i = 0; i < sizes.size(); i++) {
      if (sizes.get(i) < 0) assertFails(INVALID_ARGUMENT, "shape", results.get(i)::get);
      else assertArrayEquals(Arrays.copyOf(expected, sizes.get(i)), results.get(i).get().values());
    }
  }
}
