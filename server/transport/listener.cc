#include "server/transport/listener.h"

#include <grpc/grpc.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/server_builder.h>

#include <algorithm>
#include <chrono>
#include <future>
#include <utility>

#include "server/admission/call_limits.h"

namespace variate::server {
namespace {

using namespace std::chrono_literals;

// For the last replies to leave the kernel's buffers.
constexpr Duration kLingerTimeout = 1s;

void ConfigureBuilder(grpc::ServerBuilder& builder, const TransportOptions& options) {
  const auto set_time = [&](const char* name, Duration value) {
    builder.AddChannelArgument(name, static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(value).count()));
  };
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);  // Otherwise a second server could bind the same port.
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);

  // gRPC sizes flow-control windows from the bandwidth-delay product. The quota shrinks them under memory
  // pressure, and bounds the data that no call reads. It exceeds the budget so that EventLoop::LimitUploads,
  // whose rejections carry a retry hint, acts first.
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(options.memory_budget_bytes + kMaxRequestBytes));
  // A compressed request could expand a thousandfold before it is budgeted.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);

  // Detects dead peers, and permits the keepalive pings of clients.
  set_time(GRPC_ARG_KEEPALIVE_TIME_MS, 60s);
  set_time(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, std::max<Duration>(options.stall_timeout, 20s));
  set_time(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5s);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);

  if (options.max_connection_age > 0s) set_time(GRPC_ARG_MAX_CONNECTION_AGE_MS, options.max_connection_age);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Listener>> Listener::Open(const Address& address,
                                                         const std::shared_ptr<grpc::ServerCredentials>& credentials,
                                                         std::vector<Route> routes, int thread_count,
                                                         Resources& resources) {
  std::unique_ptr<Listener> listener(new Listener(std::move(routes)));
  grpc::ServerBuilder builder;
  ConfigureBuilder(builder, resources.options);
  int port = 0;
  builder.AddListeningPort(address.ToString(), credentials, &port);
  builder.RegisterAsyncGenericService(&listener->service_);
  for (int i = 0; i < thread_count; ++i) {
    listener->loops_.emplace_back(resources, listener->routes_, listener->service_, builder.AddCompletionQueue());
  }
  listener->server_ = builder.BuildAndStart();
  if (!listener->server_) return absl::UnavailableError("cannot listen on " + address.ToString());
  listener->address_ = address.WithPort(port);
  for (EventLoop& loop : listener->loops_) loop.Start();
  return listener;
}

Listener::~Listener() {
  if (server_) server_->Shutdown(std::chrono::system_clock::now());
  for (EventLoop& loop : loops_) loop.Stop();
}

int Listener::CountOpenCalls() const {
  int count = 0;
  for (const EventLoop& loop : loops_) count += loop.open_call_count();
  return count;
}

void Listener::Close(Time deadline) {
  const auto closed = std::async(std::launch::async, [this] { server_->Shutdown(); });
  // gRPC also waits for each client to disconnect, and an idle client may not read the GOAWAY.
  Time last_busy = Clock::now();
  while (closed.wait_for(10ms) != std::future_status::ready) {
    const Time now = Clock::now();
    if (CountOpenCalls() > 0) last_busy = now;
    if (now >= std::min(deadline, last_busy + kLingerTimeout)) grpc_server_cancel_all_calls(server_->c_server());
  }
}

}  // namespace variate::server
