package dev.variate;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.grpc.EquivalentAddressGroup;
import io.grpc.NameResolver;
import io.grpc.NameResolverProvider;
import io.grpc.NameResolverRegistry;
import io.grpc.Status;
import io.grpc.StatusOr;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;

/**
 * Resolves a name on demand, at most once a second. gRPC's own resolver and the JVM each cache
 * addresses for 30 seconds, and their settings would affect the whole process. Mutable state is
 * confined to the channel's synchronization context.
 */
final class DnsResolver extends NameResolver {
  static final Duration MIN_RESOLUTION_INTERVAL = Duration.ofSeconds(1);

  /** Holds only this resolver, so other channels in the process do not use it. */
  static final NameResolverRegistry REGISTRY = new NameResolverRegistry();

  static {
    REGISTRY.register(new Provider());
  }

  private final URI endpoint;
  private final Args args;
  private Listener2 listener;
  private boolean isThrottled;
  private boolean isRefreshPending;
  private boolean isShutdown;

  private DnsResolver(URI endpoint, Args args) {
    this.endpoint = endpoint;
    this.args = args;
  }

  /** Whether gRPC would resolve {@code target} by DNS, which is the default scheme. */
  static boolean supports(String target) {
    var scheme = target.split(":", 2)[0];
    return scheme.equals("dns")
        || NameResolverRegistry.getDefaultRegistry().getProviderForScheme(scheme) == null;
  }

  @Override
  public String getServiceAuthority() {
    return endpoint.getAuthority();
  }

  @Override
  public void start(Listener2 listener) {
    this.listener = listener;
    refresh();
  }

  @Override
  public void refresh() {
    isRefreshPending = isThrottled;
    if (isThrottled || isShutdown) return;
    isThrottled = true;
    args.getOffloadExecutor()
        .execute(
            () -> {
              var addresses = resolveAddresses();
              args.getSynchronizationContext().execute(() -> publishAddresses(addresses));
            });
  }

  @Override
  public void shutdown() {
    isShutdown = true;
  }

  private void publishAddresses(StatusOr<List<EquivalentAddressGroup>> addresses) {
    if (isShutdown) return;
    listener.onResult2(ResolutionResult.newBuilder().setAddressesOrError(addresses).build());
    args.getSynchronizationContext()
        .schedule(this::endThrottling, MIN_RESOLUTION_INTERVAL, args.getScheduledExecutorService());
  }

  private void endThrottling() {
    isThrottled = false;
    if (isRefreshPending) refresh();
  }

  private StatusOr<List<EquivalentAddressGroup>> resolveAddresses() {
    var host = endpoint.getHost();
    int port = endpoint.getPort() < 0 ? args.getDefaultPort() : endpoint.getPort();
    try {
      var proxy = args.getProxyDetector().proxyFor(InetSocketAddress.createUnresolved(host, port));
      if (proxy != null) return StatusOr.fromValue(List.of(new EquivalentAddressGroup(proxy)));
      return StatusOr.fromValue(
          Arrays.stream(lookUpUncached(host))
              .map(address -> new EquivalentAddressGroup(new InetSocketAddress(address, port)))
              .toList());
    } catch (IOException | IllegalArgumentException cause) {
      return StatusOr.fromStatus(
          Status.UNAVAILABLE.withDescription("cannot resolve " + host).withCause(cause));
    }
  }

  /**
   * DNS names are case-insensitive, but the keys of the JVM's cache are not. Encoding the current
   * second in the case of the letters therefore limits a cached entry's use to one second.
   */
  private static InetAddress[] lookUpUncached(String host) throws UnknownHostException {
    var characters = host.toCharArray();
    long bits = NANOSECONDS.toSeconds(System.nanoTime());
    for (int i = 0; i < characters.length; i++) {
      if (!Character.isLetter(characters[i])) continue;
      if ((bits & 1) == 1) characters[i] = Character.toUpperCase(characters[i]);
      bits >>>= 1;
    }
    try {
      return InetAddress.getAllByName(new String(characters));
    } catch (UnknownHostException _) {
      return InetAddress.getAllByName(host); // The jdk.net.hosts.file resolver is case-sensitive.
    }
  }

  private static final class Provider extends NameResolverProvider {
    @Override
    public NameResolver newNameResolver(URI target, Args args) {
      if (!getDefaultScheme().equals(target.getScheme())) return null;
      var path = target.isOpaque() ? "/" + target.getSchemeSpecificPart() : target.getPath();
      var endpoint = URI.create("/" + path);
      if (endpoint.getHost() == null) {
        throw Errors.invalidArgument("address = \"%s\": must be host:port", path.substring(1));
      }
      return new DnsResolver(endpoint, args);
    }

    @Override
    public String getDefaultScheme() {
      return "dns";
    }

    @Override
    protected boolean isAvailable() {
      return true;
    }

    @Override
    protected int priority() {
      return 5;
    }
  }
}
