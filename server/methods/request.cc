#include "server/methods/request.h"

#include "absl/strings/str_cat.h"
#include "proto/convert.h"

namespace variate::server {

absl::StatusOr<Spec> ConvertToSpec(const v1::SampleRequest& request, const StopCheck& stop) {
  if (!v1::Encoding_IsValid(request.encoding())) {
    return absl::InvalidArgumentError(
        absl::StrCat("encoding = ", static_cast<int>(request.encoding()), ": must be ENCODING_VALUES or ENCODING_RAW"));
  }
  return ToSpec(request, nullptr, stop);
}

absl::Status CheckStreamRange(const v1::SampleStreamRequest& request, const Plan& plan) {
  if (request.offset() < 0 || request.offset() > plan.size()) {
    return absl::InvalidArgumentError(
        absl::StrCat("offset = ", request.offset(), ": must be from 0 to the window's size, ", plan.size()));
  }
  if (request.max_chunk_elements() < 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("max_chunk_elements = ", request.max_chunk_elements(), ": must not be negative"));
  }
  return absl::OkStatus();
}

}  // namespace variate::server
