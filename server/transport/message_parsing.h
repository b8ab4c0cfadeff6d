#pragma once

#include <google/protobuf/message.h>

#include <cstdint>
#include <span>

#include "absl/status/statusor.h"

// Errors are INVALID_ARGUMENT.
namespace variate::server {

// An upper bound on the memory that parsing `wire` allocates. The length alone is no bound, since two bytes
// can encode a whole message.
absl::StatusOr<int64_t> EstimateParsedBytes(std::span<const uint8_t> wire, const google::protobuf::Descriptor& type);

absl::Status ParseMessage(std::span<const uint8_t> wire, google::protobuf::Message& message);

}  // namespace variate::server
