package dev.variate;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonIOException;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonToken;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import java.io.IOException;
import java.io.StringReader;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Rejects JSON that Gson and JsonFormat accept but the other clients do not. */
final class ReceiptJson {
  private ReceiptJson() {}

  /** Gson keeps the last of repeated members. {@code text} must be valid JSON. */
  static void checkUniqueMembers(String text) {
    var namesByDepth = new ArrayDeque<Set<String>>();
    try (var reader = new JsonReader(new StringReader(text))) {
      for (var token = reader.peek(); token != JsonToken.END_DOCUMENT; token = reader.peek()) {
        switch (token) {
          case BEGIN_OBJECT -> {
            reader.beginObject();
            namesByDepth.push(new HashSet<>());
          }
          case END_OBJECT -> {
            reader.endObject();
            namesByDepth.pop();
          }
          case BEGIN_ARRAY -> reader.beginArray();
          case END_ARRAY -> reader.endArray();
          case NAME -> {
            var name = reader.nextName();
            if (!namesByDepth.element().add(name)) {
              throw Errors.invalidArgument("member = \"%s\": must appear only once", name);
            }
          }
          default -> reader.skipValue();
        }
      }
    } catch (IOException cause) {
      throw new JsonIOException(cause);
    }
  }

  /** JsonFormat unwraps an array of one element, and converts a number to a string. */
  static void checkFieldTypes(JsonObject members, Descriptor descriptor) {
    for (var field : descriptor.getFields()) {
      var name = members.has(field.getName()) ? field.getName() : field.getJsonName();
      var value = members.get(name);
      if (value == null) continue;
      Iterable<JsonElement> items =
          field.isRepeated() && value instanceof JsonArray array ? array : List.of(value);
      for (var item : items) checkItemType(name, item, field);
    }
  }

  private static void checkItemType(String name, JsonElement item, FieldDescriptor field) {
    var type = field.getType();
    if (item.isJsonArray()) {
      throw Errors.invalidArgument("%s = %.80s: must not be an array", name, item);
    }
    if (item instanceof JsonObject members && type == FieldDescriptor.Type.MESSAGE) {
      checkFieldTypes(members, field.getMessageType());
    }
    if (item instanceof JsonPrimitive primitive
        && !primitive.isString()
        && (type == FieldDescriptor.Type.STRING || type == FieldDescriptor.Type.BYTES)) {
      throw Errors.invalidArgument("%s = %s: must be a string", name, item);
    }
  }
}
