package dev.variate;

import io.grpc.StatusRuntimeException;
import java.util.Optional;

/**
 * The outcome of one request in a batch.
 *
 * @param <A> the array type, such as {@code float[]}
 */
public final class BatchResult<A> {
  private final Draw<A> draw;
  private final StatusRuntimeException error;

  BatchResult(Draw<A> draw, StatusRuntimeException error) {
    this.draw = draw;
    this.error = error;
  }

  /** Returns the draw, or throws the request's error. */
  public Draw<A> get() {
    if (error != null) throw error;
    return draw;
  }

  public Optional<StatusRuntimeException> error() {
    return Optional.ofNullable(error);
  }
}
