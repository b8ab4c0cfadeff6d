package dev.variate;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** A variate-server process on a free loopback port. */
final class RealServer implements AutoCloseable {
  private final Process process;
  private final JsonObject serving;

  RealServer() {
    this("127.0.0.1:0");
  }

  RealServer(String listen, String... flags) {
    var directory = System.getenv().getOrDefault("VARIATE_BIN", Harness.REPOSITORY + "/build/bin");
    var command =
        new ArrayList<>(
            List.of(
                directory + "/variate-server",
                "--listen=" + listen,
                "--metrics_listen=127.0.0.1:0"));
    command.addAll(List.of(flags));
    try {
      process = new ProcessBuilder(command).start();
    } catch (IOException cause) {
      throw new UncheckedIOException(cause);
    }
    var log = new StringBuilder();
    var line =
        process
            .errorReader()
            .lines()
            .peek(log::append)
            .filter(text -> text.contains("\"event\":\"serving\""))
            .findFirst();
    serving =
        JsonParser.parseString(
                line.orElseThrow(() -> new AssertionError("the server exited: " + log)))
            .getAsJsonObject();
  }

  String address() {
    return serving.get("listen").getAsString();
  }

  /** Sums the series of one name whose labels include {@code label}. */
  double sumMetric(String name, String label) {
    var url = URI.create("http://" + serving.get("metrics_listen").getAsString() + "/metrics");
    try (var body = url.toURL().openStream()) {
      return new String(body.readAllBytes(), StandardCharsets.UTF_8)
          .lines()
          .filter(line -> line.startsWith(name + "{") && line.contains(label))
          .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))))
          .sum();
    } catch (IOException cause) {
      throw new UncheckedIOException(cause);
    }
  }

  void kill() {
    process.destroyForcibly().onExit().join();
  }

  @Override
  public void close() {
    kill();
  }
}
