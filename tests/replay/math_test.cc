// The maximum error of the math that only the replayed streams use. This is the scalar build, whose
// bytes replay_test.cc compares with every other target's.

#include <gtest/gtest.h>
#include <mpfr.h>

#include <cmath>
#include <numbers>
#include <random>

#include "core/algorithms/replay/arithmetic.h"
#include "core/algorithms/replay/divisor.h"
#include "core/base/element.h"
#include "core/math/erf.h"
#include "core/math/pow.h"
#include "core/math/sincos.h"

namespace variate::scalar {
namespace {

constexpr int kSamples = 30000;

// The distance in ulps from `result` to exact(x).
template <class T, class Exact>
double MeasureUlps(T result, double x, Exact exact) {
  MPFR_DECL_INIT(value, 128);
  mpfr_set_d(value, x, MPFR_RNDN);
  exact(value, value, MPFR_RNDN);
  mpfr_sub_d(value, value, result, MPFR_RNDN);
  const T size = std::abs(result);
  mpfr_div_d(value, value, std::nextafter(size, std::numeric_limits<T>::infinity()) - size, MPFR_RNDN);
  return std::abs(mpfr_get_d(value, MPFR_RNDN));
}

class ReplayMath : public testing::Test {
 protected:
  double DrawUniform(double low, double high) { return std::uniform_real_distribution(low, high)(random_); }

  template <class T>
  void CheckSinCos(double ulps) {
    for (int i = 0; i < kSamples; ++i) {
      const double quarter_turns = std::floor(std::exp2(DrawUniform(0, 19))) * (std::numbers::pi / 2);
      const double choices[] = {DrawUniform(0, 6.3), DrawUniform(-0x1p20, 0x1p20), std::exp2(DrawUniform(-60, 0)),
                                quarter_turns};
      const auto x = static_cast<T>(choices[i % 4]);
      const auto [sine, cosine] = SinCos(Vec<T>(x));
      ASSERT_LE(MeasureUlps(GetFirstLane(sine), x, mpfr_sin), ulps) << x;
      ASSERT_LE(MeasureUlps(GetFirstLane(cosine), x, mpfr_cos), ulps) << x;
    }
  }

  template <class U>
  void CheckDivisor() {
    const auto draw_integer = [&] { return static_cast<U>(random_()) >> random_() % (8 * sizeof(U)); };
    for (int i = 0; i < kSamples; ++i) {
      const U divisor = std::max<U>(i % 8 == 0 ? ~draw_integer() : draw_integer(), 1);
      const U multiple = draw_integer() / divisor * divisor;
      for (const U x : {draw_integer(), static_cast<U>(~draw_integer()), multiple, static_cast<U>(multiple - 1)}) {
        const auto [quotient, remainder] = Divisor<U>(divisor).Divide(x);
        ASSERT_EQ(GetFirstLane(quotient), x / divisor);
        ASSERT_EQ(GetFirstLane(remainder), x % divisor);
      }
    }
  }

  std::mt19937_64 random_{1};
};

TEST_F(ReplayMath, SinCos) {
  CheckSinCos<double>(1.5);
  CheckSinCos<float>(0.501);
}

TEST_F(ReplayMath, Erf) {
  for (int i = 0; i < kSamples; ++i) {
    const double x = i % 8 == 0   ? std::exp2(DrawUniform(-1000, 5))
                     : i % 2 == 0 ? DrawUniform(0.5, 1.5)
                                  : DrawUniform(-6.5, 6.5);
    ASSERT_LE(MeasureUlps(GetFirstLane(Erf(x)), x, mpfr_erf), std::abs(x) > 2 ? 0.55 : 2) << x;
  }
  EXPECT_EQ(GetFirstLane(Erf(0)), 0);
  EXPECT_EQ(GetFirstLane(Erf(-kInfinity)), -1);
}

TEST_F(ReplayMath, Pow) {
  MPFR_DECL_INIT(exponent, 53);
  const auto power = [&](mpfr_ptr to, mpfr_srcptr x, mpfr_rnd_t mode) { mpfr_pow(to, x, exponent, mode); };
  for (int i = 0; i < kSamples; ++i) {
    const double choices[] = {DrawUniform(1e-9, 1), std::exp2(DrawUniform(-1000, 0)),
                              1 - std::exp2(DrawUniform(-52, -1))};
    const double x = choices[i % 3];
    const double depth = i % 2 == 0 ? DrawUniform(0, 750) : DrawUniform(0, 5);
    const double y = depth / -std::log(x);
    mpfr_set_d(exponent, y, MPFR_RNDN);
    ASSERT_LE(MeasureUlps(GetFirstLane(Pow(x, y)), x, power), 2 + depth / 16) << x << " ^ " << y;
  }
  EXPECT_EQ(GetFirstLane(Pow(0.3, 0x1p1000)), 0);
  EXPECT_EQ(GetFirstLane(Pow(1, 0x1p1000)), 1);
}

TEST_F(ReplayMath, Division) {
  CheckDivisor<uint32_t>();
  CheckDivisor<uint64_t>();
}

TEST_F(ReplayMath, Float16RoundsToNearestAndTiesToEven) {
  const Settings settings = {GetFormat(DType::kFloat16)};
  const Arithmetic<float> math{Arguments(settings)};
  for (uint16_t bits = 0; bits < 0x7C00; ++bits) {
    const auto low = static_cast<float>(static_cast<double>(Float16{bits}));
    const auto high = static_cast<float>(static_cast<double>(Float16{static_cast<uint16_t>(bits + 1)}));
    const float tie = std::isinf(high) ? 65520 : (low + high) / 2;
    ASSERT_EQ(GetFirstLane(math.Round(std::nextafter(tie, low))), low);
    ASSERT_EQ(GetFirstLane(math.Round(-tie)), bits % 2 == 0 ? -low : -high);
    ASSERT_EQ(GetFirstLane(math.Round(std::nextafter(tie, high))), high);
  }
}

}  // namespace
}  // namespace variate::scalar
