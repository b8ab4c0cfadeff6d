package dev.variate;

import dev.variate.v1.SampleStreamRequest;
import dev.variate.v1.Seed;
import java.util.Iterator;
import java.util.NoSuchElementException;

/**
 * A tensor of any size, read once, in constant memory and with backpressure from the reader.
 * Closing it, from any thread, cancels the call.
 *
 * @param <A> the array type, such as {@code float[]}
 */
public final class ChunkStream<A> implements Iterable<ChunkStream.Chunk<A>>, AutoCloseable {
  /**
   * A contiguous range of a tensor's elements.
   *
   * @param offset the row-major index of the first of them in the window
   */
  public record Chunk<A>(A values, long offset, String algorithm) {}

  private final ElementType<A> type;
  private final SampleStreamRequest.Builder request;
  private final Seed seed;
  private final RawChunkStream rawChunks;
  private boolean reuseValues;
  private boolean started;

  ChunkStream(Call call, Request<A> request) {
    this.type = request.type();
    this.request = SampleStreamRequest.newBuilder().setRequest(request.toSeededMessage());
    this.seed = this.request.getRequest().getSeed();
    this.rawChunks = new RawChunkStream(call, this.request);
  }

  /** With the rest of the request, this reproduces the values. */
  public Seed seed() {
    return seed;
  }

  /** Skips the window's first elements, at no cost. */
  public ChunkStream<A> startAt(long offset) {
    requireUnread();
    request.setOffset(offset);
    return this;
  }

  /** By default a chunk is about 1 MiB. */
  public ChunkStream<A> maxChunkElements(long count) {
    requireUnread();
    request.setMaxChunkElements(count);
    return this;
  }

  /** Lets each chunk overwrite the values of the previous chunk, which avoids allocation. */
  public ChunkStream<A> reuseValues() {
    reuseValues = true;
    return this;
  }

  @Override
  public Iterator<Chunk<A>> iterator() {
    requireUnread();
    started = true;
    return new Iterator<>() {
      private RawChunk pending;
      private boolean ended;
      private A values;

      @Override
      public boolean hasNext() {
        if (pending == null && !ended) {
          pending = rawChunks.read();
          ended = pending == null;
        }
        return !ended;
      }

      @Override
      public Chunk<A> next() {
        if (!hasNext()) throw new NoSuchElementException();
        var chunk = pending;
        pending = null;
        if (!reuseValues || values == null || type.length(values) != chunk.count()) {
          values = type.allocate(chunk.count());
        }
        type.decode(chunk.data(), values, 0);
        return new Chunk<>(values, chunk.offset(), chunk.header().algorithm());
      }
    };
  }

  @Override
  public void close() {
    rawChunks.close();
  }

  private void requireUnread() {
    if (started) throw new IllegalStateException("the stream is already being read");
  }
}
