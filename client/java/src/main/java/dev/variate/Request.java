package dev.variate;

import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import dev.variate.v1.Encoding;
import dev.variate.v1.Keys;
import dev.variate.v1.SampleRequest;
import dev.variate.v1.Seed;
import dev.variate.v1.Slice;
import dev.variate.v1.Tensor;
import dev.variate.v1.TruncatedNormal;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Describes a tensor, or a window of one. It is immutable: each method returns a changed copy.
 *
 * @param <A> the array type of the result, such as {@code float[]}
 */
public final class Request<A> {
  private static final Map<Descriptor, FieldDescriptor> DISTRIBUTIONS =
      SampleRequest.getDescriptor().getOneofs().stream()
          .filter(oneof -> oneof.getName().equals("distribution"))
          .flatMap(oneof -> oneof.getFields().stream())
          .collect(Collectors.toMap(FieldDescriptor::getMessageType, field -> field));

  private final ElementType<A> type;
  private final SampleRequest message;

  private Request(ElementType<A> type, SampleRequest.Builder message) {
    this.type = type;
    this.message = message.build();
  }

  /**
   * @param distribution one from {@code dev.variate.v1}, such as {@code
   *     Normal.newBuilder().setScale(2)}
   * @param shape the whole tensor's, even when a window is requested
   */
  public static <A> Request<A> of(
      Message.Builder distribution, ElementType<A> type, long... shape) {
    return of(distribution.build(), type, shape);
  }

  /** The same, for a distribution that is already built. */
  public static <A> Request<A> of(Message distribution, ElementType<A> type, long... shape) {
    var field = DISTRIBUTIONS.get(distribution.getDescriptorForType());
    if (field == null) {
      throw Errors.invalidArgument(
          "distribution = %s: must be a distribution message, such as Normal",
          distribution.getDescriptorForType().getFullName());
    }
    if (distribution instanceof TruncatedNormal truncated) checkTruncationBounds(truncated);
    var message = SampleRequest.newBuilder().setField(field, distribution).setDtype(type.dtype());
    Arrays.stream(shape).forEach(message::addShape);
    return new Request<>(type, message.setEncoding(Encoding.ENCODING_RAW));
  }

  /** With no seed, each call generates a random one, which its result holds. See {@link Seeds}. */
  public Request<A> seed(Seed seed) {
    return new Request<>(type, message.toBuilder().setSeed(seed));
  }

  public Request<A> seed(long integer) {
    return seed(Seeds.of(integer));
  }

  public Request<A> seed(String text) {
    return seed(Seeds.of(text));
  }

  /** Strings and integers that derive an independent stream from the seed. */
  public Request<A> path(Object... steps) {
    var changed = message.toBuilder().clearPath();
    for (int i = 0; i < steps.length; i++)
      changed.addPath(Seeds.toPathStep(steps[i], "path[" + i + "]"));
    return new Request<>(type, changed);
  }

  /**
   * A key for each index of the first axis, of the whole tensor or of the window: a string, an
   * integer, or a list of them. Row {@code i} then equals the request for one row with the steps of
   * key {@code i} appended to the path, whatever the other rows are.
   */
  public Request<A> keys(List<?> keys) {
    return new Request<>(type, message.toBuilder().setKeys(KeyMessages.toMessage(keys)));
  }

  public Request<A> keys(String... texts) {
    return keys(Arrays.asList(texts));
  }

  public Request<A> keys(long... integers) {
    return keys(Tensors.of(integers));
  }

  /** An integer array of shape {@code [n]} or {@code [n, m]}. See {@link Tensors}. */
  public Request<A> keys(Tensor integers) {
    return new Request<>(
        type, message.toBuilder().setKeys(Keys.newBuilder().setIntegers(integers)));
  }

  /** The elements to return, with one slice for each leading axis. See {@link Slices}. */
  public Request<A> window(Slice... slices) {
    return new Request<>(type, message.toBuilder().clearWindow().addAllWindow(List.of(slices)));
  }

  /** By default the server's, {@code "v1"}. */
  public Request<A> algorithm(String name) {
    return new Request<>(type, message.toBuilder().setAlgorithm(name));
  }

  /** Rejects a single bound, because libraries disagree on the default of the other. */
  private static void checkTruncationBounds(TruncatedNormal distribution) {
    boolean hasLow = distribution.hasLow() || distribution.hasLowArray();
    if (hasLow == (distribution.hasHigh() || distribution.hasHighArray())) return;
    throw Errors.invalidArgument(
        "TruncatedNormal sets only %s: also call %s(Double.%s_INFINITY) for a one-sided truncation,"
            + " or %2$s(loc %4$s 2 * scale) for a truncation at two standard deviations",
        hasLow
            ? new Object[] {"low", "setHigh", "POSITIVE", "+"}
            : new Object[] {"high", "setLow", "NEGATIVE", "-"});
  }

  ElementType<A> type() {
    return type;
  }

  /** Always holds a seed, so that each retry requests the same tensor. */
  SampleRequest toSeededMessage() {
    if (hasSeed(message)) return message;
    return message.toBuilder().setSeed(Seeds.generateFor(message.getAlgorithm())).build();
  }

  static boolean hasSeed(SampleRequest message) {
    return message.getSeed().getValueCase() != Seed.ValueCase.VALUE_NOT_SET;
  }
}
