#include "server/transport/message_parsing.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "server/admission/call_limits.h"

namespace variate::server {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::internal::WireFormatLite;

constexpr int64_t kBytesPerMessage = 256;
constexpr int64_t kBytesPerField = 64;
constexpr int64_t kBytesPerVarint = 32;  // A repeated field doubles as it grows, and an arena frees nothing.

absl::Status MalformedMessageError(const Descriptor& type) {
  return absl::InvalidArgumentError(
      absl::StrCat("the request is not a valid ", type.full_name(), " message; string fields must be UTF-8"));
}

struct SizeEstimate {
  int64_t bytes = 0;
  int64_t messages = 0;
};

bool HoldsVarints(const FieldDescriptor& field) {
  const auto type = static_cast<WireFormatLite::FieldType>(field.type());
  return field.is_repeated() && WireFormatLite::WireTypeForFieldType(type) == WireFormatLite::WIRETYPE_VARINT;
}

// No message of the service contains its own type, so the recursion is shallow.
bool AddFieldSizes(std::span<const uint8_t> wire, const Descriptor& type, SizeEstimate& estimate) {
  google::protobuf::io::CodedInputStream input(wire.data(), static_cast<int>(wire.size()));
  while (const uint32_t tag = input.ReadTag()) {
    estimate.bytes += kBytesPerField;
    const WireFormatLite::WireType wire_type = WireFormatLite::GetTagWireType(tag);
    if (wire_type != WireFormatLite::WIRETYPE_LENGTH_DELIMITED) {
      if (wire_type == WireFormatLite::WIRETYPE_START_GROUP || !WireFormatLite::SkipField(&input, tag)) return false;
      continue;
    }
    int length = 0;
    if (!input.ReadVarintSizeAsInt(&length) || !input.Skip(length)) return false;
    const auto contents = wire.subspan(input.CurrentPosition() - length, length);
    const FieldDescriptor* field = type.FindFieldByNumber(WireFormatLite::GetTagFieldNumber(tag));
    if (field && field->message_type()) {
      estimate.bytes += kBytesPerMessage;
      if (++estimate.messages > kMaxRequestMessages || !AddFieldSizes(contents, *field->message_type(), estimate))
        return false;
    } else if (field && HoldsVarints(*field)) {
      estimate.bytes += kBytesPerVarint * std::ranges::count_if(contents, [](uint8_t byte) { return byte < 0x80; });
    } else {
      estimate.bytes += length;
    }
  }
  return input.ConsumedEntireMessage();
}

}  // namespace

absl::StatusOr<int64_t> EstimateParsedBytes(std::span<const uint8_t> wire, const Descriptor& type) {
  SizeEstimate estimate;
  if (AddFieldSizes(wire, type, estimate)) return estimate.bytes;
  if (estimate.messages <= kMaxRequestMessages) return MalformedMessageError(type);
  return absl::InvalidArgumentError(
      absl::StrCat("the number of nested messages exceeds max_request_messages = ", kMaxRequestMessages));
}

absl::Status ParseMessage(std::span<const uint8_t> wire, google::protobuf::Message& message) {
  if (message.ParseFromArray(wire.data(), static_cast<int>(wire.size()))) return absl::OkStatus();
  return MalformedMessageError(*message.GetDescriptor());
}

}  // namespace variate::server
