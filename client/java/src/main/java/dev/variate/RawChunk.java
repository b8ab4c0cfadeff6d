package dev.variate;

import dev.variate.v1.SampleResponse;
import java.nio.ByteBuffer;

/** A contiguous range of a window's elements. Its data is valid until the next chunk is read. */
record RawChunk(Header header, long offset, ByteBuffer data) {
  /** Checks and unpacks a reply that holds an entire window. */
  static RawChunk fromResponse(SampleResponse reply) {
    var header = Header.of(reply.getTensor(), reply.getAlgorithm());
    var data = reply.getTensor().getData().asReadOnlyByteBuffer();
    if (data.remaining() != header.elementCount() * header.type().width()) {
      throw Errors.dataLoss(
          "the reply has %d bytes for %d elements of %s",
          data.remaining(), header.elementCount(), header.type());
    }
    return new RawChunk(header, 0, data);
  }

  int count() {
    return data.remaining() / header.type().width();
  }
}
