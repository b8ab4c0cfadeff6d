package dev.variate;

import io.grpc.ChannelCredentials;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.Metadata;
import io.grpc.NameResolverRegistry;
import io.grpc.TlsChannelCredentials;
import io.grpc.stub.MetadataUtils;
import java.net.InetAddress;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** The settings of a {@link VariateClient}. */
public final class ClientBuilder {
  private static final Pattern ADDRESS = Pattern.compile("[^\\s,]+");
  private static final Pattern HOST = Pattern.compile("(?:dns:///)?(\\[.*]|[^:]*)(?::\\d+)?");

  private final List<String> addresses;
  private ChannelCredentials credentials = InsecureChannelCredentials.create();
  private String token;
  private boolean allowPlaintextToken;
  private Duration connectTimeout = Duration.ofSeconds(5);
  private Duration retryTimeout = Duration.ofSeconds(30);
  private Consumer<ManagedChannelBuilder<?>> customizer = _ -> {};

  ClientBuilder(String... addresses) {
    this.addresses =
        ADDRESS.matcher(String.join(",", addresses)).results().map(MatchResult::group).toList();
    if (this.addresses.isEmpty())
      throw Errors.invalidArgument("address is empty: must be host:port, or a list of those");
  }

  /** TLS or mutual TLS, from {@link TlsChannelCredentials}. */
  public ClientBuilder tls(ChannelCredentials credentials) {
    if (credentials instanceof TlsChannelCredentials tls
        && tls.getRootCertificates() != null
        && !new String(tls.getRootCertificates(), StandardCharsets.ISO_8859_1)
            .contains("CERTIFICATE-----")) {
      throw Errors.invalidArgument(
          "trustManager has no certificate: must hold one in PEM, or be unset to trust the system's roots");
    }
    this.credentials = credentials;
    return this;
  }

  /** A bearer token. It needs TLS, unless the server has a loopback address. */
  public ClientBuilder token(String token) {
    this.token = token.replace("\ufeff", "").strip();
    if (this.token.matches("[!-~]+")) return this;
    throw Errors.invalidArgument("token: must be non-empty printable ASCII with no spaces");
  }

  /** Allows a token without TLS, as in a service mesh that encrypts its traffic. */
  public ClientBuilder allowPlaintextToken() {
    allowPlaintextToken = true;
    return this;
  }

  /** How long a server may take to accept a connection. The default is 5 seconds. */
  public ClientBuilder connectTimeout(Duration timeout) {
    connectTimeout = timeout;
    return this;
  }

  /**
   * How long a call retries without progress; zero disables retries. The default is 30 seconds.
   * Until the client's first reply, the limit is at most 2 seconds.
   */
  public ClientBuilder retryPatience(Duration timeout) {
    retryTimeout = timeout;
    return this;
  }

  /**
   * Runs on each gRPC channel's builder after the client's own settings, for example to add
   * interceptors.
   */
  public ClientBuilder customizeChannels(Consumer<ManagedChannelBuilder<?>> customizer) {
    this.customizer = customizer;
    return this;
  }

  public VariateClient build() {
    if (token != null
        && credentials instanceof InsecureChannelCredentials
        && !allowPlaintextToken) {
      for (var address : addresses) {
        if (isLoopback(address) || address.startsWith("unix:")) continue;
        throw Errors.invalidArgument(
            "address = \"%s\": a token for a non-loopback address requires tls or allowPlaintextToken",
            address);
      }
    }
    var replicas =
        new Replicas(
            String.join(",", addresses), addresses.stream().map(this::openChannel).toList());
    return new VariateClient(replicas, new Call.Limits(null, connectTimeout, retryTimeout));
  }

  private static boolean isLoopback(String address) {
    var host = HOST.matcher(address);
    try {
      return host.matches()
          && (host.group(1).equalsIgnoreCase("localhost")
              || InetAddress.ofLiteral(host.group(1)).isLoopbackAddress());
    } catch (IllegalArgumentException _) {
      return false; // A host name.
    }
  }

  private ManagedChannel openChannel(String address) {
    var resolvers =
        DnsResolver.supports(address)
            ? DnsResolver.REGISTRY
            : NameResolverRegistry.getDefaultRegistry();
    ManagedChannelBuilder<?> channel =
        Grpc.newChannelBuilder(address, credentials, resolvers)
            .defaultLoadBalancingPolicy("round_robin")
            .disableServiceConfigLookUp()
            .disableRetry()
            // Keepalive pings detect a replica that failed without closing its connection.
            .keepAliveTime(30, TimeUnit.SECONDS);
    if (isLoopback(address)) channel.proxyDetector(_ -> null);
    if (token != null) {
      var headers = new Metadata();
      headers.put(
          Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER), "Bearer " + token);
      channel.intercept(MetadataUtils.newAttachHeadersInterceptor(headers));
    }
    customizer.accept(channel);
    return channel.build();
  }
}
