package dev.variate;

import static dev.variate.Harness.*;
import static io.grpc.Status.Code.*;
import static org.junit.jupiter.api.Assertions.*;

import dev.variate.v1.Uniform;
import io.grpc.Context;
import io.grpc.TlsChannelCredentials;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProxySelector;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConnectionTest {
  private static final Request<float[]> UNBOUNDED = newNormalRequest(1L << 50);

  // One accepts connections and never sends a byte; the other holds a port where nothing listens.
  @AutoClose private final ServerSocket unresponsiveSocket = new ServerSocket();
  @AutoClose private final Socket closedSocket = new Socket();
  private final String unresponsiveAddress;
  private final String closedAddress;

  ConnectionTest() throws IOException {
    unresponsiveSocket.bind(new InetSocketAddress("127.0.0.1", 0));
    closedSocket.bind(new InetSocketAddress("127.0.0.1", 0));
    unresponsiveAddress = "127.0.0.1:" + unresponsiveSocket.getLocalPort();
    closedAddress = "127.0.0.1:" + closedSocket.getLocalPort();
  }

  @Test
  void streamResumesOnAnotherReplica() throws Exception {
    var values = new float[24 << 20]; // Exceeds the transport's buffers.
    var request = Request.of(Uniform.newBuilder(), ElementType.FLOAT32, values.length);
    try (var a = new RealServer();
        var b = new RealServer();
        var client = newBuilder(a.address(), b.address()).build();
        var chunks = client.stream(request).reuseValues()) {
      RealServer remainingReplica = null;
      for (var chunk : chunks) {
        if (remainingReplica == null) {
          remainingReplica = a.sumMetric("variate_calls_in_flight", "") > 0 ? b : a;
          (remainingReplica == a ? b : a).kill();
        }
        System.arraycopy(chunk.values(), 0, values, (int) chunk.offset(), chunk.values().length);
      }
      var resumingReplica = remainingReplica;
      waitUntil(() -> resumingReplica.sumMetric("variate_elements_total", "") > 0);
      assertTrue(resumingReplica.sumMetric("variate_elements_total", "") < values.length);
      assertArrayEquals(client.sample(request.seed(chunks.seed())).values(), values);
    }
  }

  @Test
  void balancesCallsOverHealthyReplicas() throws Exception {
    try (var a = new RealServer();
        var b = new RealServer();
        var client =
            newBuilder(closedAddress + ", " + a.address(), unresponsiveAddress, b.address())
                .build()) {
      waitUntil(
          () -> {
            client.sample(newNormalRequest(1));
            return a.sumMetric("variate_calls_total", "") > 1
                && b.sumMetric("variate_calls_total", "") > 1;
          });
    }
  }

  @Test
  void loopbackBypassesProxy() {
    var previous = ProxySelector.getDefault();
    ProxySelector.setDefault(
        ProxySelector.of((InetSocketAddress) closedSocket.getLocalSocketAddress()));
    try (var server = new RealServer()) {
      for (var host : List.of("127.0.0.1", "LocalHost", "dns:///localhost", "[::ffff:127.0.0.1]")) {
        var builder = newBuilder(server.address().replace("127.0.0.1", host)).token("t");
        assertEquals(2 << 20, drawOnce(builder).length, host);
      }
    } finally {
      ProxySelector.setDefault(previous);
    }
  }

  @Test
  void errorNamesUnreachableAddress() {
    try (var closedPortClient = newBuilder(closedAddress).build();
        var unresponsiveClient =
            VariateClient.builder(unresponsiveAddress)
                .connectTimeout(Duration.ofMillis(100))
                .build()) {
      assertFails(UNAVAILABLE, closedAddress, closedPortClient::serverInfo);
      assertFails(UNAVAILABLE, unresponsiveAddress, unresponsiveClient::serverInfo);
    }
  }

  @Test
  void deadlineAndInterruptCancelConnecting() {
    try (var client = newBuilder(unresponsiveAddress).build()) {
      assertFails(
          DEADLINE_EXCEEDED,
          unresponsiveAddress,
          client.withTimeout(Duration.ofMillis(20))::serverInfo);
      Thread.currentThread().interrupt();
      assertFails(CANCELLED, "interrupted", client::serverInfo);
      assertTrue(Thread.interrupted());
    }
  }

  @Test
  void deadlineAndCancellationEndServerCall() throws Exception {
    try (var server = new RealServer();
        var client = newBuilder(server.address()).build();
        var context = Context.current().withCancellation()) {
      try (var abandoned = client.stream(UNBOUNDED)) {
        abandoned.iterator().next();
      }
      assertFails(
          DEADLINE_EXCEEDED,
          server.address(),
          () -> client.withTimeout(Duration.ofMillis(100)).record(UNBOUNDED));
      var cancelled = context.call(() -> client.stream(UNBOUNDED));
      assertFails(
          CANCELLED, server.address(), () -> cancelled.forEach(chunk -> context.cancel(null)));
      waitUntil(() -> server.sumMetric("variate_calls_in_flight", "") == 0);
    }
  }

  @Test
  void mutualTlsAndTokens(@TempDir Path directory) throws Exception {
    runCommand(REPOSITORY, REPOSITORY + "/tests/clients/make-certificates", directory.toString());
    var token = "a-token-for-the-tests\n";
    Files.writeString(directory.resolve("tokens"), token);
    var ca = directory.resolve("ca.pem").toFile();
    var certificate = directory.resolve("client.pem").toFile();
    var key = directory.resolve("client.key").toFile();
    var trusted =
        TlsChannelCredentials.newBuilder().trustManager(ca).keyManager(certificate, key).build();
    var anonymous = TlsChannelCredentials.newBuilder().trustManager(ca).build();
    var withoutCa = TlsChannelCredentials.newBuilder().keyManager(certificate, key).build();
    try (var server =
        new RealServer(
            "localhost:0",
            "--tls_cert=" + directory.resolve("server.pem"),
            "--tls_key=" + directory.resolve("server.key"),
            "--tls_client_ca=" + ca,
            "--token_file=" + directory.resolve("tokens"))) {
      var address = server.address();
      var builder = newBuilder(address).retryPatience(Duration.ZERO);
      assertEquals(2 << 20, drawOnce(builder.tls(trusted).token(token)).length);
      for (var credentials : List.of(anonymous, withoutCa)) {
        assertFails(UNAVAILABLE, address, () -> drawOnce(builder.tls(credentials)));
      }
      assertFails(UNAUTHENTICATED, address, () -> drawOnce(builder.tls(trusted).token("wrong")));
    }
  }

  private static float[] drawOnce(ClientBuilder builder) {
    try (var client = builder.build()) {
      return client.sample(newNormalRequest(2 << 20)).values();
    }
  }

  // These fail before a channel exists, so their addresses are never used.
  @Test
  void rejectsInvalidSettings() throws IOException {
    for (var pem : new String[] {"", "-----BEGIN PUBLIC KEY-----"}) {
      var input = new ByteArrayInputStream(pem.getBytes(StandardCharsets.US_ASCII));
      var credentials = TlsChannelCredentials.newBuilder().trustManager(input).build();
      assertFails(
          INVALID_ARGUMENT,
          "trustManager has no certificate",
          () -> newBuilder(unresponsiveAddress).tls(credentials));
    }
    assertFails(INVALID_ARGUMENT, "empty", () -> VariateClient.connect(" , "));
    assertFails(INVALID_ARGUMENT, "ASCII", () -> newBuilder(unresponsiveAddress).token("a\nb"));
    assertFails(
        INVALID_ARGUMENT,
        "address = \"far.invalid:1\"",
        () -> newBuilder(unresponsiveAddress, "far.invalid:1").token("t").build());
  }
}
