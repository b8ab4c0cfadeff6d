#pragma once

#include <grpcpp/support/byte_buffer.h>

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "variate/v1/sampler_service.pb.h"

// Parses the service's replies, leaving each tensor's data in gRPC's receive buffers.
// Generated code would copy it into a string, from which it would have to be copied again.
namespace variate {

// A SampleResponse, or one reply of a stream.
struct Reply {
  std::string algorithm;
  int64_t offset = 0;
  v1::Tensor tensor;  // Without its data.
  absl::Cord data;
};

absl::StatusOr<Reply> ParseSampleResponse(grpc::ByteBuffer& wire);
absl::StatusOr<Reply> ParseStreamResponse(grpc::ByteBuffer& wire);
absl::StatusOr<std::vector<absl::StatusOr<Reply>>> ParseBatchResponse(grpc::ByteBuffer& wire);

}  // namespace variate
