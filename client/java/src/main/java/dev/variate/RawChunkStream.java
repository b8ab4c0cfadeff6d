package dev.variate;

import com.google.protobuf.UnsafeByteOperations;
import dev.variate.v1.SampleStreamRequest;
import dev.variate.v1.SampleStreamResponse;
import dev.variate.v1.SamplerServiceGrpc;
import io.grpc.KnownLength;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.stub.BlockingClientCall;
import io.grpc.stub.ClientCalls;
import java.io.IOException;
import java.io.InputStream;

/** Reads SampleStream. A failed stream resumes at the same offset on any replica. */
final class RawChunkStream implements AutoCloseable {
  private final Call call;
  private final MethodDescriptor<SampleStreamRequest, SampleStreamResponse> method;
  private final SampleStreamRequest.Builder remaining;
  private Header header;
  private volatile BlockingClientCall<SampleStreamRequest, SampleStreamResponse> attempt;
  private volatile boolean closed;

  RawChunkStream(Call call, SampleStreamRequest.Builder request) {
    var plain = SamplerServiceGrpc.getSampleStreamMethod();
    this.call = call;
    this.method = plain.toBuilder(plain.getRequestMarshaller(), new ReusedBuffer()).build();
    this.remaining = request;
  }

  /** Returns the next chunk, or null after the last. A stream has at least one. */
  RawChunk read() {
    while (true) {
      if (closed) throw Errors.of(Status.CANCELLED, "the stream is closed");
      try {
        if (attempt == null) {
          attempt =
              call.startAttempt(
                  (channel, options) ->
                      ClientCalls.blockingV2ServerStreamingCall(
                          channel, method, options, remaining.build()));
          if (closed) close(); // By another thread, which saw no attempt to cancel.
        }
        var reply = attempt.read();
        if (reply != null) return toRawChunk(reply);
        if (isComplete()) return null;
        throw Errors.dataLoss("the stream ended early, at element %d", remaining.getOffset());
      } catch (StatusException failure) {
        if (isComplete()) return null;
        attempt = null;
        if (!closed) call.waitForRetry(failure.getStatus(), failure.getTrailers());
      } catch (InterruptedException _) {
        throw call.handleInterrupt();
      }
    }
  }

  @Override
  public void close() {
    closed = true;
    var open = attempt;
    if (open != null) open.cancel("the stream is closed", null);
  }

  private boolean isComplete() {
    return header != null && remaining.getOffset() == header.elementCount();
  }

  private RawChunk toRawChunk(SampleStreamResponse reply) {
    if (header == null) {
      header = Header.of(reply.getTensor(), reply.getAlgorithm());
      remaining.getRequestBuilder().setAlgorithm(header.algorithm());
    }
    var chunk =
        new RawChunk(
            header, remaining.getOffset(), reply.getTensor().getData().asReadOnlyByteBuffer());
    int bytes = chunk.data().remaining();
    if (reply.getOffset() != chunk.offset()
        || bytes % header.type().width() != 0
        || chunk.count() > header.elementCount() - chunk.offset()) {
      throw Errors.dataLoss(
          "expected element %d, but got %d bytes at element %d",
          chunk.offset(), bytes, reply.getOffset());
    }
    call.recordReply();
    if (bytes > 0) call.recordProgress();
    remaining.setOffset(chunk.offset() + chunk.count());
    return chunk;
  }

  /**
   * Parses every reply in one buffer, of which its data is a view; gRPC's own parser allocates and
   * copies once more. A blocking call parses one reply in each read, on the reader's thread.
   */
  private static final class ReusedBuffer
      implements MethodDescriptor.Marshaller<SampleStreamResponse> {
    private byte[] buffer = new byte[0];

    @Override
    public SampleStreamResponse parse(InputStream wire) {
      try {
        int size;
        if (wire instanceof KnownLength) {
          size = wire.available();
          if (size > buffer.length) buffer = new byte[size];
          wire.readNBytes(buffer, 0, size);
        } else {
          buffer = wire.readAllBytes();
          size = buffer.length;
        }
        var input = UnsafeByteOperations.unsafeWrap(buffer, 0, size).newCodedInput();
        input.enableAliasing(true);
        return SampleStreamResponse.parseFrom(input);
      } catch (IOException cause) {
        throw Status.INTERNAL
            .withDescription("malformed reply")
            .withCause(cause)
            .asRuntimeException();
      }
    }

    @Override
    public InputStream stream(SampleStreamResponse reply) {
      return reply.toByteString().newInput();
    }
  }
}
