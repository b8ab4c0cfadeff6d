import { getRandomValues, randomBytes } from "node:crypto";
import type { MessageInitShape } from "@bufbuild/protobuf";
import { invalidArgument } from "./error.js";
import type { PathStepSchema, SeedSchema, Seed as WireSeed } from "./gen/variate/v1/seed_pb.js";

/** A bigint, or an integer number of magnitude below 2^53. Both forms of a value are equivalent. */
export type Integer = number | bigint;

/** An integer from -2^63 to 2^64 - 1, a text, or a pair of such integers. `42` and `"42"` differ. */
export type Seed = Integer | string | readonly [Integer, Integer];

export function toBigInt(value: unknown, field: string): bigint {
  if (typeof value === "bigint") return value;
  if (Number.isSafeInteger(value)) return BigInt(value as number);
  throw invalidArgument(
    field,
    value,
    Number.isInteger(value) ? "a bigint, since numbers from 2^53 up are inexact" : "an integer",
  );
}

export function fitsInt64(value: bigint): boolean {
  return BigInt.asIntN(64, value) === value;
}

export function fitsUint64(value: bigint): boolean {
  return BigInt.asUintN(64, value) === value;
}

export function toInt64(value: unknown, field: string): bigint {
  const integer = toBigInt(value, field);
  if (!fitsInt64(integer)) throw invalidArgument(field, value, "from -2^63 to 2^63 - 1");
  return integer;
}

function toIntegerOneof<Signed extends string, Unsigned extends string>(
  input: unknown,
  field: string,
  signed: Signed,
  unsigned: Unsigned,
): { case: Signed; value: bigint } | { case: Unsigned; value: bigint } {
  const value = toBigInt(input, field);
  if (fitsInt64(value)) return { case: signed, value };
  if (fitsUint64(value)) return { case: unsigned, value };
  throw invalidArgument(field, input, "from -2^63 to 2^64 - 1");
}

export function stepToWire(step: Integer | string, field: string): MessageInitShape<typeof PathStepSchema> {
  if (typeof step !== "string") return { value: toIntegerOneof(step, field, "integer", "unsignedInteger") };
  // UTF-8 would turn every lone surrogate into one character, and so distinct seeds into one.
  if (!step.isWellFormed()) throw invalidArgument(field, step, "well-formed Unicode");
  return { value: { case: "text", value: step } };
}

export function seedToWire(seed: Seed): MessageInitShape<typeof SeedSchema> {
  if (typeof seed !== "object") return { value: stepToWire(seed, "seed").value };
  if (seed?.length !== 2) throw invalidArgument("seed", seed, "an integer, a string or a pair of integers");
  const firstValue = toIntegerOneof(seed[0], "seed[0]", "first", "unsignedFirst");
  const secondValue = toIntegerOneof(seed[1], "seed[1]", "second", "unsignedSecond");
  return { value: { case: "pair", value: { firstValue, secondValue } } };
}

export function seedFromWire(seed: WireSeed | undefined): bigint | string | [bigint, bigint] {
  const value = seed?.value.value ?? 0n;
  return typeof value === "object" ? [value.firstValue.value ?? 0n, value.secondValue.value ?? 0n] : value;
}

/** An integer below 2^63, or for `aes` a text of 256 random bits. */
export function generateSeed(algorithm: string): Seed {
  if (algorithm.trim().toLowerCase() === "aes") return randomBytes(32).toString("hex");
  return getRandomValues(new BigUint64Array(1))[0]! >> 1n;
}
