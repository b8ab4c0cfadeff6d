#include "tests/cuda/comparisons.h"

#include <bit>
#include <numeric>
#include <random>

#include "core/api/golden.h"
#include "core/distributions/parts/example.h"
#include "tests/core/random_requests.h"
#include "tests/replay/random_replays.h"

namespace variate::cuda {
namespace {

template <class T, class ValueAt>
Array Tabulate(DType dtype, Shape shape, ValueAt value_at) {
  std::vector<T> values(std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies()));
  for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = static_cast<T>(value_at(i));
  return Array::Of(dtype, std::move(values), shape);
}

template <class NextSpec>
std::vector<DeviceTask> MakeRandomRanges(int count, uint64_t seed, NextSpec next_spec) {
  RandomRequests random(seed);
  std::vector<DeviceTask> tasks;
  for (int i = 0; i < count; ++i) {
    Spec spec = next_spec(random);
    if (i % 2 == 1) spec.window = random.Window(spec.shape);
    DeviceTask task = MakeWholeTask(spec);
    if (random.Below(2) == 0) {
      task.offset = random.Below(task.count);
      task.count = 1 + random.Below(task.count - task.offset);
    }
    tasks.push_back(task);
  }
  return tasks;
}

}  // namespace

DeviceTask MakeWholeTask(const Spec& spec) {
  const Plan plan = Plan::Create(spec).value();
  return {plan, 0, plan.size()};
}

std::vector<DeviceTask> MakeGoldenTasks() {
  constexpr int64_t kRecordedRowCount = 200;
  std::vector<DeviceTask> tasks;
  for (GoldenRequest& golden : ListGoldenRequests(kRecordedRowCount)) {
    for (const DType dtype : AllDTypes()) {
      golden.spec.dtype = dtype;
      if (Plan::Create(golden.spec).ok()) tasks.push_back(MakeWholeTask(golden.spec));
    }
  }
  return tasks;
}

std::vector<DeviceTask> MakeRandomTasks(const DistributionInfo& distribution, int count, uint64_t seed) {
  return MakeRandomRanges(count, seed, [&](RandomRequests& random) {
    return random.Below(3) == 0 ? random.AcceptedWithKeys(distribution.name) : random.Accepted(distribution.name);
  });
}

std::vector<DeviceTask> MakeReplayTasks(int count_each, uint64_t seed) {
  size_t next = 0;
  return MakeRandomRanges(count_each * static_cast<int>(std::size(kReplayed)), seed,
                          [&](RandomRequests& random) { return RandomReplay(kReplayed[next++ / count_each], random); });
}

std::vector<DeviceTask> MakeTasksOfEveryDType(const DistributionInfo& distribution) {
  std::vector<DeviceTask> tasks;
  for (const DType dtype : AllDTypes()) {
    Spec spec = MakeExampleSpec(distribution, 4, 1000);
    spec.dtype = dtype;
    if (Plan::Create(spec).ok()) tasks.push_back(MakeWholeTask(spec));
  }
  return tasks;
}

std::vector<Spec> MakeTokenSpecs(int count, uint64_t seed, int64_t max_vocabulary_size) {
  std::mt19937_64 random(seed);
  const auto choose = [&]<class T>(std::initializer_list<T> values) {
    return values.begin()[random() % values.size()];
  };
  std::vector<Spec> specs;
  for (int i = 0; i < count; ++i) {
    const int64_t size =
        std::min(choose({1L, 2L, 33L, 128L, 129L, 1000L, 5003L, 32'000L, 128'256L, 262'147L}), max_vocabulary_size);
    const int64_t row_count = choose({1, 3, 5});
    const float scale = choose({0.0F, 0.01F, 1.0F, 3.0F, 300.0F});
    const float step = choose({0.0F, 0.0F, 0.5F});
    const float trend = choose({0.0F, 0.0F, 20.0F, -20.0F});
    const uint64_t masked_percent = choose({0, 0, 50, 99});
    const auto get_logit = [&](int64_t index) {
      if (index % size != size / 3 && random() % 100 < masked_percent) return -std::numeric_limits<float>::infinity();
      const float value = scale * std::normal_distribution<float>()(random) +
                          trend * static_cast<float>(index % size) / static_cast<float>(size);
      return step == 0 ? value : std::round(value / step) * step;
    };
    const Shape shape = {row_count, size};
    const Array logits = i % 3 == 0   ? Tabulate<float>(DType::kFloat32, shape, get_logit)
                         : i % 3 == 1 ? Tabulate<_Float16>(DType::kFloat16, shape, get_logit)
                                      : Tabulate<__bf16>(DType::kBFloat16, shape, get_logit);
    Spec& spec = specs.emplace_back(Spec{"multinomial", {{"logits", logits}}, {row_count, 1}, {}, Integer(i)});
    const auto add_filter = [&]<class T>(const char* name, DType dtype, std::initializer_list<T> values) {
      if (random() % 2 == 0)
        spec.parameters.push_back({name, Tabulate<T>(dtype, {row_count}, [&](int64_t) { return choose(values); })});
    };
    add_filter("temperature", DType::kFloat64, {0.0, 1e-30, 0.05, 0.7, 1.0, 100.0, 1e30});
    add_filter("top_k", DType::kInt32, {0, 1, 2, 50, 96, 97, 256, 257, 900, 5000});
    add_filter("top_p", DType::kFloat64, {1.0, 0.999999, 0.9, 0.5, 0.25, 1e-6});
    add_filter("min_p", DType::kFloat64, {0.0, 1e-300, 0.05, 0.5, 1.0});
    if (i % 4 == 0) {
      spec.keys = std::make_shared<const Keys>(
          Tabulate<int64_t>(DType::kInt64, {row_count, 2}, [&](int64_t) { return random(); }));
    } else {
      add_filter("row_ids", DType::kInt64, {0L, 7L, 1L << 40});
    }
  }
  return specs;
}

std::vector<DeviceTask> MakeExtremeTasks() {
  constexpr int64_t kHuge = int64_t{1} << 30;
  const auto get_weight = [](int64_t i) { return 1 + i * 7919 % 1009; };
  const Array logits = Tabulate<float>(DType::kFloat32, {2, 70000}, [&](int64_t i) { return 0.01 * get_weight(i); });
  const Array halves = Tabulate<uint16_t>(DType::kFloat16, {777}, get_weight);
  const Array dominant = Tabulate<double>(DType::kFloat64, {300}, [](int64_t i) { return i < 5 ? 0 : -1e300; });
  const Array factor = Tabulate<uint16_t>(DType::kBFloat16, {300, 300},
                                          [&](int64_t i) { return i % 300 > i / 300 ? 0 : 0x3C00 + get_weight(i); });
  const std::vector<Slice> corner = {{kHuge - 3}, {kHuge - 5000}};
  std::vector<Spec> specs = {
      {"uniform", {}, {4'300'000}},
      {.distribution = "normal", .shape = {kHuge, kHuge}, .window = corner},
      {.distribution = "normal", .shape = {kHuge * kHuge}, .window = {{kHuge * kHuge - 9000}}},
      {.distribution = "normal", .shape = {kHuge, kHuge}, .window = {{5, 200}, {64, 64}}},
      {.distribution = "normal", .shape = {kHuge, kHuge - 1}, .window = {{5, 200, 1000}, {63, 33}}},
      {.distribution = "permutation", .shape = {kHuge, kHuge}, .window = corner},
      {.distribution = "permutation", .parameters = {{"n", 1e12}}, .shape = {1'100'000}, .window = {{7}}},
      {"permutation", {}, {9, 4096}},
      {"permutation", {}, {1000, 1}},
      {"normal", {}, {}},
      {"normal", {{"scale", halves}, {"loc", Tabulate<int8_t>(DType::kInt8, {3, 1}, get_weight)}}, {3, 777}},
      {"bernoulli", {{"p", Tabulate<uint8_t>(DType::kBool, {99}, [](int64_t i) { return i % 3; })}}, {99}},
      {"multinomial", {{"logits", logits}}, {2, 1}},
      {"multinomial", {{"logits", logits}, {"top_p", 0.9}, {"top_k", Integer(50000)}}, {2, 300}},
      {"multinomial", {{"logits", logits}, {"top_p", 0.9}, {"replacement", Integer(1)}}, {2, 5000}},
      {"multinomial", {{"weights", halves}}, {2, 777}},
      {"multinomial", {{"logits", dominant}}, {2, 200}},
      {"multinomial", {{"weights", Tabulate<int32_t>(DType::kInt32, {32}, get_weight)}}, {300, 32}},
      // Enough draws from enough categories that some need their refinement.
      {"multinomial",
       {{"weights", Tabulate<float>(DType::kFloat32, {1 << 18}, get_weight)}, {"replacement", Integer(1)}},
       {200'000}},
      {"dirichlet", {{"alpha", Tabulate<float>(DType::kFloat32, {20000}, get_weight)}}, {2, 20000}},
      {"multivariate_normal", {{"factor", factor}}, {3, 300}},
      {.distribution = "brownian", .shape = {3, int64_t{1} << 53}, .window = {{}, {12345, 300, kHuge + 1}}},
      {.distribution = "normal", .shape = {kHuge, kHuge}, .window = corner, .algorithm = "antithetic"},
      {.distribution = "normal", .shape = {kHuge, kHuge}, .window = corner, .algorithm = "aes"},
  };
  std::vector<DeviceTask> tasks;
  for (Spec& spec : specs) {
    spec.seed = Integer(std::ssize(tasks));
    tasks.push_back(MakeWholeTask(spec));
  }
  return tasks;
}

}  // namespace variate::cuda
