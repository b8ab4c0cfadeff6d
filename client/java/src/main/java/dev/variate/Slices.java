package dev.variate;

import dev.variate.v1.Slice;

/** Creates the slices of a window. */
public final class Slices {
  private Slices() {}

  public static Slice all() {
    return Slice.getDefaultInstance();
  }

  /** {@code size} indices from {@code start}. */
  public static Slice of(long start, long size) {
    return Slice.newBuilder().setStart(start).setSize(size).build();
  }

  /** {@code size} indices from {@code start}, {@code step} apart. */
  public static Slice of(long start, long size, long step) {
    return of(start, size).toBuilder().setStep(step).build();
  }

  /** All indices from {@code start} that are {@code step} apart. */
  public static Slice every(long start, long step) {
    return Slice.newBuilder().setStart(start).setStep(step).build();
  }
}
