import type { MessageInitShape } from "@bufbuild/protobuf";
import { invalidArgument } from "./error.js";
import type { KeysSchema } from "./gen/variate/v1/seed_pb.js";
import { type ArrayParameter, arrayToWire } from "./parameters.js";
import { fitsInt64, type Integer, stepToWire } from "./seed.js";

/** The steps that one row appends to the path. */
export type Key = Integer | string | readonly (Integer | string)[];

/** A key for each row, or an integer array of shape `[n]` or `[n, m]`: a typed array, or `{ values, shape }`. */
export type Keys = readonly Key[] | Exclude<ArrayParameter, readonly unknown[]>;

function isInt64(step: unknown): boolean {
  return Number.isSafeInteger(step) || (typeof step === "bigint" && fitsInt64(step));
}

/** Chooses the field that parses fastest. */
export function keysToWire(keys: Keys): MessageInitShape<typeof KeysSchema> {
  if (!Array.isArray(keys)) {
    if (ArrayBuffer.isView(keys) || (typeof keys === "object" && keys !== null && "shape" in keys)) {
      return { integers: arrayToWire(keys, "keys", true) };
    }
    throw invalidArgument("keys", keys, "an array with one key for each row");
  }
  const items = Array.from(keys as readonly Key[]); // Unlike the holes of a sparse array, `every` visits undefined.
  if (items.every((key) => typeof key === "string" && key.isWellFormed())) return { texts: items as string[] };
  const stepCount = Array.isArray(items[0]) ? items[0].length : 0;
  const isMatrixRow = (key: Key) => Array.isArray(key) && key.length === stepCount && key.every(isInt64);
  if (items.every(stepCount > 0 ? isMatrixRow : isInt64)) return { integers: arrayToWire(items, "keys", true) };
  const tuples = items.map((key, row) => ({
    steps: Array.isArray(key)
      ? Array.from(key, (step: Integer | string, index) => stepToWire(step, `keys[${row}][${index}]`))
      : [stepToWire(key as Integer | string, `keys[${row}]`)],
  }));
  return { tuples };
}
