#include "client/cpp/command/histogram.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/cpp/command/elements.h"

namespace variate::command {
namespace {

constexpr int64_t kSubsampleSize = 1 << 14;
constexpr int kMaxBarLength = 50;

}  // namespace

void Histogram::ScanRange(std::span<const std::byte> chunk) {
  const int64_t mean_gap = size_ / kSubsampleSize + 1;
  ForEachElement(dtype_, chunk, [&](ExtendedFloat value) {
    if (!std::isfinite(value)) return;
    min_ = std::min(min_, value);
    max_ = std::max(max_, value);
    sum_ += value;
    if (finite_count_++ < next_subsample_index_) return;
    subsample_.push_back(value);
    // Irregular gaps, so that the subsample is not confined to one column.
    next_subsample_index_ += 1 + static_cast<int64_t>(subsample_.size() * 0x9E3779B97F4A7C15 % (2 * mean_gap - 1));
  });
}

void Histogram::ChooseBins(int max_bin_count) {
  if (subsample_.empty()) return;
  // A heavy tail would put nearly all values in one bin, so those far outside the central 96% go to the end bins.
  std::ranges::sort(subsample_);
  const ExtendedFloat middle_low = subsample_[subsample_.size() / 50];
  const ExtendedFloat middle_high = subsample_[subsample_.size() - 1 - subsample_.size() / 50];
  const ExtendedFloat spread = middle_high > middle_low ? middle_high - middle_low : max_ - min_;
  low_ = min_ < middle_low - 4 * spread ? middle_low : min_;
  const ExtendedFloat range = (max_ > middle_high + 4 * spread ? middle_high : max_) - low_;

  // Edges are round numbers: each bin spans an integer width, or 1, 2 or 5 times a power of ten.
  if (!IsFloat(dtype_)) {
    width_ = std::ceil((range + 1) / max_bin_count);
  } else if (range > 0) {
    const ExtendedFloat power = std::pow(10.0L, std::floor(std::log10(range / max_bin_count)));
    const ExtendedFloat multiple = range / max_bin_count / power;
    width_ = power * (multiple <= 1 ? 1 : multiple <= 2 ? 2 : multiple <= 5 ? 5 : 10);
  }
  const ExtendedFloat high = low_ + range;
  if (IsFloat(dtype_)) low_ = std::min(low_, std::floor(low_ / width_) * width_);
  counts_.resize(static_cast<size_t>((high - low_) / width_) + 3);
}

void Histogram::CountElements(std::span<const std::byte> chunk) {
  const ExtendedFloat mean = sum_ / finite_count_;
  const auto last = static_cast<double>(counts_.size() - 1);
  ForEachElement(dtype_, chunk, [&](ExtendedFloat value) {
    if (!std::isfinite(value)) return;
    squared_deviations_ += (value - mean) * (value - mean);
    const ExtendedFloat bin = std::min<ExtendedFloat>((value - low_) / width_, last - 1);
    ++counts_[bin < 0 ? 0 : static_cast<size_t>(bin) + 1];
  });
}

std::string Histogram::FormatValue(ExtendedFloat value) const {
  if (!IsFloat(dtype_)) return absl::StrFormat("%.0f", value);
  // Enough digits to distinguish adjacent edges.
  const ExtendedFloat steps = std::max<ExtendedFloat>(std::abs(low_) / width_, 1);
  return absl::StrFormat("%.*g", 4 + static_cast<int>(std::log10(steps)), value);
}

std::string Histogram::FormatLabel(size_t slot) const {
  // Rounding can leave the edge at zero slightly off.
  const auto edge = [&](size_t bin) {
    return FormatValue(std::abs(GetBinEdge(bin)) < width_ / 1e6 && IsFloat(dtype_) ? 0 : GetBinEdge(bin));
  };
  if (slot == 0) return "< " + edge(0);
  if (slot + 1 == counts_.size()) return ">= " + edge(slot - 1);
  if (!IsFloat(dtype_) && width_ == 1) return edge(slot - 1);
  return absl::StrCat("[", edge(slot - 1), ", ", edge(slot), ")");
}

std::string Histogram::Render() const {
  const std::string summary_end =
      finite_count_ == size_ ? "\n" : absl::StrCat("  non-finite ", size_ - finite_count_, "\n");
  if (finite_count_ == 0) return "count 0" + summary_end;
  const int64_t max_count = std::ranges::max(counts_);
  const int count_width = static_cast<int>(std::to_string(max_count).size());
  int label_width = 0;
  std::vector<size_t> slots;
  for (size_t slot = 0; slot < counts_.size(); ++slot) {
    if (counts_[slot] == 0 && (slot == 0 || slot + 1 == counts_.size())) continue;
    slots.push_back(slot);
    label_width = std::max(label_width, static_cast<int>(FormatLabel(slot).size()));
  }
  std::string text;
  for (const size_t slot : slots) {
    absl::StrAppendFormat(&text, "%*s  %*d", label_width, FormatLabel(slot), count_width, counts_[slot]);
    const int64_t length = std::lround(static_cast<ExtendedFloat>(counts_[slot]) / max_count * kMaxBarLength);
    for (int64_t i = 0; i < length; ++i) text += i == 0 ? "  █" : "█";
    text += '\n';
  }
  const int digits = !IsFloat(dtype_) ? 20 : dtype_ == DType::kFloat64 ? 17 : 9;  // Enough to be exact.
  absl::StrAppendFormat(&text, "count %d  mean %.6g  std %.6g  min %.*g  max %.*g", finite_count_, sum_ / finite_count_,
                        std::sqrt(squared_deviations_ / finite_count_), digits, min_, digits, max_);
  return text + summary_end;
}

}  // namespace variate::command
