package dev.variate;

import dev.variate.v1.Dtype;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;

/**
 * A dtype, and the Java array that holds it. Unsigned integers keep their bits in the signed array
 * of their width; so do 16-bit floats, which {@link Tensors#toFloats} widens.
 *
 * @param <A> the array type, such as {@code float[]}
 */
public final class ElementType<A> {
  /** Moves elements between the start of a buffer and a range of an array. */
  private interface Copy<A> {
    void run(ByteBuffer bytes, A array, int start, int count);
  }

  private record Layout<A>(int width, IntFunction<A> allocate, Copy<A> decode, Copy<A> encode) {}

  private static final Layout<boolean[]> BOOLEANS =
      new Layout<>(
          1,
          boolean[]::new,
          (bytes, array, start, count) -> {
            for (int i = 0; i < count; i++) array[start + i] = bytes.get() != 0;
          },
          (bytes, array, start, count) -> {
            for (int i = 0; i < count; i++) bytes.put((byte) (array[start + i] ? 1 : 0));
          });
  private static final Layout<byte[]> BYTES =
      new Layout<>(1, byte[]::new, ByteBuffer::get, ByteBuffer::put);
  private static final Layout<short[]> SHORTS =
      new Layout<>(
          2,
          short[]::new,
          (b, a, i, n) -> b.asShortBuffer().get(a, i, n),
          (b, a, i, n) -> b.asShortBuffer().put(a, i, n));
  private static final Layout<int[]> INTS =
      new Layout<>(
          4,
          int[]::new,
          (b, a, i, n) -> b.asIntBuffer().get(a, i, n),
          (b, a, i, n) -> b.asIntBuffer().put(a, i, n));
  private static final Layout<long[]> LONGS =
      new Layout<>(
          8,
          long[]::new,
          (b, a, i, n) -> b.asLongBuffer().get(a, i, n),
          (b, a, i, n) -> b.asLongBuffer().put(a, i, n));
  private static final Layout<float[]> FLOATS =
      new Layout<>(
          4,
          float[]::new,
          (b, a, i, n) -> b.asFloatBuffer().get(a, i, n),
          (b, a, i, n) -> b.asFloatBuffer().put(a, i, n));
  private static final Layout<double[]> DOUBLES =
      new Layout<>(
          8,
          double[]::new,
          (b, a, i, n) -> b.asDoubleBuffer().get(a, i, n),
          (b, a, i, n) -> b.asDoubleBuffer().put(a, i, n));

  public static final ElementType<boolean[]> BOOL = new ElementType<>(Dtype.DTYPE_BOOL, BOOLEANS);
  public static final ElementType<byte[]> INT8 = new ElementType<>(Dtype.DTYPE_INT8, BYTES);
  public static final ElementType<short[]> INT16 = new ElementType<>(Dtype.DTYPE_INT16, SHORTS);
  public static final ElementType<int[]> INT32 = new ElementType<>(Dtype.DTYPE_INT32, INTS);
  public static final ElementType<long[]> INT64 = new ElementType<>(Dtype.DTYPE_INT64, LONGS);
  public static final ElementType<byte[]> UINT8 = new ElementType<>(Dtype.DTYPE_UINT8, BYTES);
  public static final ElementType<short[]> UINT16 = new ElementType<>(Dtype.DTYPE_UINT16, SHORTS);
  public static final ElementType<int[]> UINT32 = new ElementType<>(Dtype.DTYPE_UINT32, INTS);
  public static final ElementType<long[]> UINT64 = new ElementType<>(Dtype.DTYPE_UINT64, LONGS);
  public static final ElementType<short[]> FLOAT16 = new ElementType<>(Dtype.DTYPE_FLOAT16, SHORTS);
  public static final ElementType<short[]> BFLOAT16 =
      new ElementType<>(Dtype.DTYPE_BFLOAT16, SHORTS);
  public static final ElementType<float[]> FLOAT32 = new ElementType<>(Dtype.DTYPE_FLOAT32, FLOATS);
  public static final ElementType<double[]> FLOAT64 =
      new ElementType<>(Dtype.DTYPE_FLOAT64, DOUBLES);

  private static final List<ElementType<?>> ALL =
      List.of(
          BOOL, INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32, UINT64, FLOAT16, BFLOAT16,
          FLOAT32, FLOAT64);

  private final Dtype dtype;
  private final Layout<A> layout;

  private ElementType(Dtype dtype, Layout<A> layout) {
    this.dtype = dtype;
    this.layout = layout;
  }

  /** Empty for an unspecified dtype, or one newer than this client. */
  public static Optional<ElementType<?>> of(Dtype dtype) {
    return ALL.stream().filter(type -> type.dtype == dtype).findFirst();
  }

  public Dtype dtype() {
    return dtype;
  }

  /** An element's size in bytes. */
  public int width() {
    return layout.width;
  }

  @Override
  public String toString() {
    return dtype.name().substring("DTYPE_".length());
  }

  A allocate(int length) {
    return layout.allocate.apply(length);
  }

  int length(A array) {
    return Array.getLength(array);
  }

  void decode(ByteBuffer bytes, A array, int start) {
    layout.decode.run(littleEndian(bytes), array, start, bytes.remaining() / width());
  }

  /** Fills what remains of {@code bytes}, without moving its position. */
  void encode(A array, int start, ByteBuffer bytes) {
    layout.encode.run(littleEndian(bytes), array, start, bytes.remaining() / width());
  }

  private static ByteBuffer littleEndian(ByteBuffer bytes) {
    return bytes.duplicate().order(ByteOrder.LITTLE_ENDIAN);
  }
}
