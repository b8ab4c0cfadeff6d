package dev.variate;

import dev.variate.v1.Key;
import dev.variate.v1.Keys;
import java.util.Arrays;
import java.util.List;

/** Converts a request's keys to the field of their message that parses fastest. */
final class KeyMessages {
  private KeyMessages() {}

  static Keys toMessage(List<?> keys) {
    var message = Keys.newBuilder();
    if (keys.stream().allMatch(key -> key instanceof String text && Seeds.isWellFormed(text))) {
      for (var key : keys) message.addTexts((String) key);
    } else if (keys.stream().allMatch(key -> key instanceof Long || key instanceof Integer)) {
      message.setIntegers(
          Tensors.of(keys.stream().mapToLong(key -> ((Number) key).longValue()).toArray()));
    } else {
      for (var key : keys)
        message.addTuples(toTuple(key, "keys[" + message.getTuplesCount() + "]"));
    }
    return message.build();
  }

  private static Key toTuple(Object key, String field) {
    var tuple = Key.newBuilder();
    if ((key instanceof Object[] array ? Arrays.asList(array) : key) instanceof List<?> steps) {
      for (var step : steps)
        tuple.addSteps(Seeds.toPathStep(step, field + "[" + tuple.getStepsCount() + "]"));
    } else {
      tuple.addSteps(Seeds.toPathStep(key, field));
    }
    return tuple.build();
  }
}
