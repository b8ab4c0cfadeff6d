#pragma once

#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <random>

#include "tests/core/requests.h"

namespace variate {

// Seeded requests that mix every method, source of words, dtype and way of broadcasting.
class RandomRequests {
 public:
  explicit RandomRequests(uint64_t seed) : random_(seed) {}

  int64_t Below(int64_t bound) { return static_cast<int64_t>(random_() % bound); }
  template <class T>
  T Pick(const std::vector<T>& options) {
    return options[Below(std::ssize(options))];
  }

  // Generates requests until the engine accepts one.
  Spec Accepted(std::string_view distribution) {
    for (int attempt = 0;; ++attempt) {
      Spec spec = MakeRequest(**FindDistribution(distribution));
      const absl::StatusOr<Plan> plan = Plan::Create(spec);
      if (plan.ok() || attempt == 10000) return plan.value().spec();
    }
  }

  // An accepted request with keys for its whole first axis: an integer array, or a list of mixed steps.
  Spec AcceptedWithKeys(std::string_view distribution) {
    while (true) {
      Spec spec = Accepted(distribution);
      spec.path = {std::string(Below(130), 'p')};  // Moves the keys across SHA-256's block boundaries.
      spec.keys = std::make_shared<const Keys>(MakeKeys(spec.shape[0]));
      if (Plan::Create(spec).ok()) return spec;
    }
  }

  std::vector<Slice> Window(const Shape& shape) {
    std::vector<Slice> window(Below(4) == 0 ? Below(std::ssize(shape) + 1) : shape.size());
    for (size_t axis = 0; axis < window.size(); ++axis) {
      const int64_t start = Below(shape[axis]);
      const int64_t step = Pick<int64_t>({1, 1, 1, 2, 5, 67});
      window[axis] = {start, 1 + Below((shape[axis] - start - 1) / step + 1), step};
    }
    return window;
  }

 private:
  static constexpr double kInf = std::numeric_limits<double>::infinity();

  // Values on both sides of each switch between methods, and at the ends of each range.
  static std::vector<double> ListValues(std::string_view distribution, std::string_view name) {
    static const std::vector<double> shapes = {0, 5e-324, 1e-310, 1e-40, 1e-30, 1e-3, 0.3,  0.999,
                                               1, 2,      2.5,    40,    1e4,   1e9,  1e18, kInf};
    static const std::vector<double> counts = {0, 1, 19, 20, 45, 1000, 1e9, 6e16, 0x1p62};
    static const std::map<std::string, std::vector<double>> values = {
        {"loc", {0, -3.25, 0.1, 1e3, -1e-40, 1e30}},
        {"scale", {1, 0, 0.02, 7, 1e-42, 1e25}},
        {"uniform.low", {0, 0, -1, -0.1, 0.7, -1e-41, -3e38, -1e308}},
        {"uniform.high", {1, 0, 1e-40, 4, 0.7, 1000, 3e38, 1e308}},
        {"integers.low", {0, -100, 1, -3e9, -0x1p63}},
        {"integers.high", {2, 100, 128, 3e9, 0x1p32, 1e15, 0x1p63 - 1024}},
        {"truncated_normal.low", {-kInf, -101, -2, -0.31, -0.29, 0, 0.5, 0.6, 6}},
        {"truncated_normal.high", {kInf, -100, -1, 0.6, 2, 6.5, 1e5}},
        {"p", {0, 1e-17, 1e-10, 1e-9, 0.01, 0.3, 0.5, 0.51, 0.999, 1}},
        {"rate", {0, 1e-9, 0.7, 4, 9.99, 10, 35, 1e4, 1e16, 0x1p62}},
        {"binomial.n", {0, 1, 19, 20, 33, 1000, 1e9, 6e16, 0x1p62}},
        {"left", {0, -1, 0.7, -1e-41, -3e38, -1e308}},
        {"mode", {0, 0, 0.7, 1}},
        {"right", {1, 0, 1e-40, 0.7, 1000, 3e38, 1e308}},
        {"mu", {0, 1, -3.1, 3.2, -7, 1e15}},
        {"zipf.a", {1 + 0x1p-52, 1.005, 1.3, 2, 3, 7, 60, 1000, kInf}},
        {"logseries.p", {0, 1e-17, 0.01, 0.5, 0.999, 1 - 1e-9, 1 - 0x1p-53}},
        {"ngood", counts},
        {"nbad", counts},
        {"nsample", counts},
        {"multinomial_counts.n", {0, 1, 19, 20, 100, 1e4, 1e9, 0x1p62}},
        {"colors", {0, 1, 7, 30, 1000, 1e9, 0x1p50}},
        {"multivariate_hypergeometric.nsample", {0, 1, 5, 20, 100, 1e4, 1e9, 0x1p50}},
        {"permutation.n", {100, 4096, 4097, 70000, 1e12, 0x1p60}},
        {"weights", {0, 1, 1, 2, 0.37, 1e-3, 5e-320, 3e38}},
        {"logits", {-kInf, 0, 0, 1.5, -4, -2.25, -900, 0.01}},
        {"temperature", {1, 0, 0.7, 3, 1e-38}},
        {"top_k", {-1, 0, 1, 3, 40, 500, 1e6}},
        {"top_p", {1, 0.999, 0.9, 0.5, 1e-8}},
        {"min_p", {0, 1e-30, 0.05, 1}},
        {"row_ids", {0, 1, 77, -1, 1e15}},
        {"times", {1, 1, 0.01, 1e-6, 300, 1e-310, 1e70}},
        {"factor", {0, 1, -0.5, 2.75, 1e-3}},
        {"cov", {0, 1, -0.5, 2.75, 1e-3}},
    };
    auto found = values.find(std::string(distribution) + "." + std::string(name));
    if (found == values.end()) found = values.find(std::string(name));
    return found == values.end() ? shapes : found->second;
  }

  Keys MakeKeys(int64_t count) {
    if (Below(2) == 0) {
      const Shape shape = Pick<Shape>({{count}, {count, 2}, {count, 7}, {count, 0}});
      const DType dtype = Pick<DType>({DType::kInt8, DType::kUint32, DType::kInt64, DType::kUint64});
      std::vector<uint8_t> bytes(count * (shape.size() == 2 ? shape[1] : 1) * SizeOf(dtype));
      for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random_());
      return Array::Of(dtype, std::move(bytes), shape);
    }
    std::vector<Key> keys(count);
    for (Key& key : keys) {
      for (int64_t step = Below(3); step > 0; --step) {
        key.push_back(Below(2) == 0 ? PathStep(Integer(random_()) - (Integer(1) << 63))
                                    : std::string(Below(90), static_cast<char>(random_())));
      }
    }
    return keys;
  }

  Spec MakeRequest(const DistributionInfo& info) {
    Spec spec = {.distribution = std::string(info.name), .seed = Integer(random_())};
    spec.algorithm = Pick<std::string>({"v1", "v1", "v1", "aes", "sobol", "antithetic"});
    spec.dtype = AllDTypes()[Below(std::ssize(AllDTypes()))];
    spec.shape = Pick<Shape>({{5000}, {3, 700}, {130, 17}, {4, 5, 66}, {300, 1}, {2, 1, 9, 3}, {1}, {40, 2}});
    if (info.name == "multivariate_normal") spec.shape.back() = std::min<int64_t>(spec.shape.back(), 35);
    const int64_t row_length = info.name == "multinomial" ? Pick<int64_t>({3, 64, 65, 300, 2500}) : spec.shape.back();
    for (const ParameterInfo& parameter : info.parameters) {
      if (!parameter.required && Below(2) == 0) continue;
      spec.parameters.push_back({std::string(parameter.name), MakeValue(info, parameter, spec.shape, row_length)});
    }
    return spec;
  }

  ParameterValue MakeValue(const DistributionInfo& info, const ParameterInfo& parameter, Shape shape,
                           int64_t row_length) {
    if (parameter.kind == ParameterKind::kFlag) return Integer(Below(2));
    const std::vector<double> candidates = ListValues(info.name, parameter.name);
    if (parameter.row_axes == 0 && Below(2) == 0) return Pick(candidates);

    if (info.by_rows) shape.pop_back();
    shape.erase(shape.begin(), shape.begin() + Below(std::ssize(shape) + 1));
    for (int64_t& size : shape) size = Below(3) == 0 ? 1 : size;
    shape.insert(shape.end(), parameter.row_axes, row_length);
    const bool is_triangular = parameter.name == "factor" && Below(2) == 0;
    if (parameter.name == "factor" && !is_triangular) shape.back() = Pick<int64_t>({1, 3, 40});
    const std::vector<double> selected = {Pick(candidates), Pick(candidates), Pick(candidates)};
    std::vector<double> values(std::accumulate(shape.begin(), shape.end(), size_t{1}, std::multiplies()));
    const bool jittered = parameter.row_axes > 0 && parameter.kind == ParameterKind::kReal && Below(2) == 0;
    for (int64_t i = 0; i < std::ssize(values); ++i) {
      const bool above_diagonal = is_triangular && i % row_length > i / row_length % row_length;
      values[i] = above_diagonal ? 0 : Pick(selected) * (jittered ? 1 + static_cast<double>(Below(1000)) / 1000 : 1);
    }
    for (auto row = values.begin(); parameter.name == "times" && row != values.end(); row += row_length)
      std::partial_sum(row, row + row_length, row);
    if (parameter.name == "cov") MultiplyByTransposes(values, row_length, 1 + Below(2 * row_length));
    if (Below(2) == 0) return Doubles(values, shape);
    return Array::Of(DType::kFloat32, std::vector<float>(values.begin(), values.end()), shape);
  }

  // Replaces each square matrix by the Gram matrix of its first `max_rank` columns.
  static void MultiplyByTransposes(std::vector<double>& matrices, int64_t size, int64_t max_rank) {
    const std::vector<double> roots = matrices;
    for (int64_t entry = 0; entry < std::ssize(matrices); ++entry) {
      const auto line = roots.begin() + entry / size * size;
      const auto other_line = roots.begin() + (entry / (size * size) * size + entry % size) * size;
      matrices[entry] = std::inner_product(line, line + std::min(size, max_rank), other_line, 0.0);
    }
  }

  std::mt19937_64 random_;
};

}  // namespace variate
