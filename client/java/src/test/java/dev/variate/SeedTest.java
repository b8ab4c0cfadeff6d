package dev.variate;

import static org.junit.jupiter.api.Assertions.*;

import dev.variate.v1.Normal;
import java.util.HashSet;
import java.util.List;
import org.junit.jupiter.api.Test;

class SeedTest {
  @Test
  void unseededAesRequestHas256BitSeed() {
    var request = Request.of(Normal.newBuilder(), ElementType.FLOAT32, 4);
    var seen = new HashSet<String>();
    for (var algorithm : List.of("aes", "aes", "AES", " Aes\n")) {
      var text = request.algorithm(algorithm).toSeededMessage().getSeed().getText();
      assertTrue(text.matches("[0-9a-f]{64}") && seen.add(text), text);
    }
    assertTrue(request.algorithm("sobol").toSeededMessage().getSeed().hasInteger());
    assertEquals(Seeds.of(7), request.algorithm("aes").seed(7).toSeededMessage().getSeed());
  }
}
