#pragma once

#include <numeric>
#include <span>

#include "core/distributions/parts/sampler.h"
#include "core/request/validation.h"
#include "core/simd/operand_reader.h"

namespace variate::VARIATE_TARGET {

// A CPU processes this many elements at a time, so that their intermediate values stay in cache.
inline constexpr int kTileSize = 2048;

// Prefetches the vector of T that lies a tile after `address`. A processor's own prefetcher stops at each page.
template <class T>
VARIATE_INLINE void PrefetchNextTile(const std::byte* address) {
  // An integer, since the address may be past the array.
  const uintptr_t next = reinterpret_cast<uintptr_t>(address) + kTileSize * sizeof(T);
  for (size_t line = 0; line < sizeof(Vec<T>); line += 64)
    __builtin_prefetch(reinterpret_cast<const void*>(next + line), 0, 2);  // NOLINT(performance-no-int-to-ptr)
}

// The parameters of a tile's elements.
template <int kCount>
class ArgumentTile {
 public:
  ArgumentTile(const Settings& settings, const Operands& operands) : settings_(settings), operands_(operands.data()) {}

  // Whether all elements have the same parameters.
  bool is_constant() const {
    bool constant = true;
    for (int p = 0; p < kCount; ++p) constant &= operands_[p].view.is_constant();
    return constant;
  }

  // A multiple of kLanes elements after which the parameters repeat, as they do when they are broadcast over rows.
  // It is kTileSize if there is none below that.
  int GetPeriod() const {
    int64_t period = kLanes;
    for (int p = 0; p < kCount && period < kTileSize; ++p) {
      const auto& axes = operands_[p].view.axes;
      if (operands_[p].view.is_constant()) continue;
      if (axes.size() != 2 || axes[0].stride != 0 || axes[1].size >= kTileSize) return kTileSize;
      period = std::lcm(period, axes[1].size);
    }
    return static_cast<int>(std::min<int64_t>(period, kTileSize));
  }

  void Read(int64_t offset, int size) {
    for (int p = 0; p < kCount; ++p) {
      const Operand& operand = operands_[p];
      position_mask_[p] = size > 1 && !operand.view.is_constant() ? ~0 : 0;
      if (size % kLanes == 0 && IsReadableInPlace(operand, offset, size)) {
        first_[p] = operand.data + operand.view.GetAddress(offset) * 8;
      } else {
        first_[p] = reinterpret_cast<const std::byte*>(values_[p]);
        ReadOperand(operand, offset, position_mask_[p] != 0 ? size : 1, values_[p]);
      }
    }
  }

  VARIATE_INLINE Arguments LoadArguments(int position, bool is_single_use = false) const {
    Arguments args(settings_);
    args.is_single_use = is_single_use;
    VARIATE_UNROLL
    for (int p = 0; p < kCount; ++p) {
      const std::byte* values = first_[p] + (position & position_mask_[p]) * 8L;
      args.bits[p] = Load<uint64_t>(values);
      if (is_single_use) PrefetchNextTile<uint64_t>(values);
    }
    return args;
  }
  VARIATE_INLINE Arguments GatherArguments(U32 positions) const {
    Arguments args(settings_);
    args.is_single_use = true;
    for (int p = 0; p < kCount; ++p) {
      args.bits[p] =
          position_mask_[p] != 0 ? Gather(reinterpret_cast<const uint64_t*>(first_[p]), positions) : values_[p][0];
    }
    return args;
  }

 private:
  static bool IsReadableInPlace(const Operand& operand, int64_t offset, int size) {
    return operand.source == Operand::Source::kArray && SizeOf(operand.dtype) == 8 &&
           operand.is_real == IsFloat(operand.dtype) && reinterpret_cast<uintptr_t>(operand.data) % 8 == 0 &&
           size > 1 && operand.view.IsContiguous(offset, size);
  }

  const Settings& settings_;
  const Operand* operands_;
  int position_mask_[kCount];  // All ones, or 0 for a constant parameter.
  const std::byte* first_[kCount];
  alignas(64) uint64_t values_[kCount][kTileSize + 16];
};

template <class Distribution>
__attribute__((flatten)) Violation FindViolation(const Settings& settings, const Operands& operands, int64_t offset,
                                                 int64_t count, bool checks_corners) {
  ArgumentTile<kParameterCount<Distribution>> arguments(settings, operands);
  for (int64_t done = 0; done < count; done += kTileSize) {
    const int size = static_cast<int>(std::min<int64_t>(kTileSize, count - done));
    arguments.Read(offset + done, size);
    for (int position = 0; position < size; position += kLanes) {
      Validator validator = {checks_corners};
      Distribution::Validate(arguments.LoadArguments(position), validator);
      if (validator.condition != nullptr) {
        return {offset + done + position + validator.lane, validator.parameter, validator.condition,
                validator.is_joint};
      }
    }
  }
  return {};
}

template <class Distribution>
inline constexpr ElementValidator kElementValidator = {FindViolation<Distribution>,
                                                       requires { Distribution::kValidBetweenCorners; }};

}  // namespace variate::VARIATE_TARGET
