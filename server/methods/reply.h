#pragma once

#include <google/protobuf/message_lite.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/slice.h>

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "variate/plan.h"
#include "variate/v1/sampler_service.pb.h"

namespace variate::server {

// Whether a reply needs other bytes than the engine's. Lists of float32, float64 and bool do not.
bool NeedsTranscoding(DType dtype, v1::Encoding encoding);
inline constexpr double kTranscodingNsPerElement = 5;

// These bounds never depend on the values drawn.
int GetMaxEncodedBytesPerElement(DType dtype, v1::Encoding encoding);
int64_t GetMaxReplyBytes(const Plan& plan, v1::Encoding encoding);  // Saturates at INT64_MAX.
int64_t GetMaxReplyBytes(const absl::Status& error);

absl::Status ReplyTooLargeError(const Shape& shape);

grpc::ByteBuffer Serialize(const google::protobuf::MessageLite& message);

// Computed elements of a plan, inside a buffer.
struct Elements {
  const Plan& plan;
  v1::Encoding encoding;
  const grpc::Slice& buffer;
  size_t first_byte;
  int64_t count;
};

// Writes a reply in Protobuf's wire format, around the engine's buffers instead of copying them.
class ReplyWriter {
 public:
  // Preallocates `copied_bytes`.
  explicit ReplyWriter(size_t copied_bytes = 512) { pending_.reserve(copied_bytes); }

  // A SampleResponse.
  void WriteSample(const Elements& elements);
  // A SampleStreamResponse.
  void WriteChunk(const Elements& elements, int64_t offset, bool first);
  // One result of a SampleBatchResponse.
  void AddResult(const Elements& elements);
  void AddResult(const absl::Status& error);

  grpc::ByteBuffer Finish() &&;

 private:
  class Body;

  void Append(const Body& body);
  void AppendSized(const google::protobuf::MessageLite& message);  // Requires a prior ByteSizeLong.
  void AppendVarint(uint64_t value);
  void OpenField(int field, size_t length);
  void CloseSlice();

  absl::InlinedVector<grpc::Slice, 2> slices_;
  std::string pending_;  // Copied bytes that follow slices_.
};

}  // namespace variate::server
