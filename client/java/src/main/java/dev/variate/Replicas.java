package dev.variate;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.grpc.ConnectivityState;
import io.grpc.Deadline;
import io.grpc.ManagedChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;

/**
 * One channel for each address, which gRPC balances over the addresses that its name resolves to.
 */
final class Replicas {
  private final String name;
  private final List<ManagedChannel> channels;
  private final AtomicInteger nextIndex = new AtomicInteger(ThreadLocalRandom.current().nextInt());
  private final AtomicReference<Deadline> nextReconnect =
      new AtomicReference<>(Deadline.after(0, NANOSECONDS));
  private volatile boolean hasReply;

  Replicas(String name, List<ManagedChannel> channels) {
    this.name = name;
    this.channels = channels;
  }

  /**
   * The next ready channel. If all have failed, returns any of them, so that a call fails
   * immediately with the cause. If some are still connecting, returns empty and runs {@code
   * onChange} at the next state change.
   */
  Optional<ManagedChannel> pick(Runnable onChange) {
    var states = channels.stream().map(channel -> channel.getState(true)).toList();
    var ready = new ArrayList<ManagedChannel>();
    for (int i = 0; i < channels.size(); i++) {
      if (states.get(i) == ConnectivityState.READY) ready.add(channels.get(i));
    }
    if (!ready.isEmpty()) return Optional.of(pickRoundRobin(ready));
    if (!states.contains(ConnectivityState.IDLE)
        && !states.contains(ConnectivityState.CONNECTING)) {
      return Optional.of(pickRoundRobin(channels));
    }
    for (int i = 0; i < channels.size(); i++)
      channels.get(i).notifyWhenStateChanged(states.get(i), onChange);
    return Optional.empty();
  }

  /**
   * Resolves the names again and reconnects, at most once a second. gRPC's own backoff grows to two
   * minutes.
   */
  void reconnect() {
    var due = nextReconnect.get();
    if (due.isExpired()
        && nextReconnect.compareAndSet(
            due, Deadline.after(DnsResolver.MIN_RESOLUTION_INTERVAL.toNanos(), NANOSECONDS))) {
      channels.forEach(ManagedChannel::resetConnectBackoff);
    }
  }

  void recordReply() {
    hasReply = true;
  }

  /** Whether any call has had a reply or a pushback. */
  boolean hasReply() {
    return hasReply;
  }

  boolean isClosed() {
    return channels.getFirst().isShutdown();
  }

  void close() {
    channels.forEach(ManagedChannel::shutdownNow);
  }

  @Override
  public String toString() {
    return name;
  }

  private ManagedChannel pickRoundRobin(List<ManagedChannel> choices) {
    return choices.get(Math.floorMod(nextIndex.getAndIncrement(), choices.size()));
  }
}
