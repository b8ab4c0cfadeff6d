#pragma once

#include <nanobind/nanobind.h>

#include <optional>
#include <span>

#include "variate/spec.h"

// Reads canonical Python values: ints, floats, strs, tuples, lists, and row-major NumPy arrays in native byte order.
// variate/_inputs.py converts every other value to those, or rejects it. Every function requires the GIL.
namespace variate::python {

// Must be called once, before any other function here.
void ImportNumPy();

struct Arguments {
  nanobind::handle distribution, parameters, shape, seed, path, dtype, algorithm, window, keys;
};

// Fills an empty `spec`, or returns false if an argument is not canonical. Its arrays point into the arguments.
bool ReadSpec(const Arguments& arguments, Spec& spec);

// Each reads one field of a Spec, and fails in the same cases.
std::optional<DType> ReadDType(nanobind::handle key);
bool ReadShape(nanobind::handle value, Shape& shape);
bool ReadParameter(nanobind::handle value, ParameterValue& result);

// Returns the dtype of `array`, or nullopt if it is not a canonical array.
std::optional<DType> GetArrayDType(nanobind::handle array);

// Returns the memory of `array`, or nullopt unless it is canonical, writable and of `dtype`.
std::optional<std::span<std::byte>> GetWritableBytes(nanobind::handle array, DType dtype);

// `array` must be canonical.
bool HasShape(nanobind::handle array, const Shape& shape);

// Returns None if NumPy cannot allocate the array. `dtype` is bfloat16 only if one of the functions above returned it.
nanobind::object TryAllocateArray(DType dtype, const Shape& shape);

}  // namespace variate::python
