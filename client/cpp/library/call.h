#pragma once

#include <google/protobuf/message_lite.h>
#include <grpcpp/support/byte_buffer.h>

#include <chrono>
#include <memory>

#include "absl/status/statusor.h"
#include "client/cpp/library/connection.h"
#include "variate/client.h"

namespace variate {

enum class Method : uint8_t { kSample, kSampleStream, kSampleBatch, kGetServerInfo };

// One request and its retries, under the policy in docs/api.md. Every method of the service is idempotent.
class Call {
 public:
  Call(std::shared_ptr<Connection> connection, CallOptions options);
  ~Call();

  absl::StatusOr<grpc::ByteBuffer> InvokeUnary(Method method, const google::protobuf::MessageLite& request);

  // Returns the next reply of SampleStream. `request` is sent only to start or resume the stream, so its
  // offset must be the number of elements received.
  absl::StatusOr<grpc::ByteBuffer> ReadStream(const google::protobuf::MessageLite& request);
  // Resets the back-off and the retry timeout. To be called when a reply contained new elements.
  void RecordProgress() { failure_count_ = 0; }
  // To be called after the last element, so that the server records the call as successful.
  void FinishStream();

 private:
  struct Attempt;

  // Ends a failed attempt. Sleeps and returns OK if the call is to be retried; otherwise returns its error.
  absl::Status WaitBeforeRetry(const grpc::Status& failure);
  void RetainHighestSlice(const grpc::ByteBuffer& reply);

  std::shared_ptr<Connection> connection_;
  CallOptions options_;
  std::unique_ptr<Attempt> attempt_;
  int failure_count_ = 0;  // Since the last progress.
  std::chrono::steady_clock::time_point first_failure_time_;
  grpc::Slice highest_slice_;
};

}  // namespace variate
