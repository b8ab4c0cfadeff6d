#pragma once

#include <algorithm>
#include <bit>
#include <optional>

#include "core/base/progress.h"
#include "core/simd/operand_reader.h"

namespace variate::VARIATE_TARGET {

// `size` adjacent values of an operand's array, read as doubles.
struct ArraySpan {
  // The values if they are float32, otherwise null.
  const std::byte* floats() const { return array->dtype == DType::kFloat32 ? array->data + address * 4 : nullptr; }

  // Calls visit(values, first_index) for each vector of [begin, end). Lanes past the end hold `padding`.
  template <class Visit>
  VARIATE_INLINE void Scan(int64_t begin, int64_t end, Visit visit) const {
    constexpr int kChunkSize = 1024;
    constexpr int64_t kNanosecondsPerValue = 2;
    const std::byte* data = floats();
    alignas(64) double chunk[kChunkSize + kLanes];
    while (begin < end) {
      int64_t count = std::min<int64_t>(kChunkSize, end - begin);
      progress->Advance(count * kNanosecondsPerValue);
      if (data != nullptr && count >= kLanes) {
        count -= count % kLanes;
        for (int64_t i = begin; i < begin + count; i += kLanes) {
          visit(Cast<double>(Load<float>(data + i * 4)), static_cast<uint32_t>(i));
        }
      } else {
        ReadReals(*array, address + begin, count, chunk);
        Store(F64(padding), chunk + count);
        for (int64_t i = 0; i < count; i += kLanes) visit(Load<double>(chunk + i), static_cast<uint32_t>(begin + i));
      }
      begin += count;
    }
  }
  template <class Visit>
  VARIATE_INLINE void Scan(Visit visit) const {
    Scan(0, size, visit);
  }

  // The address of the first value that violates `condition`, which must hold for `padding`.
  template <class Condition>
  VARIATE_INLINE std::optional<int64_t> FindViolation(Condition condition) const {
    int64_t index = size;
    Scan([&](F64 values, uint32_t first) {
      const auto violated = !condition(values);
      if (Any(violated)) [[unlikely]] {
        index = std::min<int64_t>(index, int64_t{first} + std::countr_zero(ToBitMask(violated)));
      }
    });
    return index < size ? std::optional(address + index) : std::nullopt;
  }

  const Operand* array;
  int64_t address;
  int64_t size;
  double padding;
  Progress* progress;
};

// Calls visit(lane) for each set bit.
template <class Visit>
VARIATE_INLINE void ForEachLane(uint32_t bits, Visit visit) {
  for (; bits != 0; bits &= bits - 1) visit(std::countr_zero(bits));
}

VARIATE_INLINE double ReduceMax(F64 x) { return std::ranges::max(LaneValues<double>(x).at); }

}  // namespace variate::VARIATE_TARGET
