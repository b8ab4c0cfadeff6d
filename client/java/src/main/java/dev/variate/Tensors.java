package dev.variate;

import com.google.protobuf.UnsafeByteOperations;
import dev.variate.v1.Tensor;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** Array parameters, which broadcast against the output as in NumPy, and 16-bit floats. */
public final class Tensors {
  private Tensors() {}

  /** A parameter with one axis. */
  public static Tensor of(double... values) {
    return of(ElementType.FLOAT64, values);
  }

  /** An integer parameter with one axis. Unlike a {@code double}, it is exact above 2^53. */
  public static Tensor of(long... values) {
    return of(ElementType.INT64, values);
  }

  /** Copies row-major values into a parameter. With no shape it has one axis. */
  public static <A> Tensor of(ElementType<A> type, A values, long... shape) {
    int length = type.length(values);
    if (length > Integer.MAX_VALUE / type.width()) {
      throw Errors.invalidArgument(
          "values.length = %d: a %s parameter must be under 2 GiB", length, type);
    }
    var bytes = ByteBuffer.allocate(length * type.width());
    type.encode(values, 0, bytes);
    var tensor =
        Tensor.newBuilder().setDtype(type.dtype()).setData(UnsafeByteOperations.unsafeWrap(bytes));
    Arrays.stream(shape.length == 0 ? new long[] {length} : shape).forEach(tensor::addShape);
    return tensor.build();
  }

  /** Widens the bits of {@code FLOAT16} or {@code BFLOAT16} values exactly. */
  public static float[] toFloats(ElementType<short[]> type, short[] values) {
    if (type != ElementType.FLOAT16 && type != ElementType.BFLOAT16) {
      throw Errors.invalidArgument("type = %s: must be FLOAT16 or BFLOAT16", type);
    }
    var floats = new float[values.length];
    for (int i = 0; i < values.length; i++) {
      floats[i] =
          type == ElementType.FLOAT16
              ? Float.float16ToFloat(values[i])
              : Float.intBitsToFloat(values[i] << 16);
    }
    return floats;
  }
}
