package dev.variate;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonElement;
import com.google.gson.JsonNull;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonPrimitive;
import com.google.gson.Strictness;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.util.JsonFormat;
import dev.variate.v1.Encoding;
import dev.variate.v1.SampleRequest;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;

/**
 * A record of a draw that any Variate client can repeat and verify.
 *
 * @param request has its seed and algorithm filled in
 * @param sha256 the digest of the values' little-endian bytes, in hexadecimal
 */
public record Receipt(SampleRequest request, String sha256) {
  private static final List<String> MEMBERS = List.of("name", "request", "sha256");
  private static final Gson STRICT_JSON =
      new GsonBuilder().setStrictness(Strictness.STRICT).create();

  public Receipt {
    if (!sha256.matches("\\p{XDigit}{64}")) {
      throw Errors.invalidArgument("sha256 = \"%s\": must be 64 hexadecimal digits", sha256);
    }
    if (!Request.hasSeed(request))
      throw Errors.invalidArgument("request.seed is missing: a receipt requires a seed");
    request = request.toBuilder().clearEncoding().build();
    sha256 = sha256.toLowerCase(Locale.ROOT);
  }

  /** Reads the contents of a receipt file. */
  public static Receipt fromJson(String text) {
    try {
      if (!(STRICT_JSON.fromJson(text, JsonElement.class) instanceof JsonObject members)) {
        throw Errors.invalidArgument("a receipt must be one JSON object");
      }
      for (var member : members.keySet()) {
        if (!MEMBERS.contains(member)) {
          throw Errors.invalidArgument(
              "member = \"%s\": must be one of %s in a receipt", member, MEMBERS);
        }
      }
      if (!(members.get("request") instanceof JsonObject json)) {
        throw Errors.invalidArgument("request = %s: must be a JSON object", members.get("request"));
      }
      getString(members, "name");
      ReceiptJson.checkUniqueMembers(text);
      ReceiptJson.checkFieldTypes(json, SampleRequest.getDescriptor());
      var request = SampleRequest.newBuilder();
      JsonFormat.parser().merge(json.toString(), request);
      return new Receipt(request.build(), getString(members, "sha256").strip());
    } catch (JsonParseException cause) {
      throw Errors.invalidArgument("a receipt must be one JSON object: %s", cause.getMessage());
    } catch (InvalidProtocolBufferException cause) {
      throw Errors.invalidArgument(
          "request: must be a SampleRequest in proto3 JSON: %s", cause.getMessage());
    }
  }

  private static String getString(JsonObject members, String name) {
    return switch (members.get(name)) {
      case null -> "";
      case JsonNull _ -> "";
      case JsonPrimitive value when value.isString() -> value.getAsString();
      case JsonElement value ->
          throw Errors.invalidArgument("%s = %s: must be a string", name, value);
    };
  }

  /** The contents of a receipt file, on one line. */
  public String toJson() {
    try {
      var json = JsonFormat.printer().omittingInsignificantWhitespace().print(request);
      return "{\"request\":%s,\"sha256\":\"%s\"}".formatted(json, sha256);
    } catch (InvalidProtocolBufferException cause) {
      throw new AssertionError("only an Any can fail to print", cause);
    }
  }

  SampleRequest toRawRequest() {
    return request.toBuilder().setEncoding(Encoding.ENCODING_RAW).build();
  }

  static Receipt fetch(Call call, SampleRequest request) {
    return Fetch.fetchInto(call, request, header -> new Recorder(request, header), Recorder::add)
        .finish();
  }

  /** Digests a window's chunks, in order. */
  static final class Recorder {
    private final SampleRequest request;
    private final MessageDigest digest;

    Recorder(SampleRequest request, Header header) {
      this.request = request.toBuilder().setAlgorithm(header.algorithm()).build();
      try {
        this.digest = MessageDigest.getInstance("SHA-256");
      } catch (NoSuchAlgorithmException cause) {
        throw new AssertionError("every Java platform has SHA-256", cause);
      }
    }

    void add(RawChunk chunk) {
      digest.update(chunk.data().duplicate());
    }

    Receipt finish() {
      return new Receipt(request, HexFormat.of().formatHex(digest.digest()));
    }
  }
}
