// Work that grows with the request is sliced, cancellable and within its declared memory. The number of stop
// checks measures work without timing it.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <malloc.h>

#include <atomic>
#include <thread>

#include "tests/core/requests.h"
#include "variate/engine.h"

namespace {

std::atomic<int64_t> live_bytes;
std::atomic<int64_t> peak_bytes;
std::atomic<int64_t> allocations_until_failure = -1;

}  // namespace

void* operator new(size_t size) {
  void* memory = allocations_until_failure-- == 0 ? nullptr : std::malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  peak_bytes = std::max(peak_bytes.load(), live_bytes += static_cast<int64_t>(malloc_usable_size(memory)));
  return memory;
}
__attribute__((noinline)) void operator delete(void* memory) noexcept {
  live_bytes -= static_cast<int64_t>(malloc_usable_size(memory));
  std::free(memory);
}
void operator delete(void* memory, size_t /*size*/) noexcept { operator delete(memory); }

namespace variate {
namespace {

using testing::HasSubstr;

constexpr int64_t kLongRow = 1 << 20;

template <class Action>
int64_t MeasurePeakBytes(Action action) {
  const int64_t initial_bytes = peak_bytes = live_bytes.load();
  action();
  return peak_bytes - initial_bytes;
}

template <class Action>
int64_t CountStopChecks(Action action) {
  int64_t count = 0;
  action([&] { return ++count < 0; });
  return count;
}

Array MakeFloats(Shape shape, int distinct_count = 1000) {
  std::vector<float> values(std::ranges::fold_left(shape, int64_t{1}, std::multiplies()));
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(1 + i * 7919 % distinct_count);
  return Array::Of(DType::kFloat32, std::move(values), shape);
}

// Requests whose first element depends on a whole long row.
std::vector<Spec> ListLongRowRequests(int64_t length) {
  const Array values = MakeFloats({length});
  const Parameter replacement = {"replacement", Integer(1)};
  return {
      {"multinomial", {{"weights", values}}, {length}},
      {"multinomial", {{"weights", values}, {"temperature", 0.0}}, {length}},
      {"multinomial", {{"weights", MakeFloats({length}, 1)}, {"top_p", 0.9}}, {2}},
      {"multinomial", {{"weights", values}, {"top_k", Integer(length / 2)}, {"top_p", 0.9}, {"min_p", 0.1}}, {2}},
      {"multinomial", {{"weights", values}, replacement}, {length}},
      {.distribution = "multinomial",
       .parameters = {{"logits", values}, replacement},
       .shape = {1, 5},
       .seed = SeedPair(1, 2),
       .algorithm = "tensorflow"},
      {"dirichlet", {{"alpha", values}}, {length}},
      {"multivariate_normal", {{"factor", MakeFloats({2, length})}}, {2}},
      {"multivariate_normal", {{"factor", MakeFloats({length / 250, 500})}}, {8, length / 250}},
      {"multinomial_counts", {{"n", 1e9}, {"weights", values}}, {length}},
      {"multivariate_hypergeometric", {{"colors", values}, {"nsample", 1e5}}, {length}},
  };
}

TEST(LongRows, AreSlicedAndWithinTheirDeclaredMemory) {
  for (const Spec& spec : ListLongRowRequests(kLongRow)) {
    SCOPED_TRACE(testing::Message() << spec.distribution << " with " << spec.parameters.size() << " parameters");
    std::optional<Plan> plan;
    EXPECT_LT(MeasurePeakBytes([&] { plan = *Plan::Create(spec); }), 4 << 20);
    EXPECT_GT(plan->longest_step_nanoseconds(), 2.5e5);
    int64_t element = 0;
    EXPECT_TRUE(absl::IsCancelled(plan->Fill(0, 1, &element, [] { return true; })));
    int64_t check_count = 0;
    const int64_t bytes = MeasurePeakBytes([&] {
      check_count = CountStopChecks([&](const StopCheck& stop) { EXPECT_TRUE(plan->Fill(0, 1, &element, stop).ok()); });
    });
    EXPECT_GE(check_count, 10);
    EXPECT_LE(bytes, plan->working_bytes());
  }
}

TEST(LongRows, FactoringIsSlicedAndWithinItsDeclaredMemory) {
  constexpr int64_t kSize = 600;
  std::vector<float> entries(kSize * kSize, 1);
  for (int64_t i = 0; i < kSize; ++i) entries[i * kSize + i] = 2;
  const Spec spec = {
      "multivariate_normal", {{"cov", Array::Of(DType::kFloat32, entries, Shape{kSize, kSize})}}, {kSize}};
  int64_t check_count = 0;
  const int64_t bytes = MeasurePeakBytes([&] {
    check_count = CountStopChecks([&](const StopCheck& stop) { EXPECT_TRUE(Plan::Create(spec, stop).ok()); });
  });
  EXPECT_GE(check_count, 30);
  EXPECT_LE(bytes, 16 * kSize * kSize + (1 << 20));
}

TEST(LongRows, BrownianPathsAreSlicedAndWithinTheirDeclaredMemory) {
  for (const int64_t step : {1, 9, 1000}) {
    const Plan plan =
        *Plan::Create({"brownian", {}, {8, int64_t{1} << 50}, DType::kFloat64, {}, {}, {{}, {3, 50'000, step}}});
    std::vector<double> out(plan.size());
    int64_t check_count = 0;
    const int64_t bytes = MeasurePeakBytes([&] {
      check_count = CountStopChecks(
          [&](const StopCheck& stop) { EXPECT_TRUE(plan.Fill(0, plan.size(), out.data(), stop).ok()); });
    });
    EXPECT_GE(check_count, 10);
    EXPECT_LE(bytes, plan.working_bytes());
  }
}

TEST(LongRows, SortingIsSliced) {
  const Plan plan = *Plan::Create(ListLongRowRequests(kLongRow).front());
  int64_t element = 0;
  // At least n log2(n) comparisons, with a check for every 50,000.
  EXPECT_GE(CountStopChecks([&](const StopCheck& stop) { EXPECT_TRUE(plan.Fill(0, 1, &element, stop).ok()); }), 400);
}

TEST(LongRows, EngineCancelsItsWorkers) {
  const Plan plan = *Plan::Create(ListLongRowRequests(kLongRow).front());
  std::vector<int64_t> out(plan.size(), -1);
  const auto caller = std::this_thread::get_id();
  EXPECT_TRUE(absl::IsCancelled(Engine(3).Fill(plan, out.data(), [&] {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    return true;
  })));
  EXPECT_EQ(std::ranges::count(out, -1), plan.size());
}

TEST(Allocation, AnyFailureIsResourceExhausted) {
  for (const Spec& spec : ListLongRowRequests(10'000)) {
    std::vector<int64_t> out(10'000);
    int failure_count = 0;
    for (absl::Status status = absl::UnknownError(""); !status.ok(); ++failure_count) {
      Spec copy = spec;
      allocations_until_failure = failure_count;
      const absl::StatusOr<Plan> plan = Plan::Create(std::move(copy));
      status = plan.ok() ? plan->Fill(0, plan->size(), out.data(), nullptr) : plan.status();
      allocations_until_failure = -1;
      ASSERT_TRUE(status.ok() || absl::IsResourceExhausted(status)) << status;
    }
    EXPECT_GT(failure_count, 3);
  }
}

TEST(Tables, AreBuiltOnceForRowsThatShareThem) {
  const auto count_work = [](const Shape& shape, const Shape& logits_shape, bool replacement) {
    const Plan plan =
        *Plan::Create({"multinomial",
                       {{"logits", MakeFloats(logits_shape)}, {"replacement", Integer(replacement)}, {"top_p", 0.5}},
                       shape});
    std::vector<int64_t> out(plan.size());
    return CountStopChecks(
        [&](const StopCheck& stop) { EXPECT_TRUE(plan.Fill(0, plan.size(), out.data(), stop).ok()); });
  };
  const int64_t baseline = count_work({4, 1000}, {4, kLongRow}, true);
  EXPECT_LT(count_work({4, 1000, 1}, {4, 1, kLongRow}, true), 1.2 * baseline);
  EXPECT_LT(count_work({1000, 4, 1}, {4, kLongRow}, true), 1.2 * baseline);
  // Without replacement each row races its categories, but the filters run once.
  EXPECT_LT(count_work({20, 1}, {kLongRow}, false), 10 * count_work({1, 1}, {kLongRow}, false));
}

Spec MakeOuterProduct(const char* distribution, const char* first, const char* second, std::vector<double> column,
                      std::vector<double> row) {
  const Shape shape = {std::ssize(column), std::ssize(row)};
  return {distribution,
          {{first, Doubles(std::move(column), Shape{shape[0], 1})}, {second, Doubles(std::move(row))}},
          shape};
}

TEST(Validation, OfSeparableConditionsIsLinear) {
  const std::vector<double> ones(1 << 18, 1);
  const std::vector<double> twos(1 << 18, 2);
  for (const auto& [name, first, second] : {std::tuple{"normal", "loc", "scale"},
                                            {"uniform", "low", "high"},
                                            {"integers", "low", "high"},
                                            {"beta", "a", "b"},
                                            {"gamma", "alpha", "scale"},
                                            {"truncated_normal", "loc", "scale"},
                                            {"binomial", "p", "n"}}) {
    const Spec spec = MakeOuterProduct(name, first, second, ones, twos);
    EXPECT_LT(CountStopChecks([&](const StopCheck& stop) { EXPECT_TRUE(Plan::Create(spec, stop).ok()); }), 50) << name;
  }
  std::vector<double> low = ones;
  low.back() = 3;
  EXPECT_LT(CountStopChecks([&](const StopCheck& stop) {
              EXPECT_THAT(Plan::Create(MakeOuterProduct("uniform", "low", "high", low, twos), stop).status().ToString(),
                          HasSubstr("low[262143, 0] = 3"));
            }),
            1000);
}

// One row of the product is too small for bisection, so it is scanned.
TEST(Validation, ByBisectionFindsTheFirstViolationOfAFullScan) {
  std::mt19937 random(1);
  const std::vector<double> candidates = {0, 1e-320, 1e-30, 1e-3, 0.1, 1, 7, 1e4, 3e37, 3e38, -1, -3e38, std::nan("")};
  int invalid_count = 0;
  for (int trial = 0; trial < 300; ++trial) {
    const auto [name, first, second] = std::vector<std::tuple<const char*, const char*, const char*>>{
        {"normal", "loc", "scale"},           {"uniform", "low", "high"},    {"gamma", "alpha", "scale"},
        {"truncated_normal", "loc", "scale"}, {"lognormal", "loc", "scale"}, {"beta", "a", "b"}}[trial % 6];
    std::vector<double> column(300, 0.5);
    std::vector<double> row(300, 2);
    for (auto* values : {&column, &column, &row, &row})
      (*values)[random() % 300] = candidates[random() % (candidates.size() - trial % 7)];
    Spec spec = MakeOuterProduct(name, first, second, column, row);
    const absl::Status status = Plan::Create(spec).status();
    absl::Status expected;
    for (int64_t i = 0; i < 300 && expected.ok(); ++i) {
      spec.window = {{i, 1}};
      expected = Plan::Create(spec).status();
    }
    EXPECT_EQ(status, expected);
    invalid_count += status.ok() ? 0 : 1;
  }
  EXPECT_THAT(invalid_count, testing::AllOf(testing::Gt(50), testing::Lt(280)));
}

// Each box has valid corners, of which one has equal bounds, and bounds inside it with no float32 between them.
TEST(Validation, ByBisectionFindsAViolationNextToEqualBounds) {
  std::vector<double> low(300, 0.05);
  std::vector<double> high(300, 0.2);
  low[7] = 0.1 - 1e-12;
  low[9] = high[5] = 0.1;
  for (const char* name : {"uniform", "truncated_normal"}) {
    EXPECT_THAT(Plan::Create(MakeOuterProduct(name, "low", "high", low, high)).status().ToString(),
                HasSubstr("low[7, 0] = "));
  }
}

TEST(Validation, OfOtherConditionsIsLimitedAndCancellable) {
  const auto make_spec = [](int64_t size) {
    return MakeOuterProduct("truncated_normal", "loc", "scale", std::vector<double>(size, 1),
                            std::vector<double>(size, 1e-20));
  };
  EXPECT_THAT(Plan::Create(make_spec(1 << 19)).status().ToString(), HasSubstr("the limit is 68719476736"));
  EXPECT_GE(EstimateValidationWork(make_spec(1 << 17)), int64_t{1} << 34);
  int check_count = 0;
  EXPECT_TRUE(absl::IsCancelled(Plan::Create(make_spec(1 << 17), [&] { return ++check_count > 1000; }).status()));
}

}  // namespace
}  // namespace variate
