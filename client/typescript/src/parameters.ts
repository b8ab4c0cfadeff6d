// Distributions, their parameters and the types of both are all read from the generated messages.
import { type DescField, type MessageInitShape, ScalarType } from "@bufbuild/protobuf";
import { arrayTypes, asBytes, type Dtype, dtypes, dtypeToWire, type Values } from "./dtype.js";
import { invalidArgument } from "./error.js";
import { type SampleRequest, SampleRequestSchema } from "./gen/variate/v1/sampler_service_pb.js";
import type { TensorSchema, Tensor as WireTensor } from "./gen/variate/v1/tensor_pb.js";
import { fitsInt64, fitsUint64, type Integer, toBigInt, toInt64 } from "./seed.js";

type Nested = readonly (Integer | Nested)[];

/** Nested arrays, a typed array, or row-major values with a shape, such as another draw. It broadcasts as in NumPy. */
export type ArrayParameter =
  Nested | Values | Float16Array | { values: Values | Float16Array; shape: readonly number[]; dtype?: Dtype };

type Cases = Exclude<SampleRequest["distribution"], { case: undefined }>;

/** A distribution's name, such as `"normal"` or `"truncatedNormal"`. */
export type Distribution = Cases["case"];

type Accepted<Field> = Field extends { case: string; value: infer Value }
  ? Accepted<Value>
  : Field extends WireTensor
    ? ArrayParameter
    : Field extends bigint | number
      ? number | bigint
      : Extract<Field, boolean>;

type ParametersOf<Message> = {
  [K in keyof Message as K extends `$${string}` ? never : K extends `${infer Name}Value` ? Name : K]?: Accepted<
    Message[K]
  >;
};

/** The parameters of one distribution, such as `{ loc, scale }`. */
export type DistributionParameters<N extends Distribution> = ParametersOf<Extract<Cases, { case: N }>["value"]>;

/** The alternative fields of one parameter. */
type ParameterFields = Partial<Record<"scalar" | "array" | "decimal", DescField>>;

function groupFieldsByParameter(distribution: DescField): Map<string, ParameterFields> {
  const parameters = new Map<string, ParameterFields>();
  for (const field of distribution.message?.fields ?? []) {
    const name = field.localName.replace(/(Array|Decimal)$/, "");
    const role = field.message ? "array" : field.scalar === ScalarType.STRING ? "decimal" : "scalar";
    parameters.set(name, { ...parameters.get(name), [role]: field });
  }
  return parameters;
}

export const distributions = new Map(
  SampleRequestSchema.fields
    .filter((field) => field.oneof?.name === "distribution")
    .map((field) => [field.localName as Distribution, groupFieldsByParameter(field)]),
);

export function distributionToWire(name: Distribution, parameters: object): SampleRequest["distribution"] {
  const parameterFields = distributions.get(name);
  if (!parameterFields) throw invalidArgument("distribution", name, `one of ${[...distributions.keys()].join(", ")}`);
  const message: Record<string, unknown> = {};
  for (const [parameter, input] of Object.entries(parameters)) {
    const fields = parameterFields.get(parameter);
    if (!fields)
      throw invalidArgument(`a parameter of ${name}`, parameter, `one of ${[...parameterFields.keys()].join(", ")}`);
    if (input === undefined) continue;
    const [field, value] = parameterToWire(fields, parameter, input);
    if (field.oneof) message[field.oneof.localName] = { case: field.localName, value };
    else message[field.localName] = value;
  }
  if (name === "truncatedNormal") checkTruncationBounds(parameters);
  return { case: name, value: message } as SampleRequest["distribution"];
}

/** Rejects a single bound, because libraries disagree on the default of the other. */
function checkTruncationBounds({ low, high }: { low?: unknown; high?: unknown }): void {
  if ((low === undefined) === (high === undefined)) return;
  const [name, infinity, sign] = low === undefined ? ["low", "-Infinity", "-"] : ["high", "Infinity", "+"];
  const spellings = `${name}: ${infinity} for a one-sided truncation, or ${name}: loc ${sign} 2 * scale for a truncation at two standard deviations`;
  throw invalidArgument(name, undefined, `set with the other bound; use ${spellings}`);
}

function toDouble(value: Integer, name: string): number {
  const double = Number(value);
  if (typeof value === "bigint" && (!Number.isFinite(double) || BigInt(double) !== value)) {
    throw invalidArgument(name, value, "exactly representable as a float64");
  }
  return double;
}

function parameterToWire(
  { scalar, array, decimal }: ParameterFields,
  name: string,
  input: unknown,
): [DescField, unknown] {
  const integral = scalar?.scalar === ScalarType.INT64 || name === "rowIds" || name === "colors";
  // No array dtype holds the bound 2^64, so a list of it is sent as the scalar.
  if (decimal && Array.isArray(input) && input.length > 0 && Array.from(input).every((item) => item === 2n ** 64n)) {
    return [decimal, String(2n ** 64n)];
  }
  if (array && (typeof input === "object" || !scalar)) return [array, arrayToWire(input, name, integral)];
  if (decimal && !fitsInt64(toBigInt(input, name))) return [decimal, String(input)];
  if (integral) return [scalar!, toInt64(input, name)];
  const type = scalar!.scalar === ScalarType.BOOL ? "boolean" : "number";
  if (type === "number" && typeof input === "bigint") return [scalar!, toDouble(input, name)];
  if (typeof input !== type) throw invalidArgument(name, input, `a ${type}`);
  return [scalar!, input];
}

export function arrayToWire(input: unknown, name: string, integral: boolean): MessageInitShape<typeof TensorSchema> {
  const array = ArrayBuffer.isView(input)
    ? { values: input as Values, shape: [(input as Values).length] }
    : typeof input === "object" && !Array.isArray(input)
      ? (input as Extract<ArrayParameter, { shape: unknown }> | null)
      : packNested(input, name, integral);
  const arrayType = array?.values?.[Symbol.toStringTag];
  const matchesDtype = (dtype: Dtype) =>
    arrayType === "Float16Array" ? dtype === "float16" : arrayType === arrayTypes[dtype]?.name;
  const dtype = array?.dtype ?? dtypes.find(matchesDtype);
  if (!dtype || !matchesDtype(dtype) || !Array.isArray(array?.shape)) {
    throw invalidArgument(
      name,
      input,
      "nested arrays, a typed array, or { values, shape } with a typed array of its dtype",
    );
  }
  return {
    dtype: dtypeToWire(dtype, `${name}.dtype`),
    shape: array.shape.map((size) => toInt64(size, `${name}.shape`)),
    // A copy, so that a retry or a receipt is not affected by later changes.
    data: asBytes(array.values).slice(),
  };
}

const maxRank = 32;

function packNested(
  input: unknown,
  name: string,
  integral: boolean,
): { values: Values; shape: number[]; dtype?: Dtype } {
  const shape: number[] = [];
  for (let level = input; Array.isArray(level) && shape.length < maxRank; level = level[0]) shape.push(level.length);
  const items: Integer[] = [];
  const flatten = (level: unknown, axis: number): void => {
    if (axis === shape.length && (typeof level === "number" || typeof level === "bigint")) items.push(level);
    else if (Array.isArray(level) && level.length === shape[axis]) for (const item of level) flatten(item, axis + 1);
    else throw invalidArgument(name, input, "a rectangular array of numbers");
  };
  flatten(input, 0);
  const isInteger = (item: Integer) =>
    Number.isSafeInteger(item) || (typeof item === "bigint" && (fitsInt64(item) || fitsUint64(item)));
  const field = `an element of ${name}`;
  if (!integral && !(items.some((item) => typeof item === "bigint") && items.every(isInteger))) {
    // Several times faster than Float64Array.from with a callback.
    return { values: new Float64Array(items.map((item) => toDouble(item, field))), shape };
  }
  const integers = items.map((item) => toBigInt(item, field));
  if (integers.every(fitsInt64)) return { values: new BigInt64Array(integers), shape };
  if (integers.every(fitsUint64)) return { values: new BigUint64Array(integers), shape };
  throw invalidArgument(name, input, "all within int64, or all within uint64");
}
