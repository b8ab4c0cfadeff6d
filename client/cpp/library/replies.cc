#include "client/cpp/library/replies.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/wire_format_lite.h>
#include <grpcpp/support/proto_buffer_reader.h>

#include <type_traits>

#include "absl/functional/function_ref.h"

namespace variate {
namespace {

using ::google::protobuf::internal::WireFormatLite;
namespace io = ::google::protobuf::io;

absl::Status MakeMalformedReplyError() { return absl::InternalError("the server's reply is malformed"); }

absl::Cord ShareSlices(const grpc::ByteBuffer& wire) {
  std::vector<grpc::Slice> slices;
  absl::Cord cord;
  if (!wire.Dump(&slices).ok()) return cord;
  for (grpc::Slice& slice : slices) {
    // A short slice stores its bytes inline, so it must not move while they are in use.
    auto owner = std::make_unique<grpc::Slice>(std::move(slice));
    const absl::string_view bytes(reinterpret_cast<const char*>(owner->begin()), owner->size());
    cord.Append(absl::MakeCordFromExternal(bytes, [owner = std::move(owner)] {}));
  }
  return cord;
}

class Parser {
 public:
  explicit Parser(grpc::ByteBuffer& wire) : bytes_(ShareSlices(wire)), stream_(&wire), in_(&stream_) {}

  template <class Response>
  bool ParseResponse(Reply& reply) {
    Response response;
    if (!ParseWithFieldHandler(Response::kTensorFieldNumber, response, [&] { return ParseTensor(reply); }))
      return false;
    reply.algorithm = response.algorithm();
    if constexpr (std::is_same_v<Response, v1::SampleStreamResponse>) reply.offset = response.offset();
    return true;
  }

  bool ParseBatch(std::vector<absl::StatusOr<Reply>>& replies) {
    v1::SampleBatchResponse batch;
    return ParseWithFieldHandler(v1::SampleBatchResponse::kResultsFieldNumber, batch,
                                 [&] { return ParseResult(replies.emplace_back(Reply())); });
  }

 private:
  bool ParseResult(absl::StatusOr<Reply>& reply) {
    v1::SampleResult result;
    const auto parse_response = [&] { return ParseResponse<v1::SampleResponse>(*reply); };
    if (!ParseWithFieldHandler(v1::SampleResult::kResponseFieldNumber, result, parse_response)) return false;
    if (result.error().code() != 0) {
      reply = absl::Status(static_cast<absl::StatusCode>(result.error().code()), result.error().message());
    }
    return true;
  }

  bool ParseTensor(Reply& reply) {
    return ParseWithFieldHandler(v1::Tensor::kDataFieldNumber, reply.tensor, [&] {
      reply.data = bytes_.Subcord(in_.CurrentPosition(), in_.BytesUntilLimit());
      return in_.Skip(in_.BytesUntilLimit());
    });
  }

  // Parses a message, but delegates the contents of one field to `parse_field`.
  bool ParseWithFieldHandler(int field_number, google::protobuf::MessageLite& message,
                             absl::FunctionRef<bool()> parse_field) {
    std::string other_fields;
    {
      io::StringOutputStream sink(&other_fields);
      io::CodedOutputStream out(&sink);
      while (const uint32_t tag = in_.ReadTag()) {
        if (tag != WireFormatLite::MakeTag(field_number, WireFormatLite::WIRETYPE_LENGTH_DELIMITED)) {
          if (!WireFormatLite::SkipField(&in_, tag, &out)) return false;
          continue;
        }
        const auto limit = in_.ReadLengthAndPushLimit();
        if (!parse_field() || in_.BytesUntilLimit() != 0) return false;
        in_.PopLimit(limit);
      }
    }
    return in_.ConsumedEntireMessage() && message.MergeFromString(other_fields);
  }

  absl::Cord bytes_;
  grpc::ProtoBufferReader stream_;
  io::CodedInputStream in_;
};

template <class Response>
absl::StatusOr<Reply> ParseSingleReply(grpc::ByteBuffer& wire) {
  Reply reply;
  if (!Parser(wire).ParseResponse<Response>(reply)) return MakeMalformedReplyError();
  return reply;
}

}  // namespace

absl::StatusOr<Reply> ParseSampleResponse(grpc::ByteBuffer& wire) { return ParseSingleReply<v1::SampleResponse>(wire); }

absl::StatusOr<Reply> ParseStreamResponse(grpc::ByteBuffer& wire) {
  return ParseSingleReply<v1::SampleStreamResponse>(wire);
}

absl::StatusOr<std::vector<absl::StatusOr<Reply>>> ParseBatchResponse(grpc::ByteBuffer& wire) {
  std::vector<absl::StatusOr<Reply>> replies;
  if (!Parser(wire).ParseBatch(replies)) return MakeMalformedReplyError();
  return replies;
}

}  // namespace variate
