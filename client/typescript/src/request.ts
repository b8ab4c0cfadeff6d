import { create, type MessageInitShape } from "@bufbuild/protobuf";
import type { CallOptions } from "./connection.js";
import { type Dtype, dtypeFromWire, dtypeToWire, getElementSize } from "./dtype.js";
import { invalidArgument, rejectUnknownOptions, requireOptions } from "./error.js";
import {
  Encoding,
  type SampleRequest,
  SampleRequestSchema,
  type SliceSchema,
} from "./gen/variate/v1/sampler_service_pb.js";
import { type Keys, keysToWire } from "./keys.js";
import { type Distribution, type DistributionParameters, distributionToWire } from "./parameters.js";
import { generateSeed, type Integer, type Seed, seedToWire, stepToWire, toInt64 } from "./seed.js";

/** The whole tensor's shape, even when a window is requested. */
export type Shape = Integer | readonly Integer[];

/** The indices `start`, `start + step`, ... on one axis: `size` of them, or all that fit. `{}` is the whole axis. */
export interface Slice {
  start?: Integer;
  size?: Integer;
  step?: Integer;
}

export interface DrawOptions<D extends Dtype = Dtype> {
  /** By default float32, int64, or bool for `bernoulli`. Naming it narrows the type of the result's `values`. */
  dtype?: D;
  /** By default a random one for each call, which the result holds: for `"aes"`, a text of 256 random bits. */
  seed?: Seed;
  /** Texts and integers that derive an independent stream from the seed. */
  path?: readonly (Integer | string)[];
  /**
   * A key for each index of the first axis, of the whole tensor or of the window. Row `i` then equals the draw of one
   * row with the steps of `keys[i]` appended to `path`, whatever the other rows are.
   */
  keys?: Keys;
  /** The elements to return, with one slice for each leading axis. */
  window?: readonly Slice[];
  /** By default the server's, `"v1"`. */
  algorithm?: string;
}

/** A draw as one object: `{ distribution: "normal", shape: [2, 3], scale: 0.02, seed: 42 }`. */
export type Request<D extends Dtype = Dtype> = DrawOptions<D> & { shape: Shape } & {
    [N in Distribution]: { distribution: N } & DistributionParameters<N>;
  }[Distribution];

export type DrawMethodOptions<N extends Distribution, D extends Dtype> = DistributionParameters<N> &
  DrawOptions<D> &
  CallOptions;

/** The message always holds a seed, so that each retry requests the same tensor. */
export function requestToWire(request: Request): SampleRequest {
  const { distribution, shape, dtype, seed, path = [], keys, window = [], algorithm = "", ...parameters } = request;
  if (typeof algorithm !== "string") throw invalidArgument("algorithm", algorithm, "a string");
  return create(SampleRequestSchema, {
    shape: mapList(Array.isArray(shape) ? shape : [shape], "shape", toInt64),
    dtype: dtype === undefined ? undefined : dtypeToWire(dtype),
    seed: seedToWire(seed === undefined ? generateSeed(algorithm) : seed),
    path: mapList(path, "path", stepToWire),
    keys: keys === undefined ? undefined : keysToWire(keys),
    window: mapList(window, "window", sliceToWire),
    algorithm,
    encoding: Encoding.RAW,
    distribution: distributionToWire(distribution, parameters),
  });
}

function mapList<In, Out>(list: readonly In[], field: string, convert: (item: In, field: string) => Out): Out[] {
  if (!Array.isArray(list)) throw invalidArgument(field, list, "an array");
  return Array.from(list, (item: In, index) => convert(item, `${field}[${index}]`));
}

function sliceToWire(slice: Slice, field: string): MessageInitShape<typeof SliceSchema> {
  const { start = 0, size, step, ...unknown } = requireOptions(slice, field);
  rejectUnknownOptions(field, unknown);
  return {
    start: toInt64(start, `${field}.start`),
    size: size === undefined ? undefined : toInt64(size, `${field}.size`),
    step: step === undefined ? undefined : toInt64(step, `${field}.step`),
  };
}

/** The server's max_reply_bytes, for Sample and SampleBatch. */
export const maxReplyBytes = 4 << 20;

/** Bounds the size of a reply without its values and its seed's text. */
const replyOverhead = 1024;

/** Bounds the size of the reply to a valid request. An unspecified dtype counts as the widest. */
export function estimateReplyBytes({ shape, window, dtype, seed }: SampleRequest): number {
  let size = getElementSize(dtypeFromWire(dtype) ?? "int64");
  shape.forEach((extent, axis) => {
    const { start = 0n, size: given, step = 1n } = window[axis] ?? {};
    size *= given === undefined ? Math.ceil(Number(extent - start) / Math.max(Number(step), 1)) : Number(given);
  });
  const text = seed?.value.case === "text" ? seed.value.value : "";
  return (size > 0 ? size : 0) + replyOverhead + Buffer.byteLength(text);
}
