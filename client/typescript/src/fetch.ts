import { create } from "@bufbuild/protobuf";
import { status } from "@grpc/grpc-js";
import type { Call } from "./call.js";
import { type Dtype, dtypeFromWire, getElementSize } from "./dtype.js";
import { exceedsMaxCallSeconds, VariateError } from "./error.js";
import {
  type SampleRequest,
  type SampleResponse,
  SamplerService,
  SampleStreamRequestSchema,
} from "./gen/variate/v1/sampler_service_pb.js";
import { releaseChunk } from "./memory.js";
import { maxReplyBytes, estimateReplyBytes } from "./request.js";

/** The metadata of the whole window, from the first reply. */
export interface Header {
  dtype: Dtype;
  shape: bigint[];
  elementCount: bigint;
  algorithm: string;
}

/** A contiguous range of a window's elements. */
export interface RawChunk {
  header: Header;
  offset: number;
  /** Valid only until the next chunk is requested. */
  data: Uint8Array;
}

export function dataLoss(message: string): VariateError {
  return new VariateError(status.DATA_LOSS, message);
}

function parseHeader({ tensor, algorithm }: Pick<SampleResponse, "tensor" | "algorithm">): Header {
  const dtype = tensor && dtypeFromWire(tensor.dtype);
  if (!dtype) throw dataLoss(`the reply has dtype = ${tensor?.dtype}, which this client does not support`);
  return { dtype, shape: tensor.shape, elementCount: tensor.shape.reduce((a, b) => a * b, 1n), algorithm };
}

/** Checks and unpacks a reply that holds an entire window. */
export function parseResponse(reply: SampleResponse): RawChunk {
  const header = parseHeader(reply);
  const { data } = reply.tensor!;
  if (data.length !== Number(header.elementCount) * getElementSize(header.dtype)) {
    throw dataLoss(`the reply has ${data.length} bytes for ${header.elementCount} elements of ${header.dtype}`);
  }
  return { header, offset: 0, data };
}

/** Yields a window in order: from Sample if it is within that method's limits, else from SampleStream. */
export async function* fetchRawChunks(call: Call, request: SampleRequest): AsyncGenerator<RawChunk> {
  if (estimateReplyBytes(request) <= maxReplyBytes) {
    try {
      yield parseResponse(await call.invokeUnary(SamplerService.method.sample, request));
      return;
    } catch (error) {
      if (!exceedsMaxCallSeconds(error)) throw error;
    }
  }
  yield* streamRawChunks(call, request);
}

/** Yields at least one chunk. A failed stream resumes at the same offset on any replica. */
export async function* streamRawChunks(
  call: Call,
  request: SampleRequest,
  offset = 0n,
  maxChunkElements = 0n,
): AsyncGenerator<RawChunk> {
  let header: Header | undefined;
  for (;;) {
    const remaining = create(SampleStreamRequestSchema, {
      request: { ...request, algorithm: header?.algorithm ?? request.algorithm },
      offset,
      maxChunkElements,
    });
    for await (const event of call.attemptStream(SamplerService.method.sampleStream, remaining)) {
      if ("end" in event) {
        if (offset === header?.elementCount) return;
        if (event.end.code === status.OK) throw dataLoss(`the stream ended early, at element ${offset}`);
        await call.waitForRetry(event.end);
        break;
      }
      header ??= parseHeader(event.reply);
      const data = event.reply.tensor?.data ?? new Uint8Array();
      const count = data.length / getElementSize(header.dtype);
      if (event.reply.offset !== offset || !Number.isInteger(count) || count > header.elementCount - offset) {
        throw dataLoss(`expected element ${offset}, but got ${data.length} bytes at element ${event.reply.offset}`);
      }
      if (count > 0) call.recordProgress();
      yield { header, offset: Number(offset), data };
      releaseChunk(data);
      offset += BigInt(count);
    }
  }
}
