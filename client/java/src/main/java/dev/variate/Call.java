package dev.variate;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.Context;
import io.grpc.Contexts;
import io.grpc.Deadline;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.ClientCalls;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiFunction;

/**
 * One logical call: its deadline, its cancellation, and its attempts under the retry policy of
 * docs/api.md.
 */
final class Call {
  /** {@code timeout} is null for none. */
  record Limits(Duration timeout, Duration connectTimeout, Duration retryTimeout) {}

  private static final long INITIAL_BACKOFF_MS = 50;
  private static final long MAX_BACKOFF_MS = 1000;
  private static final double BACKOFF_JITTER = 0.2;

  /** Limits retries until a client's first reply, so that a wrong address fails promptly. */
  private static final long FIRST_REPLY_TIMEOUT_MS = 2000;

  private static final Metadata.Key<String> PUSHBACK =
      Metadata.Key.of("grpc-retry-pushback-ms", Metadata.ASCII_STRING_MARSHALLER);

  private final Replicas replicas;
  private final Limits limits;
  private final Context context = Context.current();
  private final Deadline deadline;

  private int failuresSinceProgress;
  private long firstFailureNanos;

  Call(Replicas replicas, Limits limits) {
    this.replicas = replicas;
    this.limits = limits;
    this.deadline = limits.timeout == null ? null : toDeadline(limits.timeout);
  }

  /** Includes the codes that a stream reset by a proxy or by a stopping server produces. */
  static boolean isRetryable(Status status) {
    return switch (status.getCode()) {
      case UNAVAILABLE, CANCELLED, INTERNAL, UNKNOWN -> true;
      default -> false;
    };
  }

  <Q, R> R invokeUnary(MethodDescriptor<Q, R> method, Q request) {
    while (true) {
      var channel = pickChannel();
      try {
        R reply = ClientCalls.blockingUnaryCall(channel, method, getCallOptions(), request);
        recordProgress();
        return reply;
      } catch (StatusRuntimeException failure) {
        waitForRetry(failure.getStatus(), failure.getTrailers());
      }
    }
  }

  /** Starts a stream, in the context that the call was made in, once there is a channel to try. */
  <T> T startAttempt(BiFunction<Channel, CallOptions, T> start) {
    var channel = pickChannel();
    var previous = context.attach();
    try {
      return start.apply(channel, getCallOptions());
    } finally {
      context.detach(previous);
    }
  }

  void recordReply() {
    replicas.recordReply();
  }

  void recordProgress() {
    recordReply();
    failuresSinceProgress = 0;
  }

  /** Sleeps until the next attempt is due, or throws the error that ends the call. */
  void waitForRetry(Status failure, Metadata trailers) {
    throwIfCancelled();
    if (failure.getCode() == Status.Code.UNAVAILABLE) replicas.reconnect();
    long delayMs = computeDelayMs(failure, trailers).orElseThrow(() -> toException(failure));
    await(new CountDownLatch(1), Deadline.after(delayMs, MILLISECONDS));
  }

  StatusRuntimeException handleInterrupt() {
    Thread.currentThread().interrupt();
    return toException(Status.CANCELLED.withDescription("the thread was interrupted"));
  }

  private CallOptions getCallOptions() {
    return CallOptions.DEFAULT.withDeadline(deadline);
  }

  private OptionalLong computeDelayMs(Status failure, Metadata trailers) {
    if (failuresSinceProgress == 0) firstFailureNanos = System.nanoTime();
    long backoffMs =
        Math.min(INITIAL_BACKOFF_MS << Math.min(failuresSinceProgress++, 16), MAX_BACKOFF_MS);
    long delayMs =
        Math.round(
            backoffMs
                * ThreadLocalRandom.current().nextDouble(1 - BACKOFF_JITTER, 1 + BACKOFF_JITTER));
    String pushback = trailers == null ? null : trailers.get(PUSHBACK);
    boolean shouldRetry = isRetryable(failure);
    if (pushback != null) {
      recordReply();
      // By gRFC A6, a negative or malformed pushback forbids a retry.
      if (!pushback.matches("\\d{1,9}")) return OptionalLong.empty();
      shouldRetry |= failure.getCode() == Status.Code.RESOURCE_EXHAUSTED;
      delayMs = Math.max(delayMs, Long.parseLong(pushback));
    }
    if (!shouldRetry) return OptionalLong.empty();
    long timeoutMs = MILLISECONDS.convert(limits.retryTimeout);
    if (!replicas.hasReply()) timeoutMs = Math.min(timeoutMs, FIRST_REPLY_TIMEOUT_MS);
    long elapsedMs = NANOSECONDS.toMillis(System.nanoTime() - firstFailureNanos);
    return elapsedMs + delayMs <= timeoutMs ? OptionalLong.of(delayMs) : OptionalLong.empty();
  }

  /** Applies the connect timeout, because gRPC waits indefinitely for a peer that sends nothing. */
  private Channel pickChannel() {
    var connectDeadline = toDeadline(limits.connectTimeout);
    while (true) {
      throwIfCancelled();
      var changed = new CountDownLatch(1);
      var channel = replicas.pick(changed::countDown);
      if (channel.isPresent()) return channel.get();
      if (connectDeadline.isExpired()) {
        var failure =
            Status.UNAVAILABLE.withDescription(
                "no connection within " + limits.connectTimeout.toMillis() + " ms");
        if (!replicas.hasReply()) throw toException(failure);
        waitForRetry(failure, null);
      } else {
        await(changed, connectDeadline);
      }
    }
  }

  private void await(CountDownLatch latch, Deadline until) {
    Context.CancellationListener listener = _ -> latch.countDown();
    context.addListener(listener, Runnable::run);
    try {
      latch.await(
          (deadline == null ? until : until.minimum(deadline)).timeRemaining(NANOSECONDS),
          NANOSECONDS);
    } catch (InterruptedException _) {
      throw handleInterrupt();
    } finally {
      context.removeListener(listener);
    }
  }

  private void throwIfCancelled() {
    if (Thread.currentThread().isInterrupted()) throw handleInterrupt();
    if (context.isCancelled()) throw toException(Contexts.statusFromCancelled(context));
    if (replicas.isClosed())
      throw toException(Status.CANCELLED.withDescription("the client is closed"));
    if (deadline != null && deadline.isExpired()) {
      throw toException(Status.DEADLINE_EXCEEDED.withDescription("the deadline expired"));
    }
  }

  private StatusRuntimeException toException(Status status) {
    if (status.getCode() == Status.Code.INVALID_ARGUMENT) return status.asRuntimeException();
    var reason = status.getCause() == null ? "" : ": " + status.getCause().getMessage();
    return Errors.of(status, "%s: %s%s", replicas, status.getDescription(), reason);
  }

  private static Deadline toDeadline(Duration duration) {
    return Deadline.after(NANOSECONDS.convert(duration), NANOSECONDS);
  }
}
