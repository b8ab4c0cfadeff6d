package dev.variate;

import static dev.variate.Harness.*;
import static io.grpc.Status.Code.*;
import static org.junit.jupiter.api.Assertions.*;

import com.google.gson.JsonParser;
import dev.variate.v1.Normal;
import java.nio.file.Files;
import java.util.HashSet;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ReceiptTest {
  @AutoClose private final RealServer server = new RealServer();
  @AutoClose private final VariateClient client = newBuilder(server.address()).build();

  @Test
  void conformance() throws Exception {
    var types = new HashSet<ElementType<?>>();
    for (var line : Files.readAllLines(REPOSITORY.resolve("tests/conformance/receipts.jsonl"))) {
      var name = JsonParser.parseString(line).getAsJsonObject().get("name").getAsString();
      var receipt = Receipt.fromJson(line);
      assertTrue(assertDoesNotThrow(() -> client.verify(receipt), name), name);
      assertEquals(receipt, Receipt.fromJson(receipt.toJson()), name);
      ElementType.of(receipt.request().getDtype())
          .ifPresent(
              type -> {
                assertDoesNotThrow(() -> client.replay(receipt, type), name);
                types.add(type);
              });
    }
    assertEquals(13, types.size());
  }

  @Test
  void replaysUnseededDraw() {
    var request =
        Request.of(
            Normal.newBuilder().setLocArray(Tensors.of(1, 2)), ElementType.FLOAT32, 1_000_001, 2);
    var draw = client.sample(request);
    var receipt = Receipt.fromJson("\ufeff" + draw.receipt().toJson() + "\r\n");
    assertEquals("v1", receipt.request().getAlgorithm());
    assertEquals(receipt, client.record(request.seed(draw.seed())));
    assertArrayEquals(draw.values(), client.replay(receipt, ElementType.FLOAT32).values());
    assertFails(INVALID_ARGUMENT, "FLOAT32", () -> client.replay(receipt, ElementType.INT32));

    var wrong = new Receipt(receipt.request(), "0".repeat(64));
    assertFalse(client.verify(wrong));
    assertFails(DATA_LOSS, receipt.sha256(), () -> client.replay(wrong, ElementType.FLOAT32));
  }

  @Test
  void sharedReceiptCases() throws Exception {
    for (var line : Files.readAllLines(REPOSITORY.resolve("tests/clients/receipt_cases.jsonl"))) {
      var entry = JsonParser.parseString(line).getAsJsonObject();
      var text = entry.get("text").getAsString();
      if (entry.has("error")) {
        assertFails(
            INVALID_ARGUMENT, entry.get("error").getAsString(), () -> Receipt.fromJson(text));
      } else {
        var receipt = Receipt.fromJson(text);
        assertTrue(client.verify(receipt), line);
        assertEquals(receipt, Receipt.fromJson(receipt.toJson()), line);
      }
    }
  }
}
