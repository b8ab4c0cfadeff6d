// Samplers on the scalar lanes, with words that the test records or injects.

#include <gtest/gtest.h>

#include <map>
#include <numbers>
#include <set>

#include "core/api/plan_state.h"
#include "core/distributions/all.h"
#include "core/math/narrowing.h"
#include "tests/core/random_requests.h"

namespace variate::scalar {
namespace {

// Calls check(sampler, args, key, element, plan) on elements of random requests of each elementwise distribution.
template <class Check>
void ForRandomElements(int case_count, int64_t element_count, Check check) {
  std::map<std::string_view, int64_t> checked_counts;
  const auto check_distribution = [&]<class Distribution>(Distribution) {
    if constexpr (!Distribution::kInfo.by_rows) {
      for (int seed = 0; seed < case_count && !testing::Test::HasFailure(); ++seed) {
        SCOPED_TRACE(testing::Message() << Distribution::kInfo.name << ", case " << seed);
        Spec spec = RandomRequests(seed).Accepted(Distribution::kInfo.name);
        spec.algorithm = "v1";
        const Plan plan = *Plan::Create(spec);
        const auto& stage = std::get<DrawStage>(plan.state().graph->stages.front());
        for (int64_t element = 0; element < std::min(plan.size(), element_count); ++element) {
          Arguments args(stage.settings);
          for (size_t p = 0; p < stage.parameters.size(); ++p) args.bits[p] = stage.parameters[p].Read(element);
          if (SizeOf(plan.dtype()) == 8) {
            check(typename Distribution::template Sampler<ValueType<Distribution, 64>>(args), args, stage.words.key,
                  element, plan);
          } else {
            check(typename Distribution::template Sampler<ValueType<Distribution, 32>>(args), args, stage.words.key,
                  element, plan);
          }
          ++checked_counts[Distribution::kInfo.name];
        }
      }
    }
  };
  [&]<class... Types>(TypeList<Types...>) { (check_distribution(Types()), ...); }(DistributionList());
  for (const DistributionInfo& info : Distributions()) {
    if (!info.by_rows) {
      EXPECT_GE(checked_counts[info.name], case_count) << info.name;
    }
  }
}

// A row sampler takes its words from elementwise samplers, which the tests below cover, or one word for each
// position. Either way, every position of every row must have distinct words.
TEST(Words, RowSamplersAddressEachPositionOnce) {
  int layout_count = 0;
  for (const DistributionInfo& info : Distributions()) {
    if (!info.by_rows) continue;
    Spec spec = MakeExampleSpec(info, 30, 6);
    if (info.name == "permutation") spec.parameters.clear();
    const Plan plan = *Plan::Create(spec);
    const KernelGraph& graph = *plan.state().graph;
    // Its nodes are positions.
    if (std::holds_alternative<CountTreeStage>(graph.stages.back())) continue;
    const auto* brownian = std::get_if<BrownianStage>(&graph.stages.front());
    const Stage first_stage =
        brownian != nullptr ? brownian->GetNormals({0, brownian->step_count}) : graph.stages.front();
    const auto* draws = std::get_if<DrawStage>(&first_stage);
    const WordLayout& layout = draws != nullptr ? draws->words : std::get<InversionStage>(graph.stages.back()).words;
    std::set<std::pair<uint64_t, int64_t>> addresses;
    for (int64_t i = 0; i < plan.size(); ++i) addresses.emplace(layout.row.Read(i), layout.index.GetAddress(i));
    EXPECT_EQ(std::ssize(addresses), plan.size()) << info.name;
    ++layout_count;
  }
  EXPECT_GE(layout_count, 4);
}

// The value as the output holds it.
template <class T>
uint64_t ToOutputBits(Vec<T> value, DType dtype) {
  if constexpr (sizeof(T) == 8) {
    return GetFirstLane(ToBits(value));
  } else {
    return GetFirstLane(NarrowBits(dtype, ToBits(value))) & (~0U >> (32 - 8 * SizeOf(dtype)));
  }
}

// Checks each word against the layout in word_layout.h and philox_source.h, and records its consumer.
template <int kWords>
struct RecordedWords {
  using Address = std::tuple<uint64_t, uint32_t, uint32_t, int>;  // Block, purpose, attempt, word.

  void Record(U32 word, const Address& name, int slot) const {
    const auto& [number, purpose, attempt, position] = name;
    EXPECT_EQ(GetFirstLane(word), GetFirstLane(GenerateBlock(real.key, {0, number}, purpose, attempt).word[position]));
    const std::tuple consumer(index, real.attempt, slot);
    EXPECT_EQ(consumers->emplace(name, consumer).first->second, consumer);
  }
  U32 Word(int k) const {
    read.insert(k);
    Record(real.Word(k),
           real.attempt == 0 ? Address(index / 64 * 16 + index % 16, k, 0, index / 16 % 4)
                             : Address(index, k / 4, real.attempt, k % 4),
           k);
    return real.Word(k);
  }
  Block Refinement(uint32_t r) const {
    const Block block = real.Refinement(r);
    for (int j = 0; j < 4; ++j)
      Record(block.word[j], {index, 0x80000000 + r, real.attempt, j}, -1 - static_cast<int>(r));
    return block;
  }
  void Retry(uint32_t attempt, int count) {
    real.Retry(attempt, count);
    read.clear();
  }

  AttemptWords<kWords> real;
  uint64_t index;
  std::map<Address, std::tuple<uint64_t, uint32_t, int>>* consumers;
  mutable std::set<int> read = {};
};

// A sampler asks for exactly as many words as its parts need, so if it reads them all, no two parts
// share one. The plain retry loop here must also match the tiles, whose first attempts use TryFastPath.
TEST(Words, EachIsConsumedOnceAndTilesMatchTheRetryLoop) {
  std::map<RecordedWords<1>::Address, std::tuple<uint64_t, uint32_t, int>> consumers;
  std::vector<uint8_t> tiled;
  ForRandomElements(30, 400,
                    [&]<class Sampler>(const Sampler& sampler, const Arguments&, const StreamKey& key, uint64_t element,
                                       const Plan& plan) {
                      if (element == 0) {
                        consumers.clear();
                        tiled = Draw(plan.spec());
                      }
                      RecordedWords<Sampler::kWords> words = {{key, {0, element}}, element, &consumers};
                      for (int k = 0; k < Sampler::kWords; ++k)
                        words.real.word[k] = GenerateFirstWord(key, words.real.element, k);
                      const uint64_t bits = ToOutputBits(DrawWithRetries(sampler, words), plan.dtype());
                      EXPECT_EQ(std::memcmp(&bits, &tiled[element * SizeOf(plan.dtype())], SizeOf(plan.dtype())), 0)
                          << element;
                      EXPECT_EQ(std::ssize(words.read), CountWordsRead(sampler));
                      EXPECT_LT(*words.read.rbegin(), CountWordsRead(sampler));
                    });
}

// The first attempt's words and their refinements are injected; retries and inner draws are random.
template <int kWords>
struct InjectedWords : AttemptWords<kWords> {
  Block Refinement(uint32_t r) const {
    if (this->attempt > 0 || r >= kWords) return AttemptWords<kWords>::Refinement(r);
    return {{refinement, refinement, refinement, refinement}};
  }

  uint32_t refinement;
};

// Whether no other value of the dtype is nearer to `x` than the float with these bits.
bool IsNearestValue(uint64_t bits, double x, DType dtype) {
  const auto get_distance = [&](uint64_t candidate) { return std::abs(ElementAsDouble(dtype, &candidate, 0) - x); };
  return !(get_distance(bits - 1) < get_distance(bits) || get_distance(bits + 1) < get_distance(bits));
}

// Checks a value against its distribution's declared range. A range without a case here fails.
bool IsInValueRange(const DistributionInfo& info, const Arguments& args, uint64_t bits) {
  const DType dtype = args.format().dtype;
  const double value = ElementAsDouble(dtype, &bits, 0);
  const auto find = [&](std::string_view name) {
    return static_cast<int>(std::ranges::find(info.parameters, name, &ParameterInfo::name) - info.parameters.begin());
  };
  const auto get_real = [&](std::string_view name) { return GetFirstLane(args.GetReal(find(name))); };
  const auto get_bits = [&](std::string_view name) { return GetFirstLane(args.bits[find(name)]); };
  const bool is_log = find("log") < std::ssize(info.parameters) && args.GetFlag(find("log"));
  const bool is_on_boundary = std::ranges::any_of(info.parameters, [&](const ParameterInfo& parameter) {
    return (parameter.required || parameter.name == "scale") &&
           (get_real(parameter.name) == 0 || get_real(parameter.name) == kInfinity);
  });
  const bool is_positive = value > 0 || (value == 0 && is_on_boundary);

  if (!std::isfinite(value)) return false;
  switch (info.range) {
    case ValueRange::kFinite:
      return true;
    case ValueRange::kNonNegative:
      return value >= 0;
    case ValueRange::kPositive:
      return is_positive || is_log;
    case ValueRange::kUnitInterval:
      return is_positive && value <= 1;
    case ValueRange::kHalfOpenInterval:
      if (!IsFloat(dtype)) {
        const uint64_t mask = ~uint64_t{0} >> (64 - 8 * SizeOf(dtype));
        return ((bits - get_bits("low")) & mask) <= get_bits("high") - get_bits("low") - 1;
      }
      if (get_real("low") == get_real("high")) return IsNearestValue(bits, get_real("low"), dtype);
      return value >= get_real("low") && value < get_real("high");
    case ValueRange::kClosedInterval: {
      const double half_width = get_real("scale") == 0 ? kInfinity : 2 * get_real("scale");
      const double low = args.IsGiven(find("low")) ? get_real("low") : get_real("loc") - half_width;
      const double high = args.IsGiven(find("high")) ? get_real("high") : get_real("loc") + half_width;
      return low == high ? IsNearestValue(bits, low, dtype) : value >= low && value <= high;
    }
    case ValueRange::kLeftToRight:
      if (get_real("left") == get_real("right")) return IsNearestValue(bits, get_real("left"), dtype);
      return value >= get_real("left") && value <= get_real("right");
    case ValueRange::kAngle:
      return std::abs(value) <= std::numbers::pi;
    case ValueRange::kGoodCounts:
      return bits <= std::min(get_bits("ngood"), get_bits("nsample")) && get_bits("nsample") - bits <= get_bits("nbad");
    case ValueRange::kZeroToN:
      return bits <= get_bits("n");
    case ValueRange::kBinary:
      return (value == 0 && get_real("p") < 1) || (value == 1 && get_real("p") > 0);
    default:
      return false;
  }
}

TEST(Words, ExtremeWordsGiveValuesInTheDeclaredRange) {
  const std::vector<uint32_t> extremes = {0, 1, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFE, 0xFFFFFFFF};
  RandomRequests random(0);
  ForRandomElements(
      150, 6,
      [&]<class Sampler>(const Sampler& sampler, const Arguments& args, const StreamKey& key, uint64_t element,
                         const Plan& plan) {
        for (size_t trial = 0; trial < 60; ++trial) {
          const auto pick = [&] { return trial < extremes.size() ? extremes[trial] : random.Pick(extremes); };
          InjectedWords<Sampler::kWords> words = {{key, {0, element}}, pick()};
          for (U32& word : words.word) word = pick();
          const uint64_t bits = ToOutputBits(DrawWithRetries(sampler, words), plan.dtype());
          ASSERT_TRUE(IsInValueRange(plan.distribution(), args, bits)) << ElementAsDouble(plan.dtype(), &bits, 0);
        }
      });
}

InjectedWords<4> InjectWords(uint32_t word, uint32_t refinement) {
  InjectedWords<4> words = {{StreamKey{}, {0, 0}}, refinement};
  for (U32& each : words.word) each = word;
  return words;
}

TEST(Words, NormalsExceedNineSigmaInBothPrecisions) {
  EXPECT_NEAR(GetFirstLane(StandardNormal<float>(InjectWords(0, 0), 0)), -9.1553, 1e-4);
  EXPECT_NEAR(GetFirstLane(StandardNormal<float>(InjectWords(~0U, ~0U), 0)), 9.1553, 1e-4);
  EXPECT_NEAR(GetFirstLane(StandardNormal<double>(InjectWords(~0U, 0), 0)), 9.1553, 1e-4);
}

// A quasi-random source of words relies on this. The words cross the mode, where rounding could reverse the order.
TEST(Words, TriangularIsMonotoneAcrossItsMode) {
  const Settings settings = {GetFormat(DType::kFloat32)};
  Arguments args(settings);
  for (int step = 1; step < 100; ++step) {
    args.bits[Triangular::kLeft] = ToBits(F64(-0.01 * step));
    args.bits[Triangular::kMode] = ToBits(F64(0));
    args.bits[Triangular::kRight] = ToBits(F64(1 - 0.01 * step));
    const Triangular::Sampler<float> sampler(args);
    const auto center = static_cast<uint32_t>(0.01 * step * 0x1p32);
    for (uint32_t word = center - 2000; word < center + 2000; word += 8) {
      ASSERT_TRUE(All(sampler.Draw(InjectWords(word, 0)) <= sampler.Draw(InjectWords(word + 8, 0)))) << step;
    }
  }
}

// The first refinement at which `is_true` turns false, as a fraction of all of them.
template <class IsTrue>
double FindSwitchPoint(IsTrue is_true) {
  uint32_t last_true = 0;
  for (uint32_t bit = 1U << 31; bit != 0; bit >>= 1) last_true |= is_true(last_true | bit) ? bit : 0;
  return last_true * 0x1p-32;
}

TEST(Words, RareBernoulliIsNotRoundedToOneWord) {
  const Settings settings = {GetFormat(DType::kBool)};
  Arguments args(settings);
  args.bits[0] = ToBits(F64(1e-12));
  const Bernoulli::Sampler<uint32_t> sampler(args);
  EXPECT_EQ(GetFirstLane(sampler.Draw(InjectWords(1, 0))), 0U);
  const double probability = 0x1p-32 * FindSwitchPoint([&](uint32_t refinement) {
                               return GetFirstLane(sampler.Draw(InjectWords(0, refinement))) == 1;
                             });
  EXPECT_NEAR(probability, 1e-12, 1e-18);
}

TEST(Words, RarePoissonIsNotRoundedToOneWord) {
  const PoissonSampler<uint32_t> sampler(1e-12, GetFormat(DType::kInt32));
  const double zeros = FindSwitchPoint(
      [&](uint32_t refinement) { return GetFirstLane(sampler.TryDraw(InjectWords(~0U, refinement)).value) == 0; });
  EXPECT_NEAR(0x1p-32 * (1 - zeros), 1e-12, 0x1p-52);
}

TEST(Words, CategoryTargetIsBelowTheTotal) {
  for (const double total : {0.5, std::nextafter(0.5, 1), std::nextafter(1.0, 0), 1.0, 3.0, 2e7}) {
    EXPECT_EQ(GetFirstLane(CategoryTarget(0, total)), 0);
    EXPECT_LT(GetFirstLane(CategoryTarget(~uint64_t{0}, total)), total);
  }
}

// If a bound were violated, the CPU would skip a category that should win.
TEST(Words, CategoryKeyBoundsHold) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 100000; ++trial) {
    const uint32_t word = trial < 4 ? -2U + trial : static_cast<uint32_t>(random()) >> random() % 32;
    const double noise = GetFirstLane(CategoryNoise(InjectWords(word, trial % 2 == 0 ? 0 : ~0U)));
    ASSERT_TRUE(std::isfinite(noise));
    ASSERT_LE(GetFirstLane(CategoryNoiseBound(word)), noise) << word;
    const auto weight =
        std::bit_cast<double>(1 + (random() % 0x7FEFFFFFFFFFFFFF >> (trial % 8 == 0 ? random() % 60 : 0)));
    ASSERT_GE(GetFirstLane(CategoryScoreBound(false, weight)), GetFirstLane(CategoryScore(false, weight))) << weight;
  }
}

}  // namespace
}  // namespace variate::scalar
