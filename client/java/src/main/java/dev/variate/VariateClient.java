package dev.variate;

import dev.variate.v1.GetServerInfoRequest;
import dev.variate.v1.GetServerInfoResponse;
import dev.variate.v1.SamplerServiceGrpc;
import java.time.Duration;
import java.util.List;

/**
 * A connection to a server or to its replicas, safe to share between threads.
 *
 * <p>Calls block. They retry with backoff and resume failed streams until their timeout expires,
 * their {@link io.grpc.Context} is cancelled or their thread is interrupted. They fail with a
 * {@link io.grpc.StatusRuntimeException}: {@code INVALID_ARGUMENT} for a rejected request, and
 * {@code UNAVAILABLE} for an unreachable server.
 */
public final class VariateClient implements AutoCloseable {
  private final Replicas replicas;
  private final Call.Limits limits;

  VariateClient(Replicas replicas, Call.Limits limits) {
    this.replicas = replicas;
    this.limits = limits;
  }

  /**
   * A plaintext client for one or more of {@code host:port}. Calls go round-robin to all the
   * addresses that these resolve to. Nothing is sent before the first call.
   */
  public static VariateClient connect(String... addresses) {
    return builder(addresses).build();
  }

  /** As {@link #connect}, with TLS, a token or other settings. */
  public static ClientBuilder builder(String... addresses) {
    return new ClientBuilder(addresses);
  }

  /** A view on the same connections that allows each call this long, retries included. */
  public VariateClient withTimeout(Duration timeout) {
    return new VariateClient(
        replicas, new Call.Limits(timeout, limits.connectTimeout(), limits.retryTimeout()));
  }

  /** Draws one tensor. */
  public <A> Draw<A> sample(Request<A> request) {
    return Draw.fetch(newCall(), request.type(), request.toSeededMessage());
  }

  /** Draws a tensor of any size in chunks. Close the result. */
  public <A> ChunkStream<A> stream(Request<A> request) {
    return new ChunkStream<>(newCall(), request);
  }

  /**
   * Draws many tensors in as few calls as their sizes allow, with a result for each, in order. A
   * rejected request fails alone; this throws only when a call fails as a whole.
   */
  public <A> List<BatchResult<A>> batch(List<Request<A>> requests) {
    return Batch.fetch(newCall(), requests);
  }

  /** The receipt of a tensor of any size, in constant memory. */
  public Receipt record(Request<?> request) {
    return Receipt.fetch(newCall(), request.toSeededMessage());
  }

  /**
   * Draws the tensor that a receipt records. Fails with {@code DATA_LOSS} if its digest differs.
   */
  public <A> Draw<A> replay(Receipt receipt, ElementType<A> type) {
    var draw = Draw.fetch(newCall(), type, receipt.toRawRequest());
    var actual = draw.receipt().sha256();
    if (actual.equals(receipt.sha256())) return draw;
    throw Errors.dataLoss(
        "the tensor does not match its receipt: got SHA-256 %s, expected %s",
        actual, receipt.sha256());
  }

  /** Whether a receipt's digest matches, for a tensor of any size. */
  public boolean verify(Receipt receipt) {
    return Receipt.fetch(newCall(), receipt.toRawRequest()).sha256().equals(receipt.sha256());
  }

  /** One replica's version, algorithms, devices and limits. */
  public GetServerInfoResponse serverInfo() {
    return newCall()
        .invokeUnary(
            SamplerServiceGrpc.getGetServerInfoMethod(), GetServerInfoRequest.getDefaultInstance());
  }

  /** Ends the connections, and any calls in flight. */
  @Override
  public void close() {
    replicas.close();
  }

  private Call newCall() {
    return new Call(replicas, limits);
  }
}
