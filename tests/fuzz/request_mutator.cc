// A short, seeded run of the fuzz target that needs no Clang: it sets random fields of each
// distribution's example to boundary values, and corrupts the bytes.
// Usage: request_mutator [DIRECTORY]. With a directory, it only writes a first corpus for libFuzzer there.
#include <filesystem>
#include <fstream>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "proto/convert.h"
#include "variate/catalogue.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

namespace variate {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

constexpr int kMutantsPerDistribution = 4000;
constexpr int kRowCount = 3;
constexpr int kCorpusFilesPerDistribution = 40;

using DoubleLimits = std::numeric_limits<double>;
using Int64Limits = std::numeric_limits<int64_t>;
constexpr double kDoubles[] = {0,
                               -0.0,
                               1,
                               -1,
                               0.5,
                               3,
                               40,
                               1e-3,
                               1e-30,
                               1e-300,
                               65504,
                               1e9,
                               1e18,
                               3e38,
                               1e300,
                               1 - 0x1p-53,
                               DoubleLimits::max(),
                               DoubleLimits::denorm_min(),
                               -1e300,
                               DoubleLimits::infinity(),
                               -DoubleLimits::infinity(),
                               DoubleLimits::quiet_NaN()};
constexpr int64_t kIntegers[] = {0,
                                 1,
                                 2,
                                 3,
                                 4,
                                 7,
                                 -1,
                                 256,
                                 4097,
                                 1 << 20,
                                 1LL << 31,
                                 1LL << 40,
                                 1LL << 58,
                                 1LL << 62,
                                 Int64Limits::max(),
                                 Int64Limits::min()};
constexpr const char* kStrings[] = {"",   "v1",       "tensorflow", "xla", "18446744073709551616",
                                    "-1", "\xC3\xA9", "12345678"};

v1::SampleStreamRequest MakeExampleRequest(const DistributionInfo& distribution) {
  Spec spec = {.distribution = std::string(distribution.name), .shape = {kRowCount, 4}, .seed = Integer(1)};
  for (const auto setting : absl::StrSplit(std::string(distribution.example), ' ', absl::SkipEmpty())) {
    const auto [name, list] = std::pair<std::string, std::string>(absl::StrSplit(setting, '='));
    std::vector<double> values;
    for (const auto number : absl::StrSplit(list, absl::ByAnyChar(",;")))
      values.push_back(std::stod(std::string(number)));
    spec.parameters.push_back({name, values[0]});
    if (values.size() > 1) spec.parameters.back().value = Array::Of(DType::kFloat64, values);
  }
  v1::SampleStreamRequest request;
  ToMessage(spec, *request.mutable_request()).IgnoreError();
  return request;
}

class Mutator {
 public:
  std::string Mutate(v1::SampleStreamRequest request) {
    v1::SampleRequest& sample = *request.mutable_request();
    const auto* distribution = v1::SampleRequest::descriptor()->FindFieldByNumber(sample.distribution_case());
    Message& parameters = *v1::SampleRequest::GetReflection()->MutableMessage(&sample, distribution);
    for (size_t changes = DrawBelow(3); changes > 0; --changes) SetRandomField(parameters);
    for (size_t changes = DrawBelow(3); changes > 0; --changes) SetRandomField(sample);
    if (DrawBelow(4) == 0) request.set_offset(Choose(kIntegers));
    std::string wire = request.SerializeAsString();
    if (DrawBelow(8) == 0) wire[DrawBelow(wire.size())] = static_cast<char>(DrawBelow(256));
    return wire;
  }

 private:
  size_t DrawBelow(size_t bound) { return random_() % bound; }

  template <class T, size_t kCount>
  T Choose(const T (&choices)[kCount]) {
    return choices[DrawBelow(kCount)];
  }

  void SetRandomField(Message& message) {
    const auto& reflection = *message.GetReflection();
    const FieldDescriptor* field = nullptr;
    do {
      field = message.GetDescriptor()->field(static_cast<int>(DrawBelow(message.GetDescriptor()->field_count())));
    } while (field->containing_oneof() && field->containing_oneof()->name() == "distribution");

    const auto put = [&](auto set, auto add, auto pick) {
      if (!field->is_repeated()) return (reflection.*set)(&message, field, pick());
      reflection.ClearField(&message, field);
      for (size_t count = 1 + DrawBelow(4); count > 0; --count) (reflection.*add)(&message, field, pick());
    };
    using R = google::protobuf::Reflection;
    switch (field->cpp_type()) {
      case FieldDescriptor::CPPTYPE_DOUBLE:
        return put(&R::SetDouble, &R::AddDouble, [&] { return Choose(kDoubles); });
      case FieldDescriptor::CPPTYPE_FLOAT:
        return put(&R::SetFloat, &R::AddFloat, [&] { return static_cast<float>(Choose(kDoubles)); });
      case FieldDescriptor::CPPTYPE_INT64:
        return put(&R::SetInt64, &R::AddInt64, [&] { return Choose(kIntegers); });
      case FieldDescriptor::CPPTYPE_UINT64:
        return put(&R::SetUInt64, &R::AddUInt64, [&] { return static_cast<uint64_t>(Choose(kIntegers)); });
      case FieldDescriptor::CPPTYPE_BOOL:
        return put(&R::SetBool, &R::AddBool, [&] { return DrawBelow(2) == 0; });
      case FieldDescriptor::CPPTYPE_ENUM:
        return reflection.SetEnumValue(&message, field,
                                       static_cast<int>(DrawBelow(field->enum_type()->value_count() + 1)));
      case FieldDescriptor::CPPTYPE_STRING:
        if (!field->is_repeated()) return reflection.SetString(&message, field, std::string(Choose(kStrings)));
        for (int row = 0; row < kRowCount; ++row) reflection.AddString(&message, field, std::string(Choose(kStrings)));
        return;
      default:
        SetRandomField(field->is_repeated() ? *reflection.AddMessage(&message, field)
                                            : *reflection.MutableMessage(&message, field));
    }
  }

  std::mt19937_64 random_{1};
};

}  // namespace
}  // namespace variate

int main(int argc, char** argv) {
  variate::Mutator mutator;
  for (const variate::DistributionInfo& distribution : variate::Distributions()) {
    const auto example = variate::MakeExampleRequest(distribution);
    for (int i = 0; i < (argc > 1 ? variate::kCorpusFilesPerDistribution : variate::kMutantsPerDistribution); ++i) {
      const std::string wire = mutator.Mutate(example);
      if (argc > 1) {
        std::ofstream(std::filesystem::path(argv[1]) / (std::string(distribution.name) + std::to_string(i))) << wire;
      } else {
        LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t*>(wire.data()), wire.size());
      }
    }
  }
}
