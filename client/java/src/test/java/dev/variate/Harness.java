package dev.variate;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.variate.v1.Normal;
import io.grpc.Deadline;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.function.Executable;

final class Harness {
  static final Path REPOSITORY = Path.of("../..").toAbsolutePath().normalize();

  private Harness() {}

  /** A cold JVM on a loaded machine is slow to make its first connection. */
  static ClientBuilder newBuilder(String... addresses) {
    return VariateClient.builder(addresses).connectTimeout(Duration.ofMinutes(1));
  }

  static Request<float[]> newNormalRequest(long... shape) {
    return Request.of(Normal.newBuilder(), ElementType.FLOAT32, shape).seed(42);
  }

  static void assertFails(Status.Code code, String text, Executable call) {
    var failure = assertThrows(StatusRuntimeException.class, call);
    assertEquals(code, failure.getStatus().getCode(), failure.getMessage());
    assertTrue(failure.getMessage().contains(text), failure.getMessage());
  }

  /** Polls {@code condition}, because the server updates its metrics after it sends a reply. */
  static void waitUntil(BooleanSupplier condition) throws InterruptedException {
    for (var end = Deadline.after(30, TimeUnit.SECONDS);
        !condition.getAsBoolean();
        Thread.sleep(10)) {
      assertTrue(!end.isExpired(), "timed out waiting for the condition");
    }
  }

  static String runCommand(Path directory, String... command) throws Exception {
    var process =
        new ProcessBuilder(command).directory(directory.toFile()).redirectErrorStream(true).start();
    var output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertEquals(0, process.waitFor(), output);
    return output;
  }
}
