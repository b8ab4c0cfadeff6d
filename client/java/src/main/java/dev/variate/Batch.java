package dev.variate;

import dev.variate.v1.SampleBatchRequest;
import dev.variate.v1.SampleRequest;
import dev.variate.v1.SampleResult;
import dev.variate.v1.SamplerServiceGrpc;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.util.ArrayList;
import java.util.List;

/** Splits requests into groups that fit one SampleBatch call, or hold one request of any size. */
final class Batch<A> {
  private static final int MAX_REQUESTS = 1024;
  private static final int MAX_REQUEST_BYTES = 4 << 20;

  private record Member<A>(ElementType<A> type, SampleRequest message) {}

  private final Call call;
  private final List<BatchResult<A>> results = new ArrayList<>();
  private final List<Member<A>> group = new ArrayList<>();
  private long requestBytes;
  private double replyBytes;

  private Batch(Call call) {
    this.call = call;
  }

  static <A> List<BatchResult<A>> fetch(Call call, List<Request<A>> requests) {
    var batch = new Batch<A>(call);
    requests.forEach(batch::add);
    batch.fetchGroup();
    return batch.results;
  }

  private void add(Request<A> request) {
    var message = request.toSeededMessage();
    double estimate = Fetch.estimateReplyBytes(message);
    if (group.size() == MAX_REQUESTS
        || requestBytes + message.getSerializedSize() > MAX_REQUEST_BYTES
        || replyBytes + estimate > Fetch.MAX_REPLY_BYTES) {
      fetchGroup();
    }
    group.add(new Member<>(request.type(), message));
    requestBytes += message.getSerializedSize();
    replyBytes += estimate;
  }

  private void fetchGroup() {
    if (replyBytes > Fetch.MAX_REPLY_BYTES) {
      results.add(fetchSingle(group.getFirst()));
    } else if (!group.isEmpty()) {
      try {
        invokeSampleBatch();
      } catch (StatusRuntimeException failure) {
        if (!Errors.exceedsMaxCallSeconds(failure)) throw failure;
        for (var member : group) results.add(fetchSingle(member));
      }
    }
    group.clear();
    requestBytes = 0;
    replyBytes = 0;
  }

  private void invokeSampleBatch() {
    var request = SampleBatchRequest.newBuilder();
    group.forEach(member -> request.addRequests(member.message));
    var reply = call.invokeUnary(SamplerServiceGrpc.getSampleBatchMethod(), request.build());
    if (reply.getResultsCount() != group.size()) {
      throw Errors.dataLoss(
          "got %d results for %d requests", reply.getResultsCount(), group.size());
    }
    for (int i = 0; i < group.size(); i++)
      results.add(unpackResult(group.get(i), reply.getResults(i)));
  }

  private BatchResult<A> unpackResult(Member<A> member, SampleResult result) {
    if (result.hasError()) {
      var status = Status.fromCodeValue(result.getError().getCode());
      if (Call.isRetryable(status)) return fetchSingle(member);
      return new BatchResult<>(null, Errors.of(status, "%s", result.getError().getMessage()));
    }
    var chunk = RawChunk.fromResponse(result.getResponse());
    var draw = new Draw<>(member.type, member.message, chunk.header());
    draw.add(chunk);
    return new BatchResult<>(draw, null);
  }

  private BatchResult<A> fetchSingle(Member<A> member) {
    try {
      return new BatchResult<>(Draw.fetch(call, member.type, member.message), null);
    } catch (StatusRuntimeException failure) {
      return switch (failure.getStatus().getCode()) {
        case INVALID_ARGUMENT, RESOURCE_EXHAUSTED -> new BatchResult<>(null, failure);
        default -> throw failure;
      };
    }
  }
}
