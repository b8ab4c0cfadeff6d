import { endianness } from "node:os";
import { invalidArgument } from "./error.js";
import { Dtype as WireDtype } from "./gen/variate/v1/tensor_pb.js";

// Tensor data is copied between messages and typed arrays without byte swapping.
if (endianness() !== "LE") throw new Error("Variate needs a little-endian machine");

/** Where several dtypes share an array type, the first is the default for a parameter of that type. */
export const arrayTypes = {
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
  float32: Float32Array,
  float64: Float64Array,
  bool: Uint8Array,
  float16: Uint16Array,
  bfloat16: Uint16Array,
} satisfies Record<Lowercase<Exclude<keyof typeof WireDtype, "UNSPECIFIED">>, unknown>;

export type Dtype = keyof typeof arrayTypes;

/** The typed array that holds a dtype. `float16` and `bfloat16` are returned as their bits; see {@link toFloat32}. */
export type Values<D extends Dtype = Dtype> = (typeof arrayTypes)[D]["prototype"];

export const dtypes = Object.keys(arrayTypes) as Dtype[];

export function dtypeToWire(dtype: Dtype, field = "dtype"): WireDtype {
  if (!dtypes.includes(dtype)) throw invalidArgument(field, dtype, `one of ${dtypes.join(", ")}`);
  return WireDtype[dtype.toUpperCase() as Uppercase<Dtype>];
}

export function dtypeFromWire(dtype: WireDtype): Dtype | undefined {
  return dtype === WireDtype.UNSPECIFIED ? undefined : (WireDtype[dtype]?.toLowerCase() as Dtype | undefined);
}

export function getElementSize(dtype: Dtype): number {
  return arrayTypes[dtype].BYTES_PER_ELEMENT;
}

/** A view of the elements from `start` to `end`, not a copy. */
export function asBytes(values: Values | Float16Array, start = 0, end = values.length): Uint8Array {
  const width = values.BYTES_PER_ELEMENT;
  return new Uint8Array(values.buffer, values.byteOffset + start * width, (end - start) * width);
}

/** Widens a 16-bit tensor's or chunk's values exactly. */
export function toFloat32({ dtype, values }: { dtype: "float16" | "bfloat16"; values: Uint16Array }): Float32Array {
  if (dtype === "bfloat16") return new Float32Array(Uint32Array.from(values, (bits) => bits << 16).buffer);
  if (dtype !== "float16") throw invalidArgument("dtype", dtype, "float16 or bfloat16");
  return new Float32Array(new Float16Array(values.buffer, values.byteOffset, values.length));
}
