#include "tests/conformance/complete_receipts.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <stdexcept>

#include "absl/strings/str_replace.h"
#include "core/distributions/parts/example.h"
#include "variate/client.h"

namespace variate {
namespace {

constexpr int64_t kRowCount = 67;
constexpr int64_t kRowLength = 3;

Receipt GetOrThrow(absl::StatusOr<Receipt> receipt, const std::string& context) {
  if (!receipt.ok()) throw std::runtime_error(context + ": " + std::string(receipt.status().message()));
  return *std::move(receipt);
}

// A case is one dtype or one parameter of a distribution, such as "normal float32" or "normal scale".
std::string MakeCaseName(const Spec& spec, std::string_view feature) {
  return spec.distribution + " " + std::string(feature);
}

void RecordCases(const Spec& spec, std::set<std::string>& cases) {
  if (spec.dtype) cases.insert(MakeCaseName(spec, NameOf(*spec.dtype)));
  for (const Parameter& parameter : spec.parameters) cases.insert(MakeCaseName(spec, parameter.name));
}

bool IsNativeDType(DType dtype, Support support) {
  return dtype == DType::kBool ? support == Support::kBooleans : IsFloat(dtype) == (support == Support::kFloats);
}

std::string MakeMissingReceipts(const Client& engine, const DistributionInfo& distribution,
                                std::set<std::string>& cases) {
  std::string lines;
  const auto add_case = [&](const Spec& spec, std::string_view feature) {
    const std::string name = MakeCaseName(spec, feature);
    if (cases.contains(name)) return;
    Receipt receipt = GetOrThrow(engine.MakeReceipt(spec), name);
    receipt.name = name;
    RecordCases(receipt.request, cases);
    lines += receipt.ToJson().value();
  };
  const Spec example = MakeExampleSpec(distribution, kRowCount, kRowLength);
  for (const DType dtype : AllDTypes()) {
    Spec spec = example;
    spec.dtype = dtype;
    if (IsNativeDType(dtype, distribution.support)) add_case(spec, NameOf(dtype));
  }
  for (const ParameterInfo& parameter : distribution.parameters) {
    Spec spec = example;
    if (!std::ranges::contains(spec.parameters, parameter.name, &Parameter::name)) {
      spec.parameters.push_back(
          {std::string(parameter.name), std::isnan(parameter.default_value) ? 1 : parameter.default_value});
    }
    add_case(spec, parameter.name);
  }
  return lines;
}

}  // namespace

std::string CompleteReceipts(std::istream& receipts) {
  const Client engine = Client::Local();
  const std::string placeholder(64, '0');
  std::string result;
  std::set<std::string> cases;
  int line_number = 0;
  for (std::string line; std::getline(receipts, line);) {
    const std::string context = "line " + std::to_string(++line_number);
    const Receipt receipt = GetOrThrow(Receipt::FromJson(line), context);
    if (receipt.sha256 == placeholder) {
      const std::string sha256 = GetOrThrow(engine.MakeReceipt(receipt.request), context).sha256;
      absl::StrReplaceAll({{'"' + placeholder + '"', '"' + sha256 + '"'}}, &line);
    }
    RecordCases(receipt.request, cases);
    result += line + "\n";
  }
  for (const DistributionInfo& distribution : Distributions())
    result += MakeMissingReceipts(engine, distribution, cases);
  return result;
}

}  // namespace variate
