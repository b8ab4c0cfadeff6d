import { inspect } from "node:util";
import { status } from "@grpc/grpc-js";

/** A failed call. `code` is `INVALID_ARGUMENT` for a rejected request and `UNAVAILABLE` for an unreachable server. */
export class VariateError extends Error {
  override readonly name = "VariateError";

  constructor(
    readonly code: status,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export function invalidArgument(field: string, value: unknown, condition: string): VariateError {
  const shown = inspect(value, { maxArrayLength: 8, maxStringLength: 80, breakLength: Infinity });
  return new VariateError(status.INVALID_ARGUMENT, `${field} = ${shown}: must be ${condition}`);
}

/** A misspelt option would otherwise silently change the tensor or disable TLS. */
export function rejectUnknownOptions(owner: string, unknown: object): void {
  const [name] = Object.keys(unknown);
  if (name !== undefined) throw new VariateError(status.INVALID_ARGUMENT, `${owner} has no option "${name}"`);
}

/** Destructuring would treat a number, an array or a Map as an empty set of options. */
export function requireOptions<T>(options: T, field: string): T {
  if (Object.prototype.toString.call(options) !== "[object Object]")
    throw invalidArgument(field, options, "a plain object");
  return options;
}

/** Whether the server rejected a unary call for its cost. A stream has no such limit. */
export function exceedsMaxCallSeconds(error: unknown): boolean {
  return (
    error instanceof VariateError &&
    error.code === status.INVALID_ARGUMENT &&
    error.message.includes("max_call_seconds")
  );
}
