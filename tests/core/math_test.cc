// The maximum error of each math function, in units in the last place, against MPFR.

#include <gtest/gtest.h>
#include <mpfr.h>

#include <bit>
#include <cmath>
#include <numbers>
#include <random>

#include "core/math/poisson_mass.h"
#include "core/simd/dispatch.h"
#include "tests/core/math_functions.h"

namespace variate {
namespace {

class BigFloat {
 public:
  explicit BigFloat(double x) { mpfr_init2(value, 200), mpfr_set_d(value, x, MPFR_RNDN); }
  ~BigFloat() { mpfr_clear(value); }
  BigFloat(const BigFloat&) = delete;
  BigFloat& operator=(const BigFloat&) = delete;

  mpfr_t value;
};

struct Domain {
  double low, high;
};

struct Case {
  const char* name;
  MathFunction function;
  double ulps;
  Domain floats, doubles;
};

using enum MathFunction;
constexpr Case kCases[] = {
    {"Log", kLog, 2, {0x1p-126, 3.4e38}, {0x1p-1022, 1.7e308}},
    {"Log1p", kLog1p, 3, {-1 + 0x1p-24, 3e38}, {-1 + 0x1p-53, 1e308}},
    {"Exp", kExp, 1.5, {-3e38, 88.72}, {-1e308, 709.78}},
    {"Expm1", kExpm1, 5, {-3e38, 88.72}, {-1e308, 709.78}},
    {"SinQuarterTurns", kSinQuarterTurns, 3, {-1, 1}, {-1, 1}},
    {"NormalOfTail", kNormalOfTail, 5, {0x1p-64, 0.5}, {0x1p-64, 0.5}},
    {"NormalOfCenter", kNormalOfCenter, 5, {0x1p-64, 0.5}, {0x1p-64, 0.5}},
};

// The inverse normal has no reference, so its error is the residual of erf or erfc over the slope.
double NormalSlope(double z) { return std::sqrt(2 / std::numbers::pi) * std::exp(-z * z / 2); }

double ComputeMpfrError(MathFunction function, double x, double result) {
  BigFloat exact(x);
  const auto apply = [&](int (*f)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t)) { f(exact.value, exact.value, MPFR_RNDN); };
  if (function == kNormalOfTail || function == kNormalOfCenter) {
    mpfr_set_d(exact.value, 0.5, MPFR_RNDN);
    apply(mpfr_sqrt);
    mpfr_mul_d(exact.value, exact.value, result, MPFR_RNDN);
    apply(function == kNormalOfTail ? mpfr_erfc : mpfr_erf);
    mpfr_sub_d(exact.value, exact.value, x, MPFR_RNDN);
    return mpfr_get_d(exact.value, MPFR_RNDN) / NormalSlope(result);
  }
  if (function == kSinQuarterTurns) mpfr_div_ui(exact.value, exact.value, 2, MPFR_RNDN);
  apply(function == kLog     ? mpfr_log
        : function == kLog1p ? mpfr_log1p
        : function == kExp   ? mpfr_exp
        : function == kExpm1 ? mpfr_expm1
                             : mpfr_sinpi);
  mpfr_sub_d(exact.value, exact.value, result, MPFR_RNDN);
  return mpfr_get_d(exact.value, MPFR_RNDN);
}

// Accurate to 2^-28 ulp of a float, and fast enough for every float.
double ComputeLibmError(MathFunction function, double x, double result) {
  switch (function) {
    case kLog:
      return std::log(x) - result;
    case kLog1p:
      return std::log1p(x) - result;
    case kExp:
      return std::exp(x) - result;
    case kExpm1:
      return std::expm1(x) - result;
    case kSinQuarterTurns:
      return std::sin(x * (std::numbers::pi / 2)) - result;
    default:
      const double scaled = result / std::numbers::sqrt2;
      return ((function == kNormalOfTail ? std::erfc(scaled) : std::erf(scaled)) - x) / NormalSlope(result);
  }
}

template <class T>
double ToUlps(double error, T result) {
  const T size = std::abs(result);
  return std::abs(error) / (std::nextafter(size, std::numeric_limits<T>::infinity()) - size);
}

// Half spread over the bit patterns, and half over the magnitudes where the polynomials' errors are largest.
template <class T>
std::vector<T> SampleInputs(Domain domain) {
  std::mt19937_64 random(1);
  std::vector<T> inputs = {static_cast<T>(domain.low), static_cast<T>(domain.high)};
  while (inputs.size() < 16000) {
    const uint64_t bits = random();
    T x = std::ldexp(static_cast<T>(static_cast<int64_t>(bits)), -54 - static_cast<int>(random() % 16));
    if (inputs.size() % 2 == 0) std::memcpy(&x, &bits, sizeof x);
    if (x >= domain.low && x <= domain.high) inputs.push_back(x);
  }
  return inputs;
}

template <class T>
void CheckSample(const Case& test, Domain domain, void (*MathFunctions::*evaluate)(MathFunction, std::span<T>)) {
  const std::vector<T> inputs = SampleInputs<T>(domain);
  std::vector<T> results = inputs;
  (scalar::GetMathFunctions().*evaluate)(test.function, results);
  double max_ulps = 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const double ulps = ToUlps(ComputeMpfrError(test.function, inputs[i], results[i]), results[i]);
    ASSERT_LE(ulps, test.ulps) << "at " << inputs[i];
    max_ulps = std::max(max_ulps, ulps);
  }
  std::printf("%s, %zu bits, sampled: %.2f ulp\n", test.name, 8 * sizeof(T), max_ulps);
  for (const InstructionSet target : GetSupportedInstructionSets()) {
    std::vector<T> target_results = inputs;
    (GetMathFunctionsFor(target)().*evaluate)(test.function, target_results);
    EXPECT_EQ(std::memcmp(target_results.data(), results.data(), results.size() * sizeof(T)), 0) << GetName(target);
  }
}

class MathError : public testing::TestWithParam<Case> {};

TEST_P(MathError, OnSampledFloats) { CheckSample(GetParam(), GetParam().floats, &MathFunctions::floats); }
TEST_P(MathError, OnSampledDoubles) { CheckSample(GetParam(), GetParam().doubles, &MathFunctions::doubles); }

// `make math-check` runs this. libm finds the worst input, and MPFR measures it.
TEST_P(MathError, DISABLED_OnEveryFloat) {
  const Case& test = GetParam();
  constexpr uint32_t kBatch = 1 << 12;
  double max_ulps = 0;
  double confirmed = 0;
  for (uint64_t first = 0; first < uint64_t{1} << 32; first += kBatch) {
    std::array<float, kBatch> results;
    for (uint32_t i = 0; i < kBatch; ++i) results[i] = std::bit_cast<float>(static_cast<uint32_t>(first + i));
    const auto [min_input, max_input] = std::minmax(results.front(), results.back());
    if (!(max_input >= test.floats.low && min_input <= test.floats.high)) continue;
    GetMathFunctionsFor(GetSupportedInstructionSets().front())().floats(test.function, results);
    for (uint32_t i = 0; i < kBatch; ++i) {
      const auto x = std::bit_cast<float>(static_cast<uint32_t>(first + i));
      if (!(x >= test.floats.low && x <= test.floats.high)) continue;
      const double error = std::abs(ComputeLibmError(test.function, x, results[i]));
      if (error <= max_ulps * 0x1p-24 * std::abs(results[i])) continue;
      const double ulps = ToUlps(error, results[i]);
      ASSERT_LE(ulps, test.ulps) << "at " << x;
      if (ulps <= max_ulps) continue;
      max_ulps = ulps;
      confirmed = ToUlps(ComputeMpfrError(test.function, x, results[i]), results[i]);
    }
  }
  EXPECT_NEAR(confirmed, max_ulps, 1e-3);
  std::printf("%s, every float: %.2f ulp\n", test.name, confirmed);
}

INSTANTIATE_TEST_SUITE_P(All, MathError, testing::ValuesIn(kCases), [](const auto& named) { return named.param.name; });

TEST(PoissonMass, MatchesLogGammaAtEveryMagnitude) {
  for (const double mean : {10.0, 14.25, 100.5, 1e4, 1e9, 1e15}) {
    for (double sigmas = -8; sigmas <= 8; sigmas += 0.125) {
      const double k = std::max(0.0, std::floor(mean + sigmas * std::sqrt(mean)));
      const scalar::PoissonMass mass(k, mean, k - mean);
      // k log(mean) - mean - log(k!)
      BigFloat exact(mean);
      BigFloat log_factorial(k + 1);
      mpfr_lngamma(log_factorial.value, log_factorial.value, MPFR_RNDN);
      mpfr_log(exact.value, exact.value, MPFR_RNDN);
      mpfr_mul_d(exact.value, exact.value, k, MPFR_RNDN);
      mpfr_sub_d(exact.value, exact.value, mean, MPFR_RNDN);
      mpfr_sub(exact.value, exact.value, log_factorial.value, MPFR_RNDN);
      EXPECT_NEAR(-GetFirstLane(mass.exponent) - std::log(GetFirstLane(mass.radicand)) / 2,
                  mpfr_get_d(exact.value, MPFR_RNDN), 1e-13)
          << "k " << k << ", mean " << mean;
    }
  }
}

}  // namespace
}  // namespace variate
