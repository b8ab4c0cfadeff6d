#pragma once

#include <google/protobuf/arena.h>
#include <google/protobuf/message.h>
#include <grpcpp/support/byte_buffer.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "server/transport/handler.h"

namespace variate::server {

// Parses a call's requests within the memory budget, and owns the current one.
class RequestParser {
 public:
  explicit RequestParser(Call& call) : call_(call) {}

  // Receives the serialized request.
  grpc::ByteBuffer* buffer() { return &buffer_; }
  bool is_large() const { return is_large_; }

  // Parses buffer() as a `type` and passes it to `handler`, or finishes the call with an error.
  void Parse(const google::protobuf::Message& type, Handler& handler);
  void FreeRequest() { arena_.Reset(); }

 private:
  void ParseSmallRequest(Handler& handler);
  void ParseLargeRequest(Handler& handler);
  void Dispatch(const absl::Status& parse_status, Handler& handler);

  Call& call_;
  grpc::ByteBuffer buffer_;
  bool is_large_ = false;
  int64_t reserved_bytes_ = 0;
  alignas(std::max_align_t) std::array<char, 1024> initial_block_;
  google::protobuf::Arena arena_{initial_block_.data(), initial_block_.size()};
  google::protobuf::Message* request_ = nullptr;
};

}  // namespace variate::server
