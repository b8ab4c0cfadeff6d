#pragma once

#include <cstring>

#include "core/base/operand.h"
#include "core/simd/vector.h"

// Reading operands of any dtype, from host memory, into the 64 bits of a lane.
namespace variate::VARIATE_TARGET {

// These write `count` values, followed by kLanes copies of the last.
void ReadOperand(const Operand& operand, int64_t offset, int count, uint64_t* out);
void ReadAddresses(const View& view, int64_t offset, int count, uint64_t* out);

// The array's values at [address, address + count).
void ReadReals(const Operand& array, int64_t address, int64_t count, double* out);
// The first `width` values of the rows [first, first + count). `out` needs kLanes of padding.
void ReadRows(const Operand& rows, int64_t first, int64_t count, int64_t width, double* out);

// Converts the elements of `data` at the addresses `run`. If its step is 0, `out` needs kLanes of padding.
template <class From, class To>
VARIATE_INLINE void ConvertRun(const std::byte* data, Range run, std::byte* __restrict out) {
  const auto read = [data](int64_t address) { return ConvertElement<To>(ReadElement<From>(data, address)); };
  const auto write = [out](int64_t i, To value) { std::memcpy(out + i * sizeof(To), &value, sizeof value); };
  if (run.step == 1) {
    for (int64_t i = 0; i < run.size; ++i) write(i, read(run.start + i));
  } else if (run.step == 0) {
    const Vec<To> value = read(run.start);
    for (int64_t i = 0; i < run.size; i += kLanes) Store(value, out + i * sizeof(To));
  } else {
    for (int64_t i = 0; i < run.size; ++i) write(i, read(run.at(i)));
  }
}

}  // namespace variate::VARIATE_TARGET
