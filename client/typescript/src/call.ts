import { setTimeout as sleep } from "node:timers/promises";
import { type DescMessage, type DescMethod, fromBinary, type MessageShape, toBinary } from "@bufbuild/protobuf";
import { type Client, type ClientReadableStream, type ServiceError, status, type StatusObject } from "@grpc/grpc-js";
import { type CallOptions, type Connection, toMilliseconds } from "./connection.js";
import { rejectUnknownOptions, requireOptions, VariateError } from "./error.js";

const initialBackoffMs = 50;
const maxBackoffMs = 1000;
const backoffJitter = 0.2;
/** Limits retries until a client's first reply, so that a wrong address fails promptly. */
const firstReplyTimeoutMs = 2000;

/** Includes the codes that a stream reset by a proxy or by a stopping server produces. */
export function isRetryable(code: status): boolean {
  return [status.UNAVAILABLE, status.CANCELLED, status.INTERNAL, status.UNKNOWN].includes(code);
}

type Method<In, Out> = DescMethod & { input: In; output: Out };
type Failure = Pick<StatusObject, "code" | "details"> & Partial<StatusObject>;

/** One logical call: its deadline, its cancellation, and its attempts under the retry policy of docs/api.md. */
export class Call {
  readonly #connection: Connection;
  readonly #signal: AbortSignal | undefined;
  readonly #deadline: number;
  #failuresSinceProgress = 0;
  #firstFailureTime = 0;

  constructor(connection: Connection, options: CallOptions = {}) {
    const { signal, timeoutMs = Infinity, ...unknown } = requireOptions(options, "options");
    rejectUnknownOptions("a call", unknown);
    this.#connection = connection;
    this.#signal = signal;
    this.#deadline = Date.now() + toMilliseconds(timeoutMs, "timeoutMs");
  }

  async invokeUnary<In extends DescMessage, Out extends DescMessage>(
    method: Method<In, Out>,
    request: MessageShape<In>,
  ): Promise<MessageShape<Out>> {
    for (;;) {
      const channel = await this.#pickChannel();
      const outcome = await new Promise<{ error: ServiceError | null; reply?: MessageShape<Out> }>((resolve) => {
        const attempt = channel.makeUnaryRequest(...this.#buildArguments(method, request), (error, reply) => {
          this.#signal?.removeEventListener("abort", cancel);
          resolve({ error, reply });
        });
        const cancel = () => attempt.cancel();
        this.#signal?.addEventListener("abort", cancel);
      });
      if (!outcome.error) {
        this.recordProgress();
        return outcome.reply!;
      }
      await this.waitForRetry(outcome.error);
    }
  }

  /** Yields one attempt's replies with backpressure from the reader, and then its status. */
  async *attemptStream<In extends DescMessage, Out extends DescMessage>(
    method: Method<In, Out>,
    request: MessageShape<In>,
  ): AsyncGenerator<{ reply: MessageShape<Out> } | { end: Failure }> {
    const channel = await this.#pickChannel();
    const attempt: ClientReadableStream<MessageShape<Out>> = channel.makeServerStreamRequest(
      ...this.#buildArguments(method, request),
    );
    const cancel = () => attempt.cancel();
    let end: StatusObject | undefined;
    let wake = () => {};
    // The stream's own iterator would drop the replies that arrived before an error.
    attempt.on("readable", () => wake()).on("error", () => {});
    attempt.on("status", (received: StatusObject) => {
      end = received;
      wake();
    });
    this.#signal?.addEventListener("abort", cancel);
    try {
      for (;;) {
        this.#signal?.throwIfAborted();
        const reply = attempt.read() as MessageShape<Out> | null;
        this.#connection.hasReply ||= reply !== null;
        if (reply) yield { reply };
        else if (end) break;
        else await new Promise<void>((resolve) => (wake = resolve));
      }
      yield { end };
    } finally {
      this.#signal?.removeEventListener("abort", cancel);
      if (!end) cancel();
    }
  }

  recordProgress(): void {
    this.#connection.hasReply = true;
    this.#failuresSinceProgress = 0;
  }

  /** Sleeps until the next attempt is due, or throws the error that ends the call. */
  async waitForRetry(failure: Failure): Promise<void> {
    this.#signal?.throwIfAborted();
    const delayMs = this.#computeDelay(failure);
    if (delayMs === undefined) throw this.#toError(failure);
    const remainingMs = this.#deadline - Date.now();
    await sleep(Math.max(Math.min(delayMs, remainingMs), 0), undefined, { signal: this.#signal }).catch(() => {
      this.#signal?.throwIfAborted();
    });
    if (remainingMs <= delayMs) {
      throw this.#toError({
        code: status.DEADLINE_EXCEEDED,
        details: `the deadline expired; last error: ${failure.details}`,
      });
    }
  }

  #computeDelay({ code, metadata }: Failure): number | undefined {
    if (this.#failuresSinceProgress === 0) this.#firstFailureTime = performance.now();
    const backoffMs = Math.min(initialBackoffMs * 2 ** this.#failuresSinceProgress++, maxBackoffMs);
    const pushback = metadata?.get("grpc-retry-pushback-ms")[0]?.toString();
    let shouldRetry = isRetryable(code);
    if (pushback !== undefined) {
      this.#connection.hasReply = true;
      // By gRFC A6, a negative or malformed pushback forbids a retry.
      shouldRetry = /^\d{1,9}$/.test(pushback) && (shouldRetry || code === status.RESOURCE_EXHAUSTED);
    }
    const delayMs = Math.max(backoffMs * (1 + backoffJitter * (2 * Math.random() - 1)), Number(pushback ?? 0));
    const { retryTimeoutMs, hasReply } = this.#connection;
    const timeoutMs = hasReply ? retryTimeoutMs : Math.min(retryTimeoutMs, firstReplyTimeoutMs);
    return shouldRetry && performance.now() - this.#firstFailureTime + delayMs <= timeoutMs ? delayMs : undefined;
  }

  async #pickChannel(): Promise<Client> {
    const { replicas, connectTimeoutMs } = this.#connection;
    for (;;) {
      const remainingMs = this.#deadline - Date.now();
      const channel = await replicas.pick(Math.min(connectTimeoutMs, remainingMs), this.#signal);
      this.#signal?.throwIfAborted();
      if (this.#connection.closed) throw this.#toError({ code: status.CANCELLED, details: "the client is closed" });
      if (channel) return channel;
      const code = remainingMs <= connectTimeoutMs ? status.DEADLINE_EXCEEDED : status.UNAVAILABLE;
      const failure = { code, details: `no connection within ${Math.min(connectTimeoutMs, remainingMs)} ms` };
      if (!this.#connection.hasReply) throw this.#toError(failure);
      await this.waitForRetry(failure);
    }
  }

  #buildArguments<In extends DescMessage, Out extends DescMessage>(method: Method<In, Out>, request: MessageShape<In>) {
    const serialize = (message: MessageShape<In>) => {
      const { buffer, byteOffset, byteLength } = toBinary<In>(method.input, message);
      return Buffer.from(buffer, byteOffset, byteLength);
    };
    // The tensor's data stays a view of the received buffer.
    const parse = (wire: Buffer) => fromBinary<Out>(method.output, wire);
    const path = `/${method.parent.typeName}/${method.name}`;
    return [path, serialize, parse, request, this.#connection.metadata, { deadline: this.#deadline }] as const;
  }

  #toError({ code, details }: Failure): VariateError {
    return new VariateError(code, code === status.INVALID_ARGUMENT ? details : `${this.#connection.name}: ${details}`);
  }
}
