#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <string>

#include "absl/status/statusor.h"
#include "variate/client.h"

namespace grpc {
class Channel;
}

namespace variate {

// A client's gRPC channel and the state that its calls share. Thread-safe.
class Connection {
 public:
  static absl::StatusOr<std::shared_ptr<Connection>> Create(std::string address, ConnectOptions options);
  Connection(std::string address, ConnectOptions options);

  const std::string& address() const { return address_; }
  const ConnectOptions& options() const { return options_; }

  std::shared_ptr<grpc::Channel> GetChannel() const;
  // Replaces `failed_channel` if it is still current and at least a second old. Later attempts then resolve
  // the name again and use new connections; calls in progress keep their channel.
  void ReplaceChannel(const std::shared_ptr<grpc::Channel>& failed_channel);

  void RecordReply() { has_received_reply_ = true; }
  // How long a call retries without progress. Until the first reply, the address itself may be wrong.
  std::chrono::milliseconds GetRetryTimeout() const {
    return has_received_reply_ ? options_.retry_patience : options_.connect_patience;
  }

 private:
  const std::string address_;
  const ConnectOptions options_;
  std::atomic<bool> has_received_reply_ = false;

  mutable std::mutex mutex_;
  std::shared_ptr<grpc::Channel> channel_;
  std::chrono::steady_clock::time_point channel_creation_time_ = std::chrono::steady_clock::now();
};

}  // namespace variate
