package dev.variate;

import dev.variate.v1.SampleRequest;
import dev.variate.v1.Seed;
import io.grpc.Status;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * A drawn tensor.
 *
 * @param <A> the array type, such as {@code float[]}
 */
public final class Draw<A> {
  private static final int MAX_ARRAY_LENGTH = Integer.MAX_VALUE - 8;
  private static final int DIGEST_STEP_ELEMENTS = 8192;

  private final ElementType<A> type;
  private final SampleRequest request;
  private final Header header;
  private final A values;

  Draw(ElementType<A> type, SampleRequest request, Header header) {
    if (header.type() != type)
      throw Errors.invalidArgument(
          "dtype = %s: does not match the element type %s", header.type(), type);
    if (header.elementCount()
        > Math.min(MAX_ARRAY_LENGTH, Runtime.getRuntime().maxMemory() / type.width())) {
      throw Errors.of(
          Status.RESOURCE_EXHAUSTED,
          "shape = %s: the tensor exceeds the maximum array size on this heap; use stream() or a window",
          Arrays.toString(header.shape()));
    }
    this.type = type;
    this.request = request;
    this.header = header;
    this.values = type.allocate((int) header.elementCount());
  }

  static <A> Draw<A> fetch(Call call, ElementType<A> type, SampleRequest request) {
    return Fetch.fetchInto(call, request, header -> new Draw<>(type, request, header), Draw::add);
  }

  void add(RawChunk chunk) {
    type.decode(chunk.data(), values, (int) chunk.offset());
  }

  /** In row-major order. The array is the caller's, not a copy. */
  public A values() {
    return values;
  }

  /** The window's shape. */
  public long[] shape() {
    return header.shape().clone();
  }

  /** With {@link #algorithm} and the rest of the request, this reproduces the values. */
  public Seed seed() {
    return request.getSeed();
  }

  public String algorithm() {
    return header.algorithm();
  }

  /** The draw's receipt, with the digest of the current contents of {@link #values}. */
  public Receipt receipt() {
    var recorder = new Receipt.Recorder(request, header);
    var bytes = ByteBuffer.allocate(DIGEST_STEP_ELEMENTS * type.width());
    for (long start = 0; start < header.elementCount(); start += DIGEST_STEP_ELEMENTS) {
      bytes.limit(
          (int) Math.min(DIGEST_STEP_ELEMENTS, header.elementCount() - start) * type.width());
      type.encode(values, (int) start, bytes);
      recorder.add(new RawChunk(header, start, bytes));
    }
    return recorder.finish();
  }
}
