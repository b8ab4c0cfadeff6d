package dev.variate;

import dev.variate.v1.SampleRequest;
import dev.variate.v1.SampleStreamRequest;
import dev.variate.v1.SamplerServiceGrpc;
import io.grpc.StatusRuntimeException;
import java.util.function.BiConsumer;
import java.util.function.Function;

/**
 * Fetches a whole window: from Sample if it is within that method's limits, else from SampleStream.
 */
final class Fetch {
  /** The server's max_reply_bytes, for Sample and SampleBatch. */
  static final int MAX_REPLY_BYTES = 4 << 20;

  /** Bounds the size of a reply without its values and its seed's text. */
  private static final int REPLY_OVERHEAD = 1024;

  private Fetch() {}

  /** Adds each chunk, in order, to the result that {@code start} creates. */
  static <R> R fetchInto(
      Call call, SampleRequest request, Function<Header, R> start, BiConsumer<R, RawChunk> add) {
    if (estimateReplyBytes(request) <= MAX_REPLY_BYTES) {
      try {
        var chunk =
            RawChunk.fromResponse(call.invokeUnary(SamplerServiceGrpc.getSampleMethod(), request));
        R result = start.apply(chunk.header());
        add.accept(result, chunk);
        return result;
      } catch (StatusRuntimeException failure) {
        if (!Errors.exceedsMaxCallSeconds(failure)) throw failure;
      }
    }
    try (var rawChunks =
        new RawChunkStream(call, SampleStreamRequest.newBuilder().setRequest(request))) {
      var chunk = rawChunks.read();
      R result = start.apply(chunk.header());
      for (; chunk != null; chunk = rawChunks.read()) add.accept(result, chunk);
      return result;
    }
  }

  /**
   * Bounds the size of the reply to a valid request, as a double so that no shape overflows it. An
   * unspecified dtype counts as the widest.
   */
  static double estimateReplyBytes(SampleRequest request) {
    double size = ElementType.of(request.getDtype()).map(ElementType::width).orElse(8);
    for (int axis = 0; axis < request.getShapeCount(); axis++) {
      var slice = axis < request.getWindowCount() ? request.getWindow(axis) : Slices.all();
      double span = request.getShape(axis) - slice.getStart();
      size *= slice.hasSize() ? slice.getSize() : Math.ceil(span / Math.max(slice.getStep(), 1));
    }
    return (size > 0 ? size : 0) + REPLY_OVERHEAD + request.getSeed().getSerializedSize();
  }
}
