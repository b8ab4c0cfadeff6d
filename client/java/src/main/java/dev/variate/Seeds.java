package dev.variate;

import dev.variate.v1.PathStep;
import dev.variate.v1.Seed;
import dev.variate.v1.SeedPair;
import java.math.BigInteger;
import java.security.SecureRandom;
import java.util.HexFormat;

/**
 * Creates seeds. Integers range from -2^63 to 2^64 - 1, and a {@code long} is always signed: give a
 * {@code BigInteger} from 2^63 up. {@code 42} and {@code "42"} differ.
 */
public final class Seeds {
  private static final SecureRandom RANDOM = new SecureRandom();

  private Seeds() {}

  public static Seed of(long integer) {
    return Seed.newBuilder().setInteger(integer).build();
  }

  public static Seed of(BigInteger integer) {
    if (isSigned(integer, "seed")) return of(integer.longValue());
    return Seed.newBuilder().setUnsignedInteger(integer.longValue()).build();
  }

  public static Seed of(String text) {
    return Seed.newBuilder().setText(requireWellFormed(text, "seed")).build();
  }

  /** Two integers, as TensorFlow's stateless ops take. */
  public static Seed pair(long first, long second) {
    return pair(BigInteger.valueOf(first), BigInteger.valueOf(second));
  }

  public static Seed pair(BigInteger first, BigInteger second) {
    var pair = SeedPair.newBuilder();
    if (isSigned(first, "seed")) pair.setFirst(first.longValue());
    else pair.setUnsignedFirst(first.longValue());
    if (isSigned(second, "seed")) pair.setSecond(second.longValue());
    else pair.setUnsignedSecond(second.longValue());
    return Seed.newBuilder().setPair(pair).build();
  }

  /** A random seed from the operating system. Its 63 bits are too few to keep draws secret. */
  public static Seed random() {
    return of(RANDOM.nextLong() >>> 1);
  }

  /** A text of 64 hexadecimal digits from the secure generator, for the algorithm {@code aes}. */
  public static Seed secret() {
    var bytes = new byte[32];
    RANDOM.nextBytes(bytes);
    return of(HexFormat.of().formatHex(bytes));
  }

  static Seed generateFor(String algorithm) {
    return algorithm.strip().equalsIgnoreCase("aes") ? secret() : random();
  }

  static PathStep toPathStep(Object value, String field) {
    var step = PathStep.newBuilder();
    switch (value) {
      case String text -> step.setText(requireWellFormed(text, field));
      case Long _, Integer _, Short _, Byte _ -> step.setInteger(((Number) value).longValue());
      case BigInteger integer when isSigned(integer, field) -> step.setInteger(integer.longValue());
      case BigInteger integer -> step.setUnsignedInteger(integer.longValue());
      case null, default ->
          throw Errors.invalidArgument("%s = %s: must be a String or an integer", field, value);
    }
    return step.build();
  }

  private static boolean isSigned(BigInteger integer, String field) {
    if (integer.bitLength() < 64) return true;
    if (integer.bitLength() == 64 && integer.signum() > 0) return false;
    throw Errors.invalidArgument("%s = %s: must be from -2^63 to 2^64 - 1", field, integer);
  }

  /** UTF-8 would turn every lone surrogate into "?", and so distinct seeds into one. */
  static boolean isWellFormed(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (!Character.isSurrogate(text.charAt(i))) continue;
      if (Character.isBmpCodePoint(text.codePointAt(i++))) return false;
    }
    return true;
  }

  private static String requireWellFormed(String text, String field) {
    if (isWellFormed(text)) return text;
    throw Errors.invalidArgument(
        "%s = \"%s\": must be well-formed Unicode, with no lone surrogate", field, text);
  }
}
