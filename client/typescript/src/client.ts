import { create } from "@bufbuild/protobuf";
import { fetchBatch } from "./batch.js";
import { Call } from "./call.js";
import { type CallOptions, Connection, type ConnectOptions } from "./connection.js";
import type { Dtype } from "./dtype.js";
import { invalidArgument, requireOptions } from "./error.js";
import { dataLoss, streamRawChunks } from "./fetch.js";
import {
  GetServerInfoRequestSchema,
  type GetServerInfoResponse,
  type SampleRequest,
  SamplerService,
} from "./gen/variate/v1/sampler_service_pb.js";
import { type Distribution, distributions } from "./parameters.js";
import { fetchReceipt, readReceipt, type Receipt } from "./receipt.js";
import { type DrawMethodOptions, type Request, requestToWire, type Shape } from "./request.js";
import { toInt64 } from "./seed.js";
import { type Chunk, createChunk, type Tensor, FetchedTensor } from "./tensor.js";

export interface StreamOptions extends CallOptions {
  /** Skips this many of the window's elements, at no cost. */
  offset?: number;
  /** By default a chunk is about 1 MiB. */
  maxChunkElements?: number;
  /** Lets each chunk overwrite the `values` of the previous chunk, which avoids allocation. */
  reuseValues?: boolean;
}

class Sampler {
  readonly #connection: Connection;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /** Draws one tensor. Each distribution has a shorthand for this, such as `normal(shape, options)`. */
  async sample<D extends Dtype = Dtype>(request: Request<D>, options?: CallOptions): Promise<Tensor<D>> {
    return (await FetchedTensor.fetch(this.#createCall(options), requestToWire(request))) as Tensor<D>;
  }

  /** Iterates over a tensor of any size in constant memory, with backpressure. Leaving the loop cancels the call. */
  stream<D extends Dtype = Dtype>(
    request: Request<D>,
    options: StreamOptions = {},
  ): AsyncGenerator<Chunk<D>, void, void> {
    // Copies the parameters now, because a generator's body runs only at the first read. That read reports any error.
    const message = Promise.try(requestToWire, request);
    message.catch(() => {});
    return this.#readChunks(message, options) as AsyncGenerator<Chunk<D>, void, void>;
  }

  /**
   * Draws many tensors in as few calls as their sizes allow. As with `Promise.allSettled`, a rejected request fails
   * alone; the promise rejects only when a call fails as a whole.
   */
  async batch<D extends Dtype = Dtype>(
    requests: readonly Request<D>[],
    options?: CallOptions,
  ): Promise<PromiseSettledResult<Tensor<D>>[]> {
    return (await fetchBatch(this.#createCall(options), requests)) as PromiseSettledResult<Tensor<D>>[];
  }

  /** The receipt of a tensor of any size, in constant memory. */
  async record(request: Request, options?: CallOptions): Promise<Receipt> {
    return fetchReceipt(this.#createCall(options), requestToWire(request));
  }

  /** Draws the tensor that a receipt, or its file's text, records. Rejects with DATA_LOSS if the digest differs. */
  async replay(receipt: Receipt | string, options?: CallOptions): Promise<Tensor> {
    const { request, sha256 } = readReceipt(receipt);
    const tensor = await FetchedTensor.fetch(this.#createCall(options), request);
    const actual = tensor.receipt().sha256;
    if (actual !== sha256)
      throw dataLoss(`the tensor does not match its receipt: got SHA-256 ${actual}, expected ${sha256}`);
    return tensor;
  }

  /** Whether a receipt's digest matches, for a tensor of any size. */
  async verify(receipt: Receipt | string, options?: CallOptions): Promise<boolean> {
    const { request, sha256 } = readReceipt(receipt);
    return (await fetchReceipt(this.#createCall(options), request)).sha256 === sha256;
  }

  /** One replica's version, algorithms, devices and limits. */
  async serverInfo(options?: CallOptions): Promise<GetServerInfoResponse> {
    return this.#createCall(options).invokeUnary(
      SamplerService.method.getServerInfo,
      create(GetServerInfoRequestSchema),
    );
  }

  /** Rejects new calls, and closes the connections once the open ones end. */
  close(): void {
    this.#connection.close();
  }

  async *#readChunks(request: Promise<SampleRequest>, options: StreamOptions): AsyncGenerator<Chunk, void, void> {
    const {
      offset = 0,
      maxChunkElements = 0,
      reuseValues = false,
      ...callOptions
    } = requireOptions(options, "options");
    if (!Number.isSafeInteger(offset))
      throw invalidArgument("offset", offset, "an integer below 2^53; or use a window");
    const message = await request;
    const chunkElements = toInt64(maxChunkElements, "maxChunkElements");
    let chunk: Chunk | undefined;
    for await (const rawChunk of streamRawChunks(
      this.#createCall(callOptions),
      message,
      BigInt(offset),
      chunkElements,
    )) {
      chunk = createChunk(message, rawChunk, reuseValues ? chunk?.values : undefined);
      yield chunk;
    }
  }

  #createCall(options?: CallOptions): Call {
    return new Call(this.#connection, options);
  }
}

type Shorthands = {
  [N in Distribution]: <D extends Dtype = Dtype>(shape: Shape, options?: DrawMethodOptions<N, D>) => Promise<Tensor<D>>;
};

/** A connection to a server or to its replicas, with one method for each distribution. */
export type Client = Sampler & Shorthands;

/**
 * A client for `host:port`, or for several of those in an array or separated by commas. Calls go round-robin to all
 * the addresses that these resolve to. Nothing is sent before the first call.
 */
export function connect(address: string | readonly string[], options: ConnectOptions = {}): Client {
  const sampler = new Sampler(new Connection(address, options));
  for (const distribution of distributions.keys()) {
    const value = async (shape: Shape, options: CallOptions = {}) => {
      const { timeoutMs, signal, ...rest } = requireOptions(options, "options");
      if ("shape" in rest || "distribution" in rest)
        throw invalidArgument("options", rest, "without shape and distribution");
      // TypeScript matches a union discriminant against at most 25 alternatives.
      return sampler.sample({ ...rest, distribution, shape } as Request, { timeoutMs, signal });
    };
    Object.defineProperty(sampler, distribution, { value, writable: true, configurable: true });
  }
  return sampler as Client;
}
