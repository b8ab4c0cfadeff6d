// The contract's first two guarantees: the output depends only on the request, and any window equals
// that slice of the full tensor.

#include <gtest/gtest.h>

#include <array>
#include <cfenv>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "core/base/error.h"
#include "core/base/settings.h"
#include "core/simd/dispatch.h"
#include "tests/core/partial_draws.h"
#include "tests/core/random_requests.h"
#include "variate/engine.h"

namespace variate {
namespace {

constexpr int kCasesPerDistribution = 60;

class Invariance : public testing::TestWithParam<std::string_view> {
 protected:
  void TearDown() override { SetActiveInstructionSet(GetSupportedInstructionSets().front()); }

  template <class Check>
  void ForRandomRequests(Check check) {
    for (int seed = 0; seed < kCasesPerDistribution && !HasFailure(); ++seed) {
      RandomRequests random(seed);
      const Spec spec = random.Accepted(GetParam());
      SCOPED_TRACE(testing::Message() << "case " << seed << ", shape " << ToString(spec.shape) << ", "
                                      << NameOf(*spec.dtype));
      check(spec, random);
    }
  }
};

TEST_P(Invariance, EveryTargetGivesTheScalarBytes) {
  ForRandomRequests([](const Spec& spec, RandomRequests&) {
    SetActiveInstructionSet(GetSupportedInstructionSets().back());
    const auto expected = Draw(spec);
    for (const InstructionSet target : GetSupportedInstructionSets().first(GetSupportedInstructionSets().size() - 1)) {
      SetActiveInstructionSet(target);
      EXPECT_TRUE(Draw(spec) == expected) << GetName(target);
    }
  });
}

TEST_P(Invariance, OutputIsIndependentOfChunkOrderAndAlignment) {
  ForRandomRequests(
      [](const Spec& spec, RandomRequests& random) { EXPECT_TRUE(DrawInChunks(spec, random) == Draw(spec)); });
}

TEST_P(Invariance, OutputIsIndependentOfThreadCount) {
  const Spec spec = MakeExampleSpec(**FindDistribution(GetParam()), 3, 200001);
  const Plan plan = *Plan::Create(spec);
  const auto expected = Draw(spec);
  for (const int threads : {1, 2, 5}) {
    std::vector<uint8_t> bytes(plan.bytes());
    ASSERT_TRUE(Engine(threads).Fill(plan, bytes.data()).ok());
    EXPECT_TRUE(bytes == expected) << threads;
  }
}

TEST_P(Invariance, WindowEqualsSliceOfFullTensor) {
  ForRandomRequests([](Spec spec, RandomRequests& random) {
    const auto full_tensor = Draw(spec);
    spec.window = random.Window(spec.shape);
    const auto expected = ExtractWindow(full_tensor, spec.shape, spec.window, SizeOf(*spec.dtype));
    EXPECT_TRUE(Draw(spec) == expected);

    // Again, with each array sliced to the window.
    const DistributionInfo& info = **FindDistribution(spec.distribution);
    for (Parameter& parameter : spec.parameters) {
      Array* array = std::get_if<Array>(&parameter.value);
      if (array == nullptr) continue;
      const int own_axes =
          std::ssize(array->shape) - std::ranges::find(info.parameters, parameter.name, &ParameterInfo::name)->row_axes;
      const int skipped = std::ssize(spec.shape) - (info.by_rows ? 1 : 0) - own_axes;
      std::vector<Slice> part;
      Shape shape = array->shape;
      for (int axis = 0; axis < own_axes; ++axis) {
        const bool is_sliced = shape[axis] != 1 && skipped + axis < std::ssize(spec.window);
        part.push_back(is_sliced ? spec.window[skipped + axis] : Slice{0, shape[axis]});
        shape[axis] = *part.back().size;
      }
      const auto* bytes = reinterpret_cast<const uint8_t*>(array->bytes.data());
      *array = Array::Of(array->dtype,
                         ExtractWindow({bytes, bytes + array->bytes.size()}, array->shape, part, SizeOf(array->dtype)),
                         shape);
    }
    EXPECT_TRUE(Draw(spec) == expected);
  });
}

TEST_P(Invariance, ElementDependsOnlyOnItsOwnParameters) {
  if ((*FindDistribution(GetParam()))->by_rows) GTEST_SKIP() << "rows are covered by their ids";
  ForRandomRequests([](const Spec& spec, RandomRequests& random) {
    const auto full_tensor = Draw(spec);
    for (int trial = 0; trial < 10; ++trial) {
      Spec single_element = spec;
      for (const int64_t size : spec.shape) single_element.window.push_back({random.Below(size), 1});
      for (Parameter& parameter : single_element.parameters) {
        const Array* array = std::get_if<Array>(&parameter.value);
        if (array == nullptr) continue;
        int64_t address = 0;
        for (size_t axis = 0; axis < array->shape.size(); ++axis) {
          const int64_t size = array->shape[axis];
          address = address * size + single_element.window[spec.shape.size() - array->shape.size() + axis].start % size;
        }
        parameter.value = ElementAsDouble(array->dtype, array->bytes.data(), address);
      }
      EXPECT_EQ(Draw(single_element),
                ExtractWindow(full_tensor, spec.shape, single_element.window, SizeOf(*spec.dtype)));
    }
  });
}

TEST_P(Invariance, ShortTensorIsPrefixOfLongTensor) {
  const DistributionInfo& info = **FindDistribution(GetParam());
  const auto longer = Draw(MakeExampleSpec(info, 1, 100000));
  const auto shorter = Draw(MakeExampleSpec(info, 1, 7));
  EXPECT_TRUE(std::equal(shorter.begin(), shorter.end(), longer.begin()));
}

TEST_P(Invariance, EveryValueIsFinite) {
  ForRandomRequests([](const Spec& spec, RandomRequests&) {
    const auto bytes = Draw(spec);
    for (int64_t i = 0; i < std::ssize(bytes) / SizeOf(*spec.dtype); ++i) {
      ASSERT_TRUE(std::isfinite(ElementAsDouble(*spec.dtype, bytes.data(), i))) << "at " << i;
    }
  });
}

// Returns whether the request has a wider dtype to compare with.
bool ExpectNarrowDTypeRoundsTheWideDraws(Spec spec) {
  const DType dtype = *spec.dtype;
  const DType wide_dtype = IsFloat(dtype) ? DType::kFloat32 : DType::kInt64;
  if (SizeOf(dtype) >= SizeOf(wide_dtype)) return false;
  const auto narrow = Draw(spec);
  spec.dtype = wide_dtype;
  const auto wide = Draw(spec);
  const Format format = GetFormat(dtype);
  for (int64_t i = 0; i < std::ssize(narrow) / SizeOf(dtype) && !testing::Test::HasFailure(); ++i) {
    const double value = ElementAsDouble(dtype, narrow.data(), i);
    const double expected = ElementAsDouble(wide_dtype, wide.data(), i);
    const double half_ulp = std::ldexp(format.epsilon, expected == 0 ? -2000 : std::ilogb(expected) - 1);
    // uniform rounds down, so that it never gives `high`.
    const double center = spec.distribution == "uniform" ? expected - half_ulp : expected;
    EXPECT_LE(std::abs(value - center), std::max(half_ulp, format.denorm_min)) << "at " << i;
  }
  return true;
}

TEST_P(Invariance, NarrowDTypesRoundTheSameDraws) {
  int compared_count = 0;
  for (const DType dtype : AllDTypes()) {
    Spec spec = MakeExampleSpec(**FindDistribution(GetParam()), 4, 1000);
    spec.dtype = dtype;
    if (Plan::Create(spec).ok()) compared_count += ExpectNarrowDTypeRoundsTheWideDraws(spec) ? 1 : 0;
  }
  // These round their bounds to the dtype, so only the example's exact bounds give the same draws.
  if (GetParam() != "uniform" && GetParam() != "truncated_normal" && GetParam() != "triangular") {
    ForRandomRequests([&](const Spec& spec, RandomRequests&) {
      compared_count += ExpectNarrowDTypeRoundsTheWideDraws(spec) ? 1 : 0;
    });
  }
  EXPECT_GT(compared_count, 0);
}

TEST_P(Invariance, OutputIsIndependentOfFloatMode) {
  ForRandomRequests([](const Spec& spec, RandomRequests&) {
    const auto expected = Draw(spec);
    std::fenv_t saved;
    std::fegetenv(&saved);
    std::fesetround(FE_UPWARD);
#ifdef __x86_64__
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);  // Flushes subnormals to zero.
#endif
    const auto drawn = Draw(spec);
    const int mode_afterwards = std::fegetround();
    std::fesetenv(&saved);
    EXPECT_TRUE(drawn == expected);
    EXPECT_EQ(mode_afterwards, FE_UPWARD);
  });
}

std::vector<std::string_view> ListDistributionNames() {
  std::vector<std::string_view> names;
  for (const DistributionInfo& info : Distributions()) names.push_back(info.name);
  return names;
}

INSTANTIATE_TEST_SUITE_P(All, Invariance, testing::ValuesIn(ListDistributionNames()),
                         [](const auto& named) { return std::string(named.param); });

TEST(LargeOffsets, LastCornerOfHugeMatrixMatchesFlatTensor) {
  constexpr int64_t kRows = int64_t{1} << 30;
  constexpr int64_t kColumns = int64_t{1} << 29;
  for (const DistributionInfo& info : Distributions()) {
    if (info.by_rows) continue;
    Spec corner = MakeExampleSpec(info, kRows, kColumns);
    corner.window = {{kRows - 3}, {kColumns - 100}};
    std::vector<uint8_t> expected;
    for (int64_t row = kRows - 3; row < kRows; ++row) {
      Spec flat = corner;
      flat.shape = {kRows * kColumns};
      flat.window = {{(row + 1) * kColumns - 100, 100}};
      std::ranges::copy(Draw(flat), std::back_inserter(expected));
    }
    EXPECT_EQ(Draw(corner), expected) << info.name;
  }
}

TEST(LargeOffsets, IndicesAbove32BitsDoNotWrap) {
  for (const char* name : {"uniform", "gamma"}) {
    Spec spec = MakeExampleSpec(**FindDistribution(name), 1, int64_t{1} << 40);
    const auto part = [&](int64_t start, int64_t size) {
      spec.window = {{}, {start, size}};
      return Draw<float>(spec);
    };
    for (const int bits : {31, 32, 34, 36}) {
      const int64_t edge = int64_t{1} << bits;
      std::vector<float> halves = part(edge - 1000, 1000);
      const std::vector<float> after = part(edge, 1000);
      halves.insert(halves.end(), after.begin(), after.end());
      EXPECT_EQ(part(edge - 1000, 2000), halves);
      EXPECT_EQ(std::inner_product(after.begin(), after.end(), part(0, 1000).begin(), 0, std::plus(), std::equal_to()),
                0);
    }
  }
}

// The same request, with each parameter as an array of its full shape.
Spec ExpandParameters(Spec spec) {
  for (Parameter& parameter : spec.parameters) {
    const Array* array = std::get_if<Array>(&parameter.value);
    std::vector<double> values(spec.shape[0] * spec.shape[1]);
    for (int64_t i = 0; i < std::ssize(values); ++i) {
      values[i] = array != nullptr ? ElementAsDouble(array->dtype, array->bytes.data(), i % spec.shape[1])
                                   : std::get<double>(parameter.value);
    }
    parameter.value = Doubles(std::move(values), spec.shape);
  }
  return spec;
}

// Shared parameters use tables and thresholds, and an element's own use other approximate tests. The size reaches
// the draws that either leaves undecided.
TEST(SharedParameters, GiveTheSameIntegersAsExpandedOnes) {
  const Shape shape = {1, 100000};
  std::vector<Spec> specs;
  for (const double mean : {1e-3, 0.7, 4.0, 9.99, 10.0, 14.0, 100.5, 17000.0}) {
    specs.push_back({"poisson", {{"rate", mean}}, shape});
    specs.push_back({"binomial", {{"n", std::ceil(2 * mean)}, {"p", 0.5}}, shape});
    specs.push_back({"binomial", {{"n", 1e9}, {"p", 1 - mean * 1e-9}}, shape, DType::kInt32});
    const double margin = std::ceil(2 * mean);
    specs.push_back({"hypergeometric", {{"ngood", margin + 1}, {"nbad", margin}, {"nsample", margin}}, shape});
  }
  for (const double high : {6.0, 3e6, 3e9, 0x1p32, 3e12, 6e18}) specs.push_back({"integers", {{"high", high}}, shape});
  for (size_t i = 0; i < specs.size(); ++i) {
    specs[i].seed = Integer(i);
    EXPECT_TRUE(Draw(specs[i]) == Draw(ExpandParameters(specs[i]))) << specs[i].distribution << ", case " << i;
  }
}

TEST(SharedParameters, ColumnsEqualTheirExpansion) {
  for (const int64_t width : {3, 8, 52, 128}) {
    std::vector<double> values(width);
    for (int64_t i = 0; i < width; ++i) values[i] = 0.25 + static_cast<double>(i * i % 23);
    for (const auto& [name, parameter] : {std::pair("normal", "loc"), {"gamma", "alpha"}, {"poisson", "rate"}}) {
      const Spec spec = {name, {{parameter, Doubles(values)}}, {5001 / width, width}, {}, Integer(1)};
      EXPECT_TRUE(Draw(spec) == Draw(ExpandParameters(spec))) << name << ", width " << width;
    }
  }
}

// A window of fewer than 64 draws searches the cumulative weights without a guide.
TEST(SharedParameters, GuideGivesTheCategoriesOfSearch) {
  constexpr int64_t kWindowSize = 50;
  for (const int category_count : {2, 33, 700}) {
    std::vector<double> weights(category_count);
    for (int i = 0; i < category_count; ++i) weights[i] = i % 7 == 6 ? 0 : 1.0 / (1 + i % 100);
    Spec spec = {"multinomial", {{"weights", Doubles(weights)}, {"replacement", 1.0}}, {50000}, {}, Integer(1)};
    const auto guided = Draw(spec);
    std::vector<uint8_t> expected;
    for (int64_t start = 0; start < spec.shape[0]; start += kWindowSize) {
      spec.window = {{start, kWindowSize}};
      std::ranges::copy(Draw(spec), std::back_inserter(expected));
    }
    EXPECT_TRUE(guided == expected) << category_count;
  }
}

TEST(RowIds, RowIsIndependentOfBatchIndex) {
  for (const DistributionInfo& info : Distributions()) {
    if (!info.by_rows) continue;
    Spec spec = MakeExampleSpec(info, 50, 6);
    const auto numbered = Draw(spec);
    const std::ptrdiff_t row_bytes = std::ssize(numbered) / spec.shape[0];
    const std::vector<int32_t> ids = {41, 0, 41, 7};
    spec.shape[0] = std::ssize(ids);
    spec.parameters.push_back({"row_ids", Array::Of(DType::kInt32, ids)});
    std::vector<uint8_t> expected;
    for (const int32_t id : ids)
      std::copy_n(numbered.begin() + id * row_bytes, row_bytes, std::back_inserter(expected));
    EXPECT_EQ(Draw(spec), expected) << info.name;
  }
}

}  // namespace
}  // namespace variate
