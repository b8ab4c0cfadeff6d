#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/base/element.h"
#include "core/base/shape.h"
#include "core/simd/dispatch.h"
#include "tests/core/random_requests.h"
#include "variate/limits.h"

namespace variate {
namespace {

Key GetKeyAt(const Keys& keys, int64_t i) {
  const Array* array = std::get_if<Array>(&keys);
  if (array == nullptr) return std::get<std::vector<Key>>(keys)[i];
  Key key;
  const int64_t step_count = array->shape.size() == 2 ? array->shape[1] : 1;
  for (int64_t address = i * step_count; address < (i + 1) * step_count; ++address) {
    VisitElementType(array->dtype, [&]<class T>(T) {
      if constexpr (std::is_integral_v<T>) key.emplace_back(Integer(ReadElement<T>(array->bytes.data(), address)));
    });
  }
  return key;
}

// The request that defines row i: it has no keys, so its key comes from OpenSSL's SHA-256.
Spec MakeRowSpec(Spec spec, int64_t i) {
  const DistributionInfo& info = **FindDistribution(spec.distribution);
  const int64_t leading_axis_count = std::ssize(spec.shape) - (info.by_rows ? 1 : 0);
  for (Parameter& parameter : spec.parameters) {
    Array* array = std::get_if<Array>(&parameter.value);
    const int row_axes = std::ranges::find(info.parameters, parameter.name, &ParameterInfo::name)->row_axes;
    if (array == nullptr || std::ssize(array->shape) - row_axes < leading_axis_count) continue;
    const size_t row_bytes = array->bytes.size() / array->shape[0];
    array->bytes = array->bytes.subspan(array->shape[0] == 1 ? 0 : i * row_bytes, row_bytes);
    array->shape.erase(array->shape.begin());
  }
  spec.path.append_range(GetKeyAt(*std::exchange(spec.keys, nullptr), i));
  spec.shape.erase(spec.shape.begin());
  if (!spec.window.empty()) spec.window.erase(spec.window.begin());
  return spec;
}

TEST(Keys, EachRowEqualsItsOwnRequest) {
  const InstructionSet active = *GetActiveInstructionSet();
  RandomRequests random(1);
  for (const DistributionInfo& info : Distributions()) {
    for (int trial = 0; trial < (info.by_rows ? 40 : 6); ++trial) {
      SetActiveInstructionSet(GetSupportedInstructionSets()[trial % GetSupportedInstructionSets().size()]);
      Spec spec = random.AcceptedWithKeys(info.name);
      if (trial % 4 == 3) spec.window = random.Window(spec.shape);
      const Slice rows = spec.window.empty() ? Slice{0, spec.shape[0]} : spec.window[0];
      const std::vector<uint8_t> bytes = Draw(spec);
      const int64_t row_bytes = std::ssize(bytes) / *rows.size;
      for (int64_t i = 0; i < *rows.size; i += 1 + random.Below(1 + *rows.size / 20)) {
        ASSERT_THAT(std::span(bytes).subspan(i * row_bytes, row_bytes),
                    testing::ElementsAreArray(Draw(MakeRowSpec(spec, rows.start + i * rows.step))))
            << info.name << ", trial " << trial << ", row " << i;
      }
    }
  }
  SetActiveInstructionSet(active);
}

TEST(Keys, MayCoverOnlyTheWindow) {
  const auto keys = std::make_shared<const Keys>(std::vector<Key>{{"a"}, {Integer(7), "b"}});
  EXPECT_EQ(Draw({.distribution = "normal",
                  .shape = {int64_t{1} << 40, 5},
                  .seed = Integer(1),
                  .window = {{99, 2, 3}},
                  .keys = keys}),
            Draw({.distribution = "normal", .shape = {2, 5}, .seed = Integer(1), .keys = keys}));
}

TEST(Keys, ErrorsNameTheCause) {
  const auto get_error = [](Spec spec, Keys keys) {
    spec.keys = std::make_shared<const Keys>(std::move(keys));
    return Plan::Create(spec).status().ToString();
  };
  using testing::HasSubstr;
  const std::vector<Key> two = {{"a"}, {"b"}};
  EXPECT_THAT(get_error({"normal", {}, {3}}, two), HasSubstr("keys = 2 entries"));
  EXPECT_THAT(get_error({"normal", {}, {0}}, two), HasSubstr("keys = 2 entries"));
  EXPECT_THAT(get_error({"normal", {}, {}}, two), HasSubstr("keys require a first axis"));
  EXPECT_THAT(get_error({"permutation", {}, {2}}, two), HasSubstr("before the row's axis"));
  EXPECT_THAT(get_error({"permutation", {{"row_ids", Integer(1)}}, {2, 3}}, two), HasSubstr("row_ids"));
  EXPECT_THAT(get_error({.distribution = "normal", .shape = {2}, .algorithm = "xla"}, two),
              HasSubstr("does not support keys"));
  EXPECT_THAT(get_error({"normal", {}, {2}}, Doubles({1, 2})), HasSubstr("integer dtype"));
  EXPECT_THAT(get_error({"normal", {}, {2}}, std::vector<Key>{{"a"}, {Integer(1) << 64}}), HasSubstr("keys[1]"));
  EXPECT_THAT(get_error({.distribution = "normal", .shape = {2}, .path = std::vector<PathStep>(kMaxPathSteps)}, two),
              HasSubstr("the limit is 256"));
  EXPECT_THAT(get_error({"normal", {}, {kMaxKeys + 1}}, Array{DType::kInt8, {kMaxKeys + 1, 0}}),
              HasSubstr("in one window"));
  EXPECT_EQ(get_error({"normal", {}, {0, 3}}, std::vector<Key>()), "OK");
}

}  // namespace
}  // namespace variate
