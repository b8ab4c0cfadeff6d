import { create, toBinary } from "@bufbuild/protobuf";
import { status } from "@grpc/grpc-js";
import { type Call, isRetryable } from "./call.js";
import { exceedsMaxCallSeconds, VariateError } from "./error.js";
import { dataLoss, parseResponse } from "./fetch.js";
import {
  SampleBatchRequestSchema,
  type SampleBatchResponse,
  type SampleRequest,
  SampleRequestSchema,
  SamplerService,
} from "./gen/variate/v1/sampler_service_pb.js";
import { maxReplyBytes, estimateReplyBytes, type Request, requestToWire } from "./request.js";
import { type Tensor, FetchedTensor } from "./tensor.js";

const maxBatchRequests = 1024;
const maxBatchRequestBytes = 4 << 20;

type Result = PromiseSettledResult<Tensor>;

/** Requests that fit one SampleBatch call, or a single one of any size. */
interface Group {
  members: { index: number; request: SampleRequest }[];
  requestBytes: number;
  replyBytes: number;
}

export async function fetchBatch(call: Call, requests: readonly Request[]): Promise<Result[]> {
  const results = Array.from<Result>({ length: requests.length });
  const groups: Group[] = [];
  for (const [index, input] of requests.entries()) {
    try {
      addToGroups(groups, index, requestToWire(input));
    } catch (reason) {
      results[index] = { status: "rejected", reason };
    }
  }
  for (const group of groups) {
    const groupResults = await fetchGroup(call, group);
    group.members.forEach(({ index }, i) => (results[index] = groupResults[i]!));
  }
  return results;
}

function addToGroups(groups: Group[], index: number, request: SampleRequest): void {
  const [requestBytes, replyBytes] = [toBinary(SampleRequestSchema, request).length, estimateReplyBytes(request)];
  let group = groups.at(-1);
  if (
    !group ||
    group.members.length === maxBatchRequests ||
    group.requestBytes + requestBytes > maxBatchRequestBytes ||
    group.replyBytes + replyBytes > maxReplyBytes
  ) {
    groups.push((group = { members: [], requestBytes: 0, replyBytes: 0 }));
  }
  group.members.push({ index, request });
  group.requestBytes += requestBytes;
  group.replyBytes += replyBytes;
}

async function fetchGroup(call: Call, { members, replyBytes }: Group): Promise<Result[]> {
  const requests = members.map(({ request }) => request);
  if (replyBytes > maxReplyBytes) return [await fetchSingle(call, requests[0]!)];
  let reply: SampleBatchResponse;
  try {
    reply = await call.invokeUnary(SamplerService.method.sampleBatch, create(SampleBatchRequestSchema, { requests }));
  } catch (error) {
    if (!exceedsMaxCallSeconds(error)) throw error;
    return Array.fromAsync(requests, (request) => fetchSingle(call, request));
  }
  const results: Result[] = [];
  for (const [i, request] of requests.entries()) {
    const outcome = reply.results[i]?.outcome;
    if (!outcome?.case) throw dataLoss(`the reply has no result for request ${i} of ${requests.length}`);
    if (outcome.case === "response") {
      results.push({ status: "fulfilled", value: new FetchedTensor(request, parseResponse(outcome.value)) });
    } else if (isRetryable(outcome.value.code)) {
      results.push(await fetchSingle(call, request));
    } else {
      results.push({ status: "rejected", reason: new VariateError(outcome.value.code, outcome.value.message) });
    }
  }
  return results;
}

async function fetchSingle(call: Call, request: SampleRequest): Promise<Result> {
  try {
    return { status: "fulfilled", value: await FetchedTensor.fetch(call, request) };
  } catch (reason) {
    const requestErrorCodes = [status.INVALID_ARGUMENT, status.RESOURCE_EXHAUSTED];
    if (reason instanceof VariateError && requestErrorCodes.includes(reason.code))
      return { status: "rejected", reason };
    throw reason;
  }
}
