package dev.variate;

import static dev.variate.Harness.*;
import static org.junit.jupiter.api.Assertions.*;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.ThrowingConsumer;

/** Runs the programs in tests/clients, which all clients share. */
class RetryPolicyTest {
  private static void runChecker(String program, ThrowingConsumer<JsonObject> test)
      throws Throwable {
    var process = new ProcessBuilder(REPOSITORY + "/tests/clients/" + program).start();
    try (var _ = process.getOutputStream()) {
      test.accept(JsonParser.parseString(process.inputReader().readLine()).getAsJsonObject());
    }
    var violations = process.errorReader().readAllAsString();
    assertEquals(0, process.waitFor(), violations);
  }

  private static void verifyReceipts(VariateClient client, JsonObject description) {
    for (var text : description.getAsJsonArray("receipts")) {
      assertTrue(client.verify(Receipt.fromJson(text.getAsString())));
    }
  }

  private static void runScenario(JsonObject scenario) {
    var status = Status.OK;
    try (var client = newBuilder(scenario.get("address").getAsString()).build()) {
      verifyReceipts(client, scenario);
    } catch (StatusRuntimeException failure) {
      status = failure.getStatus();
    }
    assertEquals(
        scenario.get("expected_status").getAsString(),
        status.getCode().name(),
        scenario.get("name") + ": " + status);
  }

  @Test
  void followsPolicyUnderInjectedFaults() throws Throwable {
    runChecker(
        "fault_server.py",
        description -> {
          try (var executor = Executors.newVirtualThreadPerTaskExecutor()) {
            var results =
                description.getAsJsonArray("scenarios").asList().stream()
                    .map(scenario -> executor.submit(() -> runScenario(scenario.getAsJsonObject())))
                    .toList();
            for (var result : results) result.get();
          }
        });
  }

  @Test
  void noCallFailsDuringRollingUpdate() throws Throwable {
    runChecker(
        "rolling_update.py",
        description -> {
          MockResolverProvider.dnsAddress = description.get("dns_address").getAsString();
          var doneFile = Path.of(description.get("done_file").getAsString());
          var builder =
              newBuilder(description.get("address").getAsString())
                  .customizeChannels(channel -> channel.proxyDetector(_ -> null));
          try (var client = builder.build()) {
            while (!Files.exists(doneFile)) verifyReceipts(client, description);
          }
        });
  }
}
