#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

// Tests that distinguish a family of permutations from uniform ones.
namespace variate {

// The items at positions [start, start + count) of one row's permutation.
using Shuffles = std::function<std::vector<uint64_t>(int64_t row, uint64_t start, int64_t count)>;

// The smallest p-value of a battery, and the statistic that gave it.
struct TestResult {
  void AddScore(const std::string& name, double z, double comparisons = 1) {
    const double p = std::isnan(z) ? 0 : std::erfc(std::abs(z) / std::sqrt(2)) * comparisons;
    if (p < p_value) *this = {p, name};
  }

  // Pearson's statistic by Wilson and Hilferty's cube root, and the worst cell by its deviance. Cells
  // that expect few counts are pooled. `constraints` is how many sums of the counts are fixed.
  void AddCounts(const std::string& name, const std::vector<uint32_t>& counts,
                 const std::function<double(uint64_t)>& weight, int constraints = 1) {
    double total = 0;
    double total_weight = 0;
    for (size_t i = 0; i < counts.size(); ++i) {
      total += counts[i];
      total_weight += weight(i);
    }
    double pearson = 0;
    double deviance = 0;
    double cells = 0;
    const auto add = [&](double count, double expected) {
      pearson += (count - expected) * (count - expected) / expected;
      deviance = std::max(deviance, 2 * (count * std::log(std::max(count, 1e-9) / expected) - count + expected));
      ++cells;
    };
    double rare_count = 0;
    double rare_expected = 0;
    for (size_t i = 0; i < counts.size(); ++i) {
      const double expected = weight(i) * total / total_weight;
      if (expected >= kMinExpectedCount) {
        add(counts[i], expected);
      } else {
        rare_count += counts[i];
        rare_expected += expected;
      }
    }
    if (rare_expected >= kMinExpectedCount) add(rare_count, rare_expected);
    if (cells <= constraints) return;
    const double variance = 2 / (9 * (cells - constraints));
    AddScore(name, (std::cbrt(pearson / (cells - constraints)) - 1 + variance) / std::sqrt(variance));
    AddScore(name + ", one cell", std::sqrt(deviance), cells);
  }

  static constexpr double kMinExpectedCount = 20;

  double p_value = 1;
  std::string statistic;
};

// Counts pairs of numbers below n by their leading parts, and again by their last bits.
class PairTables {
 public:
  explicit PairTables(uint64_t n) : shift_(std::bit_width(n - 1) - 5), classes_(((n - 1) >> shift_) + 1), n_(n) {}

  void Add(uint64_t a, uint64_t b) {
    ++leading_[(a >> shift_) * kSide + (b >> shift_)];
    ++last_[a % kSide * kSide + b % kSide];
  }

  // Every number occurs once on each side in each row. With `distinct`, none pairs with itself.
  void RunTests(const std::string& name, bool distinct, TestResult& result) const {
    const auto add_counts = [&](const char* part, const std::vector<uint32_t>& counts, int classes, auto size) {
      const auto weight = [&](uint64_t cell) {
        const bool less_one = distinct && cell / kSide == cell % kSide;
        return static_cast<double>(size(cell / kSide)) * (static_cast<double>(size(cell % kSide)) - less_one);
      };
      result.AddCounts(name + part, counts, weight, 2 * classes - 1);
    };
    add_counts(", leading bits", leading_, static_cast<int>(classes_),
               [&](uint64_t i) { return std::min(n_, (i + 1) << shift_) - std::min(n_, i << shift_); });
    add_counts(", last bits", last_, kSide, [&](uint64_t i) { return (n_ + kSide - 1 - i) / kSide; });
  }

 private:
  static constexpr uint64_t kSide = 32;

  int shift_;
  uint64_t classes_, n_;
  std::vector<uint32_t> leading_ = std::vector<uint32_t>(kSide * kSide);
  std::vector<uint32_t> last_ = leading_;
};

// How many x below n have x XOR mask below n too.
inline double CountXorPairs(uint64_t n, uint64_t mask) {
  if (n == 0) return 0;
  const uint64_t top = std::bit_floor(n);
  if (mask >= 2 * top) return 0;
  return mask >= top ? 2.0 * static_cast<double>(n - top) : static_cast<double>(top) + CountXorPairs(n - top, mask);
}

// The number of cycles, or -1 if `items` is no permutation.
inline int64_t CountCycles(const std::vector<uint64_t>& items) {
  std::vector<uint8_t> seen(items.size());
  int64_t cycles = 0;
  for (uint64_t start = 0; start < items.size(); ++start) {
    if (seen[start] != 0) continue;
    ++cycles;
    uint64_t at = start;
    for (; at < items.size() && seen[at] == 0; at = items[at]) seen[at] = 1;
    if (at != start) return -1;
  }
  return cycles;
}

// Tests `rows` complete permutations of n items. Needs 100 rows or more.
inline TestResult TestFullPermutations(uint64_t n, int64_t rows, const Shuffles& shuffles) {
  const int bits = std::bit_width(n - 1);
  PairTables positions(n);
  PairTables adjacent_pairs(n);
  std::vector differences(bits, std::vector<uint32_t>(n));
  std::vector xors(bits, std::vector<uint32_t>(uint64_t{1} << bits));
  std::vector<uint32_t> fixed_points(3);
  std::vector<uint32_t> parities(2);
  double cycles = 0;
  for (int64_t row = 0; row < rows; ++row) {
    const std::vector<uint64_t> items = shuffles(row, 0, static_cast<int64_t>(n));
    const int64_t row_cycles = CountCycles(items);
    if (row_cycles < 0) return {0, "each item once"};
    cycles += static_cast<double>(row_cycles);
    ++parities[row_cycles % 2];
    int fixed = 0;
    for (uint64_t i = 0; i < n; ++i) {
      fixed += items[i] == i ? 1 : 0;
      positions.Add(i, items[i]);
      adjacent_pairs.Add(items[i], items[i + 1 < n ? i + 1 : 0]);
    }
    ++fixed_points[std::min(fixed, 2)];
    for (int j = 0; j < bits; ++j) {
      const uint64_t bit = uint64_t{1} << j;
      for (uint64_t i = bit; i < n; i = (i + 1) | bit) {
        const uint64_t a = items[i];
        const uint64_t b = items[i ^ bit];
        ++differences[j][a - b + (a < b ? n : 0)];
        ++xors[j][a ^ b];
      }
    }
  }

  TestResult result;
  positions.RunTests("positions", false, result);
  adjacent_pairs.RunTests("adjacent pairs", true, result);
  result.AddCounts("fixed points", fixed_points, [](uint64_t count) { return count < 2 ? 1 : M_E - 2; });
  result.AddCounts("parity", parities, [](uint64_t) { return 1; });
  // The cycle count is a sum of independent trials with probabilities 1, 1/2, ..., 1/n.
  double mean = 0;
  double variance = 0;
  for (double i = 1; i <= static_cast<double>(n); ++i) {
    mean += static_cast<double>(rows) / i;
    variance += static_cast<double>(rows) / i * (1 - 1 / i);
  }
  result.AddScore("cycles", (cycles - mean) / std::sqrt(variance));
  for (int j = 0; j < bits; ++j) {
    const std::string pairs = " across bit " + std::to_string(j);
    result.AddCounts("differences" + pairs, differences[j], [](uint64_t d) { return d == 0 ? 0 : 1; });
    result.AddCounts("XORs" + pairs, xors[j], [&](uint64_t mask) { return mask == 0 ? 0 : CountXorPairs(n, mask); });
  }
  return result;
}

// Tests windows of permutations too long to store, with n above 2^30: each byte of the differences and XORs.
inline TestResult TestWindows(uint64_t n, int64_t rows, const Shuffles& shuffles) {
  constexpr uint64_t kWindow = 1024;
  // Bits below this one are uniform, to within 2^-22.
  const int uniform_bits = std::max({std::countr_zero(n - 1), std::countr_zero(n), std::countr_zero(n + 1),
                                     static_cast<int>(std::bit_width(n)) - 22});
  TestResult result;
  for (int j = 0; (uint64_t{1} << j) + kWindow <= n; ++j) {
    const uint64_t bit = uint64_t{1} << j;
    std::vector counts(2 * (uniform_bits / 8 + 1) + 1, std::vector<uint32_t>(256));
    for (int64_t row = 0; row < rows; ++row) {
      const std::vector<uint64_t> first = shuffles(row, 0, kWindow);
      const std::vector<uint64_t> second = shuffles(row, bit, kWindow);
      for (uint64_t i = 0; i < kWindow; ++i) {
        if ((i & bit) != 0) continue;
        if (first[i] == second[i] || std::max(first[i], second[i]) >= n) return {0, "each item once"};
        const uint64_t difference = (second[i] + n - first[i]) % n;
        ++counts.back()[static_cast<unsigned __int128>(difference) * 256 / n];
        for (int byte = 0; byte <= uniform_bits / 8; ++byte) {
          const int shift = std::min(8 * byte, uniform_bits - 8);
          ++counts[2 * byte][(difference >> shift) & 255];
          ++counts[2 * byte + 1][((first[i] ^ second[i]) >> shift) & 255];
        }
      }
    }
    for (const std::vector<uint32_t>& each : counts) {
      result.AddCounts("pairs across bit " + std::to_string(j), each, [](uint64_t) { return 1; });
    }
  }
  return result;
}

}  // namespace variate
