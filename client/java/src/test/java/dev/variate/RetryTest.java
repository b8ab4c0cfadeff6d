package dev.variate;

import static dev.variate.Harness.*;
import static io.grpc.Status.Code.*;
import static org.junit.jupiter.api.Assertions.*;

import com.google.protobuf.ByteString;
import dev.variate.v1.*;
import dev.variate.v1.SamplerServiceGrpc.SamplerServiceImplBase;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** Against scripted services, for replies that a real server does not send. */
class RetryTest {
  private final List<Long> arrivals = new CopyOnWriteArrayList<>();
  private final List<SampleRequest> requests = new CopyOnWriteArrayList<>();

  private static void withFake(SamplerServiceImplBase service, Consumer<VariateClient> use)
      throws IOException {
    var server =
        NettyServerBuilder.forAddress(new InetSocketAddress("127.0.0.1", 0))
            .addService(service)
            .build()
            .start();
    try (var client = newBuilder("127.0.0.1:" + server.getPort()).build()) {
      use.accept(client);
    } finally {
      server.shutdownNow();
    }
  }

  /** Rejects its first call with a pushback. */
  private SamplerServiceImplBase newBusyService(String pushback) {
    arrivals.clear();
    return new SamplerServiceImplBase() {
      @Override
      public void getServerInfo(
          GetServerInfoRequest request, StreamObserver<GetServerInfoResponse> replies) {
        arrivals.add(System.nanoTime());
        if (arrivals.size() == 1) {
          var trailers = new Metadata();
          trailers.put(
              Metadata.Key.of("grpc-retry-pushback-ms", Metadata.ASCII_STRING_MARSHALLER),
              pushback);
          replies.onError(Status.RESOURCE_EXHAUSTED.withDescription("busy").asException(trailers));
        } else {
          replies.onNext(GetServerInfoResponse.getDefaultInstance());
          replies.onCompleted();
        }
      }
    };
  }

  @Test
  void pushbackDelaysOrForbidsRetry() throws Exception {
    withFake(newBusyService("300"), VariateClient::serverInfo);
    assertTrue(arrivals.get(1) - arrivals.get(0) >= 300e6);
    for (var pushback : List.of("-1", "soon", "3600000")) {
      assertFails(
          RESOURCE_EXHAUSTED,
          "busy",
          () -> withFake(newBusyService(pushback), VariateClient::serverInfo));
    }
    withFake(
        newBusyService("20000"),
        client ->
            assertFails(
                DEADLINE_EXCEEDED, "", client.withTimeout(Duration.ofMillis(200))::serverInfo));
  }

  /**
   * Each stream sends one element of three, and then ends with {@code end}. Unary calls exceed
   * max_call_seconds.
   */
  private SamplerServiceImplBase newFlakyService(Status end, long offsetError) {
    var tooCostly = Status.INVALID_ARGUMENT.withDescription("the limit is 600 (max_call_seconds)");
    return new SamplerServiceImplBase() {
      @Override
      public void sample(SampleRequest request, StreamObserver<SampleResponse> replies) {
        replies.onError(tooCostly.asException());
      }

      @Override
      public void sampleBatch(
          SampleBatchRequest request, StreamObserver<SampleBatchResponse> replies) {
        replies.onError(tooCostly.asException());
      }

      @Override
      public void sampleStream(
          SampleStreamRequest request, StreamObserver<SampleStreamResponse> replies) {
        requests.add(request.getRequest());
        var data = ByteString.copyFrom(new byte[] {(byte) (10 + request.getOffset())});
        replies.onNext(
            SampleStreamResponse.newBuilder()
                .setAlgorithm("v7")
                .setOffset(request.getOffset() + offsetError)
                .setTensor(Tensor.newBuilder().setDtype(Dtype.DTYPE_INT8).addShape(3).setData(data))
                .build());
        if (end.isOk()) replies.onCompleted();
        else replies.onError(end.asException());
      }
    };
  }

  private List<Integer> readFlakyService(Status end, long offsetError) throws IOException {
    var request = Request.of(Integers.newBuilder().setHigh(99), ElementType.INT8, 3);
    var values = new ArrayList<Integer>();
    withFake(
        newFlakyService(end, offsetError),
        client -> client.stream(request).forEach(chunk -> values.add((int) chunk.values()[0])));
    return values;
  }

  @Test
  void resumeKeepsSeedAndAlgorithm() throws Exception {
    assertEquals(List.of(10, 11, 12), readFlakyService(Status.UNAVAILABLE, 0));
    assertTrue(requests.getFirst().hasSeed());
    assertEquals(requests.getFirst().toBuilder().setAlgorithm("v7").build(), requests.getLast());
  }

  @Test
  void streamsDrawAboveMaxCallSeconds() throws Exception {
    var request = Request.of(Integers.newBuilder().setHigh(99), ElementType.INT8, 3);
    byte[] expected = {10, 11, 12};
    withFake(
        newFlakyService(Status.UNKNOWN, 0),
        client -> {
          assertArrayEquals(expected, client.sample(request).values());
          var results = client.batch(List.of(request, request));
          assertEquals(2, results.size());
          results.forEach(result -> assertArrayEquals(expected, result.get().values()));
        });
  }

  @Test
  void boundaryParametersReachServerUnchanged() throws Exception {
    var distributions =
        List.of(
            Uniform.newBuilder().setLow(2.5).setHigh(2.5).build(),
            Gamma.newBuilder().setAlpha(0).build(),
            StudentT.newBuilder().setDf(Double.POSITIVE_INFINITY).build(),
            Integers.newBuilder().setHigh(0).build(),
            Multinomial.newBuilder().setTopK(0).build(),
            Multinomial.newBuilder().setTopK(-1).build());
    withFake(
        newFlakyService(Status.OK, 0),
        client -> {
          for (var distribution : distributions) {
            try (var chunks = client.stream(Request.of(distribution, ElementType.INT8))) {
              chunks.iterator().next();
            }
            assertTrue(
                requests.getLast().getAllFields().containsValue(distribution),
                distribution::toString);
          }
        });
  }

  @Test
  void rejectsTruncatedStreamAndWrongOffset() {
    assertFails(DATA_LOSS, "ended early", () -> readFlakyService(Status.OK, 0));
    assertFails(DATA_LOSS, "expected element 0", () -> readFlakyService(Status.OK, 1));
  }
}
