#include "client/cpp/library/spec_validation.h"

#include <openssl/asn1.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "proto/convert.h"
#include "variate/argument.h"

namespace variate {
namespace {

constexpr std::string_view kTruncatedNormal = "truncated_normal";

absl::Status ValidateUtf8(const char* field, const auto& value) {
  const auto* text = std::get_if<std::string>(&value);
  if (!text || std::ranges::all_of(*text, absl::ascii_isascii) ||
      ASN1_mbstring_copy(nullptr, reinterpret_cast<const unsigned char*>(text->data()), static_cast<int>(text->size()),
                         MBSTRING_UTF8, B_ASN1_UTF8STRING) > 0) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrCat(field, " = \"", absl::CHexEscape(text->substr(0, 48)), "\": must be valid UTF-8"));
}

absl::Status ValidateKeyTexts(const Keys* keys) {
  const auto* list = std::get_if<std::vector<Key>>(keys);
  for (size_t i = 0; list != nullptr && i < list->size(); ++i) {
    for (const PathStep& step : (*list)[i]) {
      if (!ValidateUtf8("", step).ok()) return ValidateUtf8(absl::StrCat("keys[", i, "]").c_str(), step);
    }
  }
  return absl::OkStatus();
}

// Reports the NaN that Argument::MarkOmittedBound inserts.
absl::Status ValidateBounds(const Spec& spec) {
  if (spec.distribution != kTruncatedNormal) return absl::OkStatus();
  for (const auto& [name, value] : spec.parameters) {
    const double* real = std::get_if<double>(&value);
    if (real && std::isnan(*real) && (name == "low" || name == "high")) return MakeOmittedBoundError(name, "", " = ");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ValidateSpec(const Spec& spec) {
  absl::Status status = ValidateArrays(spec);
  if (spec.seed) status.Update(ValidateUtf8("seed", *spec.seed));
  for (const PathStep& step : spec.path) status.Update(ValidateUtf8("path", step));
  status.Update(ValidateKeyTexts(spec.keys.get()));
  status.Update(ValidateBounds(spec));
  return status;
}

std::optional<std::string> FindOmittedBound(const Spec& spec) {
  if (spec.distribution != kTruncatedNormal) return std::nullopt;
  const bool has_low = std::ranges::contains(spec.parameters, "low", &Parameter::name);
  if (has_low == std::ranges::contains(spec.parameters, "high", &Parameter::name)) return std::nullopt;
  return has_low ? "high" : "low";
}

absl::Status MakeOmittedBoundError(const std::string& bound, const std::string& prefix, const std::string& separator) {
  const bool is_low = bound == "low";
  const std::string assignment = prefix + bound + separator;
  return absl::InvalidArgumentError(
      absl::StrCat(prefix, bound, " is missing or NaN: truncated_normal requires both bounds or neither. Pass ",
                   assignment, is_low ? "-inf" : "inf", " for a one-sided interval, or ", assignment, "(loc ",
                   is_low ? "-" : "+", " 2 * scale) to truncate at two standard deviations"));
}

void Argument::MarkOmittedBound(Spec& spec) {
  if (auto bound = FindOmittedBound(spec)) {
    spec.parameters.push_back({*std::move(bound), std::numeric_limits<double>::quiet_NaN()});
  }
}

void ArraySnapshots::DetachArrays(Spec& spec) {
  for (Parameter& parameter : spec.parameters) {
    if (auto* array = std::get_if<Array>(&parameter.value)) DetachArray(*array);
  }
  if (spec.keys) DetachKeys(spec.keys);
}

void ArraySnapshots::DetachArray(Array& array) {
  if (array.bytes.empty() || array.owner.use_count() == 1) return;
  auto& copy = copies_[{array.bytes.data(), array.bytes.size()}];
  if (!copy) {
    auto bytes = std::make_shared_for_overwrite<std::byte[]>(array.bytes.size());
    std::ranges::copy(array.bytes, bytes.get());
    copy = std::move(bytes);
  }
  array.bytes = {copy.get(), array.bytes.size()};
  array.owner = copy;
}

void ArraySnapshots::DetachKeys(std::shared_ptr<const Keys>& keys) {
  const auto* array = std::get_if<Array>(keys.get());
  if (keys.use_count() == 1 && (array == nullptr || array->owner.use_count() == 1)) return;
  auto& copy = key_copies_[keys];
  if (!copy) {
    Keys values = *keys;
    if (array != nullptr) DetachArray(std::get<Array>(values));
    copy = std::make_shared<const Keys>(std::move(values));
  }
  keys = copy;
}

}  // namespace variate
