#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "variate/dtype.h"

namespace variate::command {

// Exact counts in constant memory. It makes two passes over the draw: ScanRange to choose the bins, and
// CountElements to fill them. Infinities and NaN are counted separately.
class Histogram {
 public:
  Histogram(DType dtype, int64_t size) : dtype_(dtype), size_(size) {}

  void ScanRange(std::span<const std::byte> chunk);
  void ChooseBins(int max_bin_count);
  void CountElements(std::span<const std::byte> chunk);
  std::string Render() const;

 private:
  // Represents every int64, and the square of every double.
  using ExtendedFloat = long double;

  ExtendedFloat GetBinEdge(size_t bin) const { return low_ + width_ * bin; }
  std::string FormatValue(ExtendedFloat value) const;
  std::string FormatLabel(size_t slot) const;

  DType dtype_;
  int64_t size_;

  ExtendedFloat min_ = std::numeric_limits<ExtendedFloat>::infinity();
  ExtendedFloat max_ = -std::numeric_limits<ExtendedFloat>::infinity();
  ExtendedFloat sum_ = 0;
  int64_t finite_count_ = 0;
  int64_t next_subsample_index_ = 0;
  std::vector<ExtendedFloat> subsample_;

  ExtendedFloat low_ = 0;
  ExtendedFloat width_ = 1;
  ExtendedFloat squared_deviations_ = 0;
  std::vector<int64_t> counts_;  // The underflow bin, the regular bins and the overflow bin.
};

}  // namespace variate::command
