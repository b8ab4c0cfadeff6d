#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "core/base/element.h"
#include "core/base/view.h"
#include "variate/spec.h"

namespace variate {

// One 64-bit value for each element or row of a window: the bits of a double if `is_real`, otherwise of
// an integer. For a parameter with row axes, the view gives the address of each row's first value.
struct Operand {
  enum class Source : uint8_t {
    kScalar,
    kArray,
    kAddress,  // The value is the view's address itself.
  };

  static Operand FromReal(double value) { return {.is_real = true, .scalar = std::bit_cast<uint64_t>(value)}; }
  static Operand FromInteger(uint64_t value) { return {.scalar = value}; }
  static Operand FromAddresses(View view) { return {.source = Source::kAddress, .view = std::move(view)}; }
  static Operand FromDoubles(const double* values, View view) {
    return {.source = Source::kArray,
            .is_real = true,
            .dtype = DType::kFloat64,
            .data = reinterpret_cast<const std::byte*>(values),
            .view = std::move(view)};
  }

  bool is_on_device() const { return memory_space == MemorySpace::kDevice; }

  // These require host memory.
  uint64_t ReadAtAddress(int64_t address) const {
    if (source == Source::kScalar) return scalar;
    if (source == Source::kAddress) return address;
    return VisitElementType(dtype, [&]<class T>(T) { return WidenElement(ReadElement<T>(data, address), is_real); });
  }
  uint64_t Read(int64_t element) const { return ReadAtAddress(view.GetAddress(element)); }

  Source source = Source::kScalar;
  bool is_real = false;
  DType dtype = DType::kInt64;  // Of the array.
  MemorySpace memory_space = MemorySpace::kHost;
  uint64_t scalar = 0;
  const std::byte* data = nullptr;
  View view = {};
};

using Operands = absl::InlinedVector<Operand, 2>;

}  // namespace variate
