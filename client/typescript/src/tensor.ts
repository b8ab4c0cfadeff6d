import { createHash } from "node:crypto";
import { status } from "@grpc/grpc-js";
import type { Call } from "./call.js";
import { arrayTypes, asBytes, type Dtype, type Values, getElementSize } from "./dtype.js";
import { VariateError } from "./error.js";
import { fetchRawChunks, type Header, type RawChunk } from "./fetch.js";
import type { SampleRequest } from "./gen/variate/v1/sampler_service_pb.js";
import { createReceipt, type Receipt } from "./receipt.js";
import { seedFromWire } from "./seed.js";

interface DrawResult<D extends Dtype> {
  /** In row-major order. */
  readonly values: Values<D>;
  readonly dtype: D;
  /** With `algorithm` and the rest of the request, this reproduces the values. */
  readonly seed: bigint | string | [bigint, bigint];
  readonly algorithm: string;
}

/** The result of a draw. */
export interface Tensor<D extends Dtype = Dtype> extends DrawResult<D> {
  /** The window's shape. */
  readonly shape: number[];
  /** The draw's receipt, with the digest of the current contents of `values`. */
  receipt(): Receipt;
}

/** A contiguous range of a tensor's elements. */
export interface Chunk<D extends Dtype = Dtype> extends DrawResult<D> {
  /** The row-major index of `values[0]` in the window. */
  readonly offset: number;
}

/** Keeps each `Hash.update` below its size limit. */
const digestStepElements = 1 << 24;

export class FetchedTensor implements Tensor {
  readonly values: Values;
  readonly shape: number[];
  readonly dtype: Dtype;
  readonly seed: Tensor["seed"];
  readonly algorithm: string;
  readonly #request: SampleRequest;

  constructor(request: SampleRequest, first: RawChunk) {
    this.values = allocateValues(first.header);
    this.shape = first.header.shape.map(Number);
    this.dtype = first.header.dtype;
    this.seed = seedFromWire(request.seed);
    this.algorithm = first.header.algorithm;
    this.#request = request;
    this.#copyChunk(first);
  }

  static async fetch(call: Call, request: SampleRequest): Promise<Tensor> {
    let tensor: FetchedTensor | undefined;
    for await (const rawChunk of fetchRawChunks(call, request)) {
      if (tensor) tensor.#copyChunk(rawChunk);
      else tensor = new FetchedTensor(request, rawChunk);
    }
    return tensor!;
  }

  receipt(): Receipt {
    const hash = createHash("sha256");
    for (let start = 0; start < this.values.length; start += digestStepElements) {
      hash.update(asBytes(this.values, start, Math.min(start + digestStepElements, this.values.length)));
    }
    return createReceipt(this.#request, this.algorithm, hash);
  }

  #copyChunk({ offset, data }: RawChunk): void {
    asBytes(this.values, offset, offset + data.length / getElementSize(this.dtype)).set(data);
  }
}

function allocateValues({ dtype, elementCount, shape }: Header): Values {
  try {
    return new arrayTypes[dtype](Number(elementCount));
  } catch (cause) {
    const message = `shape = [${shape.join(", ")}]: the tensor does not fit in memory; use stream() or a window`;
    throw new VariateError(status.RESOURCE_EXHAUSTED, message, { cause });
  }
}

export function createChunk(request: SampleRequest, { header, offset, data }: RawChunk, reusable?: Values): Chunk {
  const { dtype, algorithm } = header;
  const values =
    reusable?.byteLength === data.length ? reusable : new arrayTypes[dtype](data.length / getElementSize(dtype));
  asBytes(values).set(data);
  return { values, offset, dtype, seed: seedFromWire(request.seed), algorithm };
}
