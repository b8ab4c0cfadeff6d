// Long permutations, tested as permutations.

#include <gtest/gtest.h>

#include <iostream>
#include <random>

#include "core/distributions/permutation.h"
#include "tests/core/requests.h"
#include "tests/statistical/shuffle_battery.h"

namespace variate {
namespace {

// Uniform permutations fail one of the 30,000 statistics here with probability about 1e-4.
constexpr double kSignificanceLevel = 3e-9;
constexpr uint64_t kMaxFullSize = 1 << 20;

constexpr uint64_t Power(int bits) { return uint64_t{1} << bits; }

Shuffles MakeEngineShuffles(uint64_t n, const char* algorithm = "v1") {
  return [n, algorithm](int64_t row, uint64_t start, int64_t count) {
    return Draw<uint64_t>({.distribution = "permutation",
                           .shape = {1, static_cast<int64_t>(n)},
                           .seed = Integer(n),
                           .path = {Integer(row)},
                           .window = {{}, {static_cast<int64_t>(start), count}},
                           .algorithm = algorithm});
  };
}

Shuffles MakeBijectionShuffles(uint64_t n, int rounds) {
  return [n, rounds](int64_t row, uint64_t start, int64_t count) {
    scalar::Bijection bijection(n);
    std::ranges::generate(bijection.keys, std::mt19937(row));
    std::vector<uint64_t> items(count);
    constexpr int kInFlight = 4;
    for (int64_t first = 0; first < count; first += kInFlight) {
      scalar::U64 points[kInFlight];
      for (int i = 0; i < kInFlight; ++i) points[i] = start + std::min(first + i, count - 1);
      bijection.Apply(points, rounds);
      for (int i = 0; i < kInFlight && first + i < count; ++i) items[first + i] = GetFirstLane(points[i]);
    }
    return items;
  };
}

// `row_multiplier` scales the number of rows.
TestResult RunTests(uint64_t n, int64_t row_multiplier, const Shuffles& shuffles) {
  if (n > kMaxFullSize) return TestWindows(n, 16 * row_multiplier, shuffles);
  return TestFullPermutations(n, std::max<int64_t>(128, row_multiplier * Power(21) / n), shuffles);
}

class LongShuffle : public testing::TestWithParam<uint64_t> {};

TEST_P(LongShuffle, PassesTheBattery) {
  const TestResult result = RunTests(GetParam(), 1, MakeEngineShuffles(GetParam()));
  EXPECT_GT(result.p_value, kSignificanceLevel) << result.statistic;
}

// Run by `make statistics`.
TEST_P(LongShuffle, DISABLED_PassesTheBatteryUnderAes) {
  const TestResult result = RunTests(GetParam(), 4, MakeEngineShuffles(GetParam(), "aes"));
  EXPECT_GT(result.p_value, kSignificanceLevel) << result.statistic;
}

// Up to 4096 items the shuffle is exact, which checks the battery itself.
INSTANTIATE_TEST_SUITE_P(Sizes, LongShuffle,
                         testing::Values(1000, 2049, 4095, 4096, 4097, 5000, 8191, 8192, 8193, 16383, 16384, 16385,
                                         50'000, 65535, 65536, 65537, Power(31) - 1, Power(32), Power(32) + 1,
                                         1'000'000'000'000, Power(59) - 1, Power(59), Power(59) + 1, Power(60)));

TEST(CipherShuffle, PassesTheBattery) {
  for (const uint64_t n : {Power(12) + 1, Power(13), Power(32) + 1}) {
    const TestResult result = RunTests(n, 1, MakeEngineShuffles(n, "aes"));
    EXPECT_GT(result.p_value, kSignificanceLevel) << "n = " << n << ": " << result.statistic;
  }
}

TEST(ShuffleBattery, DetectsTooFewRounds) {
  EXPECT_LT(RunTests(4097, 1, MakeBijectionShuffles(4097, 4)).p_value, kSignificanceLevel);
  EXPECT_LT(RunTests(Power(40), 1, MakeBijectionShuffles(Power(40), 2)).p_value, kSignificanceLevel);
}

// Run by `make statistics`.
TEST(ShuffleBattery, DISABLED_RoundCountExceedsTheMinimumByHalf) {
  const auto passes = [](int rounds) {
    for (const uint64_t n : {Power(12) + 1, Power(13) - 1, Power(13), Power(13) + 1, Power(14), Power(16) + 1,
                             Power(32), Power(59) - 1, Power(60)}) {
      const TestResult result = RunTests(n, 32, MakeBijectionShuffles(n, rounds));
      if (result.p_value > kSignificanceLevel) continue;
      std::cout << rounds << " rounds fail at n = " << n << ": " << result.statistic << "\n";
      return false;
    }
    std::cout << rounds << " rounds pass\n";
    return true;
  };
  int min_rounds = 2;
  while (min_rounds < scalar::Bijection::kRounds && !passes(min_rounds)) min_rounds += 2;
  EXPECT_GE(scalar::Bijection::kRounds, 1.5 * min_rounds);
  EXPECT_TRUE(passes(scalar::Bijection::kRounds));
}

}  // namespace
}  // namespace variate
