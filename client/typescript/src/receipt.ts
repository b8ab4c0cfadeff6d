import { createHash, type Hash } from "node:crypto";
import { fromJson, fromJsonString, type JsonObject, type JsonValue, toJson } from "@bufbuild/protobuf";
import { EmptySchema } from "@bufbuild/protobuf/wkt";
import { status } from "@grpc/grpc-js";
import type { Call } from "./call.js";
import { invalidArgument, VariateError } from "./error.js";
import { fetchRawChunks } from "./fetch.js";
import { Encoding, type SampleRequest, SampleRequestSchema } from "./gen/variate/v1/sampler_service_pb.js";

/** A record of a draw that any Variate client can repeat and verify. `JSON.stringify` gives its file. */
export interface Receipt {
  /** A SampleRequest in proto3 JSON, with its seed and algorithm. */
  request: JsonObject;
  /** The digest of the values' little-endian bytes, in hexadecimal. */
  sha256: string;
}

export function createReceipt(request: SampleRequest, algorithm: string, hash: Hash): Receipt {
  const json = toJson(SampleRequestSchema, { ...request, algorithm, encoding: Encoding.UNSPECIFIED });
  return { request: json as JsonObject, sha256: hash.digest("hex") };
}

export async function fetchReceipt(call: Call, request: SampleRequest): Promise<Receipt> {
  const hash = createHash("sha256");
  let algorithm = "";
  for await (const { header, data } of fetchRawChunks(call, request)) {
    algorithm = header.algorithm;
    hash.update(data);
  }
  return createReceipt(request, algorithm, hash);
}

export function readReceipt(receipt: Receipt | string): { request: SampleRequest; sha256: string } {
  const members: unknown = typeof receipt === "string" ? parseJson(receipt) : receipt;
  if (typeof members !== "object" || members === null) throw invalidArgument("receipt", members, "one JSON object");
  const { name, request: json, sha256, ...unknown } = members as Record<string, JsonValue | undefined>;
  const [unknownMember] = Object.keys(unknown);
  if (unknownMember !== undefined)
    throw invalidArgument("member", unknownMember, "name, request or sha256 in a receipt");
  if (typeof (name ?? "") !== "string") throw invalidArgument("name", name, "a string");
  if (typeof sha256 !== "string" || !/^[\da-f]{64}$/i.test(sha256.trim()))
    throw invalidArgument("sha256", sha256, "64 hexadecimal digits");
  const request = parseRequest(json ?? null);
  if (!request.seed?.value.case) throw invalidArgument("request.seed", undefined, "set in a receipt");
  return { request: { ...request, encoding: Encoding.RAW }, sha256: sha256.trim().toLowerCase() };
}

function parseJson(text: string): unknown {
  // Keeps the digits of an integer from 2^53 up. Proto3 JSON accepts a string for any numeric field.
  const keepDigits = (_key: string, value: unknown, context?: { source?: string }) =>
    Number.isInteger(value) && !Number.isSafeInteger(value) ? context?.source : value;
  try {
    // Rejects a repeated member at any depth, of which JSON.parse would keep the last.
    fromJsonString(EmptySchema, text.trim(), { ignoreUnknownFields: true });
    return JSON.parse(text.trim(), keepDigits);
  } catch (cause) {
    throw toParseError("a receipt must be one JSON object", cause);
  }
}

function parseRequest(json: JsonValue): SampleRequest {
  try {
    return fromJson(SampleRequestSchema, json);
  } catch (cause) {
    throw toParseError("request: must be a SampleRequest in proto3 JSON", cause);
  }
}

function toParseError(condition: string, cause: unknown): VariateError {
  return new VariateError(status.INVALID_ARGUMENT, `${condition}: ${(cause as Error).message}`, { cause });
}
