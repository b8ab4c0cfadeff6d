#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "variate/spec.h"

// The client's checks of a Spec, which precede the choice between the engine and a server.
namespace variate {

// Rejects a Spec that a message or a receipt cannot represent, or that `dist` marked as ambiguous.
absl::Status ValidateSpec(const Spec& spec);

// The name of the omitted bound, if `spec` is a truncated_normal with exactly one of `low` and `high`.
std::optional<std::string> FindOmittedBound(const Spec& spec);

// The error for that bound. A parameter is spelled `prefix`, its name, `separator` and its value.
absl::Status MakeOmittedBoundError(const std::string& bound, const std::string& prefix, const std::string& separator);

// Copies the arrays and keys that the caller can still modify, so that results and receipts do not alias them.
class ArraySnapshots {
 public:
  // An array that several specs share is copied once. Throws std::bad_alloc.
  void DetachArrays(Spec& spec);

 private:
  void DetachArray(Array& array);
  void DetachKeys(std::shared_ptr<const Keys>& keys);

  std::map<std::shared_ptr<const Keys>, std::shared_ptr<const Keys>> key_copies_;
  std::map<std::pair<const std::byte*, size_t>, std::shared_ptr<const std::byte[]>> copies_;
};

}  // namespace variate
