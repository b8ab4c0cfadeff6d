// Errors of the rejection samplers that are too small or too rare for sampling to detect. Rejection is exact only if
// its hat lies above the mass function, so that is computed.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numbers>
#include <random>
#include <ranges>

#include "core/distributions/binomial.h"
#include "core/distributions/hypergeometric.h"
#include "core/distributions/poisson.h"
#include "core/distributions/von_mises.h"
#include "core/distributions/zipf.h"

namespace variate::scalar {
namespace {

using Real = long double;

Real LogPoisson(Real k, Real mean) { return k * std::log(mean) - mean - std::lgamma(k + 1); }

// The maximum ratio of the mass function to the hat. `mass` is on the hat's own scale,
// or 0 outside its support.
Real ComputeMaxHatRatio(const CountHat& hat, const std::function<Real(Real)>& mass) {
  const Real a = GetFirstLane(hat.a);
  const Real b = GetFirstLane(hat.b);
  // The |u| at which the proposal (2 a / (1/2 - |u|) + b) u is y.
  const auto distance = [&](Real y) {
    const Real sum = 2 * a + b / 2 + std::abs(y);
    return std::abs(y) / (sum + std::sqrt(sum * sum - 2 * b * std::abs(y)));
  };
  Real max_ratio = 0;
  const auto max_offset = static_cast<int64_t>(b * 3 + 10);
  for (int64_t offset = -max_offset; offset <= max_offset; offset += 1 + max_offset / 400) {
    const Real start = offset - static_cast<Real>(GetFirstLane(hat.center));
    const Real farthest = std::max(distance(start), distance(start + 1));
    const Real density = mass(static_cast<Real>(GetFirstLane(hat.base)) + offset) / GetFirstLane(hat.height);
    max_ratio = std::max(max_ratio, density * (a / ((0.5 - farthest) * (0.5 - farthest)) + b));
  }
  return max_ratio;
}

PoissonSampler<uint64_t> MakePoissonSampler(double rate) { return {rate, GetFormat(DType::kInt64)}; }

Real ComputeMaxPoissonHatRatio(const CountHat& hat, double rate) {
  return ComputeMaxHatRatio(hat, [&](Real k) { return k < 0 ? 0 : std::exp(LogPoisson(k, rate)); });
}

TEST(Hat, CoversThePoissonMass) {
  for (double rate = kMinRejectionMean; rate < 1e11; rate *= rate < 200 ? 1.0005 : 1.03) {
    ASSERT_LE(ComputeMaxPoissonHatRatio(MakePoissonSampler(rate).hat, rate), 1) << rate;
  }
}

TEST(Hat, PublishedPoissonConstantsDoNotCoverTheMass) {
  Real max_ratio = 0;
  for (double rate = kMinRejectionMean; rate < 40; rate += 0.02) {
    CountHat hat = MakePoissonSampler(rate).hat;
    hat.height = 1.1328 / (hat.b - 3.4) + 1.1239;
    max_ratio = std::max(max_ratio, ComputeMaxPoissonHatRatio(hat, rate));
  }
  EXPECT_GT(max_ratio, 1.005);
}

template <Binomial::HatHeight kHatHeight = Binomial::HatHeight::kExact>
Binomial::Sampler<uint64_t, kHatHeight> MakeBinomialSampler(uint64_t trials, double p) {
  const Settings settings = {GetFormat(DType::kInt64)};
  Arguments args(settings);
  args.bits[Binomial::kN] = trials;
  args.bits[Binomial::kP] = ToBits(F64(p));
  return Binomial::Sampler<uint64_t, kHatHeight>(args);
}

Real ComputeMaxBinomialHatRatio(uint64_t trials, double p) {
  // The sampler leaves out a constant factor, which makes the mass a product of two Poisson ones.
  const Real n = trials;
  return ComputeMaxHatRatio(MakeBinomialSampler(trials, p).hat, [&](Real k) {
    return k < 0 || k > n ? 0 : std::exp(LogPoisson(k, n * p) + LogPoisson(n - k, n - n * p));
  });
}

TEST(Hat, CoversTheBinomialMass) {
  for (uint64_t n = 21; n < uint64_t{1} << 36; n += n < 2000 ? 1 + n / 16 : n * 3) {
    const auto trials = static_cast<double>(n);
    for (double mean = kMinRejectionMean + 1e-9; mean <= trials / 2; mean *= mean < 60 ? 1.005 : 1.2) {
      ASSERT_LE(ComputeMaxBinomialHatRatio(n, mean / trials), 1) << "n " << n << ", mean " << mean;
      ASSERT_TRUE(All(MakeBinomialSampler<Binomial::HatHeight::kBounded>(n, mean / trials).hat.height >=
                      MakeBinomialSampler(n, mean / trials).hat.height))
          << "n " << n << ", mean " << mean;
    }
  }
}

// For margins m and n of a total. The sampler scales each cell's Poisson mass by sqrt(2 pi mean).
Real ComputeMaxHypergeometricHatRatio(uint64_t m, uint64_t n, uint64_t total) {
  const auto get_cells = [&](Real k) { return std::array{k, m - k, n - k, total - m - n + k}; };
  const auto means = get_cells(static_cast<Real>(m) * n / total);
  return ComputeMaxHatRatio(HypergeometricSampler(m, total - m, n).hat, [&](Real k) -> Real {
    if (k < 0 || k > m) return 0;
    Real log_mass = 0;
    for (const auto [count, mean] : std::views::zip(get_cells(k), means))
      log_mass += LogPoisson(count, mean) + std::log(2 * std::numbers::pi * mean) / 2;
    return std::exp(log_mass);
  });
}

TEST(Hat, CoversTheHypergeometricMass) {
  const auto get_next = [](uint64_t margin) {
    return margin < 30 ? margin + 2 : margin < 300 ? margin * 2 : margin * 30;
  };
  for (uint64_t m = 20; m < 1 << 28; m = get_next(m)) {
    for (uint64_t n = m; n < 1 << 28; n = get_next(n)) {
      const auto product = static_cast<double>(m * n);
      for (double mean = kMinRejectionMean; 2 * mean <= static_cast<double>(m); mean *= mean < 14    ? 1.007
                                                                                        : mean < 100 ? 1.2
                                                                                                     : 5) {
        const auto total = static_cast<uint64_t>(product / mean);
        if (total > uint64_t{1} << 40 || HypergeometricSampler(m, total - m, n).all_small) continue;
        ASSERT_LE(ComputeMaxHypergeometricHatRatio(m, n, total), 1) << m << ", " << n << " of " << total;
      }
    }
  }
}

// The mean decides the odds ratio of the four cells, so its fraction must be right where a double cannot hold it.
TEST(Hat, IsCenteredAtTheExactHypergeometricMean) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 10000; ++trial) {
    const uint64_t bad = (uint64_t{1} << 62) - (random() >> 3);
    const uint64_t good = (bad >> trial % 20) - random() % 4096;
    const uint64_t sample = (bad >> (1 + trial % 13)) - random() % 4096;
    const HypergeometricSampler sampler(good, bad, sample);
    const __int128 remainder = __int128{good} * sample - __int128{GetFirstLane(sampler.hat.base)} * (good + bad);
    ASSERT_NEAR(GetFirstLane(sampler.fraction), static_cast<double>(remainder) / static_cast<double>(good + bad),
                1e-12);
  }
}

TEST(Hat, CoversTheVonMisesDensity) {
  for (double kappa = VonMises::kMinKappa; kappa < 1e20; kappa *= kappa > 0.01 && kappa < 10 ? 1.01 : 3) {
    const Real g = std::sqrt(Real{kappa} * GetFirstLane(VonMises::GetHatFactor(kappa)));
    for (Real x = std::numbers::pi; x * g > 1e-3 || x > 1e-3; x *= 0.9) {
      const Real log_cosh = g * x > 100 ? g * x : std::log1p(2 * std::pow(std::sinh(g * x / 2), 2));
      ASSERT_LE(log_cosh, kappa * std::pow(std::sin(x / 2), 2)) << "kappa " << kappa << ", x " << x;
    }
  }
}

// The exact test accepts the part of the hat over k whose area is k^-a, and that includes all that the squeeze accepts.
TEST(Zipf, AcceptsTheMassOfEachCount) {
  for (const double a : {1 + 0x1p-52, 1.01, 1.5, 2.0, 3.0, 7.0, 30.0}) {
    const Settings settings = {GetFormat(DType::kInt64)};
    Arguments args(settings);
    args.bits[Zipf::kA] = ToBits(F64(a));
    const Zipf::Sampler<uint64_t> sampler(args);
    for (double k = 2; k < 1e4; k = std::ceil(k * 1.3)) {
      const Real b = a - 1;
      const auto threshold =
          static_cast<double>(k * std::exp(-std::log1p(std::expm1(-b * std::log1p(0.5L / k)) + b / k) / b));
      EXPECT_TRUE(All(Zipf::Accepts(threshold + k * 1e-14, k, sampler.b))) << "a " << a << ", k " << k;
      EXPECT_FALSE(All(Zipf::Accepts(threshold - k * 1e-14, k, sampler.b))) << "a " << a << ", k " << k;
      EXPECT_LT(threshold - (k - 0.5), GetFirstLane(sampler.squeeze) / ((k - 0.5) * (k - 0.5)));
    }
  }
}

// Bisects for the word at which the exact test turns from accepting a proposal to rejecting it. The
// approximate test must agree or be uncertain, on both sides of that word. Returns how often it was certain.
template <class Sampler>
int CountCertainResults(const Sampler& sampler, std::mt19937_64& random) {
  // Shifts reach the hat's far tails, on either side.
  const uint64_t bits = (random() >> (random() % 4 == 0 ? random() % 12 : 0)) ^ (random() % 2 == 0 ? 0 : ~uint64_t{0});
  const CountHat::Proposal proposal = sampler.hat.Propose(bits);
  const auto accepts = [&](uint32_t word, uint32_t refinement) {
    return All(sampler.Accepts(proposal, Midpoint(JoinWords(word, refinement))));
  };
  uint32_t threshold = 0;
  for (uint32_t bit = 1U << 31; bit != 0; bit >>= 1) threshold |= accepts(threshold | bit, 0) ? bit : 0;
  int certain_count = 0;
  for (int shift = 0; shift < 32; ++shift) {
    for (const uint32_t word : {threshold + (1U << shift), threshold - (1U << shift) + 1}) {
      const CountHat::TestResult approximate =
          sampler.hat.TestApproximately(proposal, word, sampler.ApproximateExponent(proposal.offset));
      if (!All(approximate.is_certain)) continue;
      ++certain_count;
      EXPECT_EQ(All(approximate.is_under), accepts(word, All(approximate.is_under) ? ~0U : 0))
          << "bits " << bits << ", word " << word;
    }
  }
  return certain_count;
}

TEST(ApproximateTest, AgreesWithExactTestWhenCertain) {
  std::mt19937_64 random(1);
  int certain_count = 0;
  int trials = 0;
  for (double mean = kMinRejectionMean + 1e-9; mean < 0x1p61 && !HasFailure(); mean *= mean < 1e4 ? 1.001 : 1.01) {
    SCOPED_TRACE(mean);
    for (int i = 0; i < 4; ++i, trials += 2) {
      certain_count += CountCertainResults(MakePoissonSampler(mean), random);
      const auto n = static_cast<uint64_t>(std::min(std::ldexp(mean, 1 + i * i * i) + 1, 0x1p62));
      certain_count += CountCertainResults(MakeBinomialSampler(n, mean / static_cast<double>(n)), random);
    }
  }
  EXPECT_GT(certain_count, 15 * trials);
}

TEST(ApproximateTest, AgreesWithExactHypergeometricTestWhenCertain) {
  std::mt19937_64 random(1);
  int certain_count = 0;
  int trials = 0;
  for (double mean = kMinRejectionMean; mean < 0x1p60 && !HasFailure(); mean *= mean < 1e4 ? 1.002 : 1.03) {
    SCOPED_TRACE(mean);
    for (int i = 0; i < 4; ++i) {
      // Each margin is from a half to 2^-28 of the total.
      const double good = std::ceil(std::ldexp(mean, 1 + i * i * i));
      const double ratio = std::ldexp(1, 1 + static_cast<int>(random() % 2 * (random() % 28)));
      if (good * ratio > 0x1p62) continue;
      const HypergeometricSampler sampler(static_cast<uint64_t>(good), static_cast<uint64_t>(good * (ratio - 1)),
                                          static_cast<uint64_t>(std::floor(mean * ratio)));
      if (sampler.all_small) continue;
      certain_count += CountCertainResults(sampler, random);
      ++trials;
    }
  }
  EXPECT_GT(trials, 10000);
  EXPECT_GT(certain_count, 15 * trials);
}

TEST(Inversion, NeverCountsMoreSuccessesThanTrials) {
  struct AllOnes {
    static U32 Word(int /*k*/) { return ~0U; }
    static Block Refinement(uint32_t /*r*/) { return {{~0U, ~0U, ~0U, ~0U}}; }
  };
  for (uint64_t n = 1; n < 20; ++n) {
    for (int step = 1; step < 2000; ++step) {
      ASSERT_LE(GetFirstLane(MakeBinomialSampler(n, step / 2000.0).TryDraw(AllOnes()).value), n) << step / 2000.0;
    }
  }
}

}  // namespace
}  // namespace variate::scalar
