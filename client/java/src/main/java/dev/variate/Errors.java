package dev.variate;

import io.grpc.Status;
import io.grpc.StatusRuntimeException;

/** The client's own failures, in the same form as the server's. */
final class Errors {
  private Errors() {}

  static StatusRuntimeException of(Status status, String format, Object... arguments) {
    return status.withDescription(format.formatted(arguments)).asRuntimeException();
  }

  static StatusRuntimeException invalidArgument(String format, Object... arguments) {
    return of(Status.INVALID_ARGUMENT, format, arguments);
  }

  /** Whether the server rejected a unary call for its cost. A stream has no such limit. */
  static boolean exceedsMaxCallSeconds(StatusRuntimeException failure) {
    return failure.getStatus().getCode() == Status.Code.INVALID_ARGUMENT
        && failure.getMessage().contains("max_call_seconds");
  }

  static StatusRuntimeException dataLoss(String format, Object... arguments) {
    return of(Status.DATA_LOSS, format, arguments);
  }
}
