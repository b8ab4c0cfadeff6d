// The client's messages, timeouts and reply validation, against a mock server whose element i is the byte i % 251.

#include <gmock/gmock.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/method_handler.h>
#include <gtest/gtest.h>

#include <functional>
#include <mutex>
#include <thread>

#include "client/cpp/library/address.h"
#include "tests/client_cpp/status_matchers.h"
#include "variate/client.h"
#include "variate/distributions.h"
#include "variate/v1/sampler_service.pb.h"

namespace variate {
namespace {

using ::grpc::internal::RpcMethod;
using ::std::chrono::milliseconds;
using ::testing::ElementsAre;
using ::testing::SizeIs;
using enum absl::StatusCode;

constexpr int64_t kStreamedCount = 5'000'000;
constexpr int64_t kChunkCount = 1'000'003;

Spec MakeByteSpec(int64_t count) { return dist::Integers({.high = 251}, {.shape = {count}}); }

std::vector<uint8_t> MakePattern(int64_t offset, int64_t count) {
  std::vector<uint8_t> bytes(count);
  for (uint8_t& byte : bytes) byte = offset++ % 251;
  return bytes;
}

class ScriptedServer : public grpc::Service {
 public:
  struct Step {
    int call;   // Counted from 0.
    int reply;  // Within the call.
    grpc::ServerContext& context;
    v1::SampleStreamResponse& response;  // About to be sent.
  };
  // Runs before each reply. An error ends the call instead.
  using Script = std::function<grpc::Status(const Step&)>;

  explicit ScriptedServer(Script script = [](const Step&) { return grpc::Status::OK; }) : script_(std::move(script)) {
    using Unary = grpc::internal::RpcMethodHandler<ScriptedServer, v1::SampleRequest, v1::SampleResponse>;
    using Stream =
        grpc::internal::ServerStreamingHandler<ScriptedServer, v1::SampleStreamRequest, v1::SampleStreamResponse>;
    AddMethod(new grpc::internal::RpcServiceMethod("/variate.v1.SamplerService/Sample", RpcMethod::NORMAL_RPC,
                                                   new Unary(&ScriptedServer::Sample, this)));
    AddMethod(new grpc::internal::RpcServiceMethod("/variate.v1.SamplerService/SampleStream",
                                                   RpcMethod::SERVER_STREAMING,
                                                   new Stream(&ScriptedServer::SampleStream, this)));
    int port = 0;
    server_ = grpc::ServerBuilder()
                  .AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0)
                  .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port)
                  .RegisterService(this)
                  .BuildAndStart();
    address_ = "127.0.0.1:" + std::to_string(port);
  }
  ~ScriptedServer() override { server_->Shutdown(); }

  const std::string& address() const { return address_; }
  Client Connect(const ConnectOptions& options = {.connect_patience = std::chrono::minutes(1)}) const {
    return Client::Connect(address_, options).value();
  }

  std::vector<v1::SampleStreamRequest> requests() {
    const std::lock_guard lock(mutex_);
    return requests_;
  }

 private:
  grpc::Status Sample(grpc::ServerContext* context, const v1::SampleRequest* request, v1::SampleResponse* response) {
    v1::SampleStreamRequest stream_request;
    *stream_request.mutable_request() = *request;
    return SendReplies(*context, stream_request, request->shape(0), [&](const v1::SampleStreamResponse& reply) {
      response->set_algorithm(reply.algorithm());
      *response->mutable_tensor() = reply.tensor();
    });
  }

  grpc::Status SampleStream(grpc::ServerContext* context, const v1::SampleStreamRequest* request,
                            grpc::ServerWriter<v1::SampleStreamResponse>* writer) {
    return SendReplies(*context, *request, kChunkCount,
                       [&](const v1::SampleStreamResponse& reply) { writer->Write(reply); });
  }

  grpc::Status SendReplies(grpc::ServerContext& context, const v1::SampleStreamRequest& request, int64_t chunk,
                           const std::function<void(const v1::SampleStreamResponse&)>& send) {
    std::unique_lock lock(mutex_);
    const int call = static_cast<int>(requests_.size());
    requests_.push_back(request);
    lock.unlock();
    const int64_t size = request.request().shape(0);
    int reply = 0;
    for (int64_t offset = request.offset(); offset < size; offset += chunk) {
      v1::SampleStreamResponse response;
      if (reply == 0) {
        response.set_algorithm("scripted");
        response.mutable_tensor()->set_dtype(v1::DTYPE_UINT8);
        response.mutable_tensor()->add_shape(size);
      }
      response.set_offset(offset);
      const std::vector<uint8_t> data = MakePattern(offset, std::min(chunk, size - offset));
      response.mutable_tensor()->set_data(data.data(), data.size());
      if (grpc::Status status = script_({call, reply++, context, response}); !status.ok()) return status;
      send(response);
    }
    return grpc::Status::OK;
  }

  Script script_;
  std::mutex mutex_;
  std::vector<v1::SampleStreamRequest> requests_;
  std::unique_ptr<grpc::Server> server_;
  std::string address_;
};

using Step = ScriptedServer::Step;

grpc::Status FailIf(bool condition, grpc::StatusCode code) {
  return condition ? grpc::Status(code, "as scripted") : grpc::Status::OK;
}

TEST(ProtocolTest, MakesOneCallPerDraw) {
  ScriptedServer server;
  const Client client = server.Connect();
  EXPECT_EQ(client.Sample<uint8_t>(MakeByteSpec(10)).value().values, MakePattern(0, 10));
  EXPECT_TRUE(client.Sample<uint8_t>(MakeByteSpec(kStreamedCount)).value().values == MakePattern(0, kStreamedCount));
  EXPECT_THAT(server.requests(), SizeIs(2));
}

TEST(ProtocolTest, FallsBackToStreamingWhenServerRequiresIt) {
  ScriptedServer server([](const Step& step) {
    return step.call == 0 ? grpc::Status(grpc::INVALID_ARGUMENT, "too slow. Use SampleStream") : grpc::Status::OK;
  });
  EXPECT_EQ(server.Connect().Sample<uint8_t>(MakeByteSpec(10)).value().values, MakePattern(0, 10));
}

TEST(ProtocolTest, RetriesWithTheSameSeed) {
  ScriptedServer server([](const Step& step) { return FailIf(step.call < 2, grpc::UNAVAILABLE); });
  const Tensor<uint8_t> tensor = server.Connect().Sample<uint8_t>(MakeByteSpec(10)).value();
  ASSERT_THAT(server.requests(), SizeIs(3));
  for (const auto& sent : server.requests()) EXPECT_EQ(tensor.spec.seed, Seed(sent.request().seed().integer()));
}

TEST(ProtocolTest, ResumesAtOffsetWithFirstAlgorithm) {
  ScriptedServer server([](const Step& step) { return FailIf(step.reply == 2, grpc::UNAVAILABLE); });
  EXPECT_TRUE(server.Connect().Sample<uint8_t>(MakeByteSpec(kStreamedCount)).value().values ==
              MakePattern(0, kStreamedCount));
  std::vector<std::pair<int64_t, std::string>> starts;
  for (const auto& sent : server.requests()) starts.emplace_back(sent.offset(), sent.request().algorithm());
  EXPECT_THAT(starts, ElementsAre(std::pair(0, ""), std::pair(2 * kChunkCount, "scripted"),
                                  std::pair(4 * kChunkCount, "scripted")));
}

TEST(ProtocolTest, FailsAfterRetryTimeoutWithoutProgress) {
  ScriptedServer server([](const Step& step) { return FailIf(step.call > 0 || step.reply > 0, grpc::UNAVAILABLE); });
  EXPECT_THAT(
      server.Connect({.retry_patience = milliseconds(100)}).Sample<uint8_t>(MakeByteSpec(kStreamedCount)).status(),
      HasError(kUnavailable, server.address()));
}

TEST(ProtocolTest, DeadlineInterruptsBackoff) {
  ScriptedServer server([](const Step& step) {
    step.context.AddTrailingMetadata("grpc-retry-pushback-ms", "3600000");
    return FailIf(true, grpc::RESOURCE_EXHAUSTED);
  });
  const Client client = server.Connect({.retry_patience = std::chrono::hours(2)});
  const CallOptions options{.deadline = std::chrono::system_clock::now() + milliseconds(200)};
  EXPECT_EQ(client.Sample<uint8_t>(MakeByteSpec(10), options).status().code(), kDeadlineExceeded);
}

TEST(ProtocolTest, CancellationEndsCallWithoutReply) {
  for (const int64_t size : {int64_t{10}, kStreamedCount}) {
    std::stop_source source;
    ScriptedServer server([&](const Step& step) {
      source.request_stop();
      while (!step.context.IsCancelled()) std::this_thread::sleep_for(milliseconds(1));
      return grpc::Status::CANCELLED;
    });
    EXPECT_EQ(server.Connect().Sample<uint8_t>(MakeByteSpec(size), {.stop = source.get_token()}).status().code(),
              kCancelled);
    EXPECT_THAT(server.requests(), SizeIs(1));
  }
}

TEST(ProtocolTest, RejectsInconsistentReplies) {
  using Corruption = void (*)(v1::SampleStreamResponse&);
  const std::pair<int64_t, Corruption> cases[] = {
      {10, [](auto& reply) { reply.mutable_tensor()->mutable_data()->pop_back(); }},
      {10, [](auto& reply) { reply.mutable_tensor()->mutable_data()->push_back(0); }},
      {10, [](auto& reply) { reply.mutable_tensor()->set_dtype(v1::DTYPE_INT8); }},
      {10, [](auto& reply) { reply.mutable_tensor()->add_shape(-1); }},
      {kStreamedCount, [](auto& reply) { reply.set_offset(0); }},
      {kStreamedCount, [](auto& reply) { reply.set_algorithm(std::to_string(reply.offset())); }},
  };
  for (const auto& [size, corrupt] : cases) {
    ScriptedServer server([corrupt = corrupt](const Step& step) {
      corrupt(step.response);
      return grpc::Status::OK;
    });
    EXPECT_THAT(server.Connect().Sample<uint8_t>(MakeByteSpec(size)).status(),
                HasError(kInternal, "the server's reply"));
  }
}

TEST(ProtocolTest, BalancesOverReplicasAndFailsOver) {
  auto first = std::make_unique<ScriptedServer>();
  ScriptedServer second;
  const Client client = Client::Connect("ipv4:" + first->address() + "," + second.address()).value();
  while (first->requests().size() < 5 || second.requests().size() < 5) client.Sample<uint8_t>(MakeByteSpec(1)).value();
  first.reset();
  for (int i = 0; i < 10; ++i) EXPECT_EQ(client.Sample<uint8_t>(MakeByteSpec(3)).value().values, MakePattern(0, 3));
}

TEST(ProtocolTest, ErrorNamesUnreachableAddress) {
  const std::string address = "unix:" + testing::TempDir() + "variate-test-missing-socket";
  const Client client = Client::Connect(address, {.connect_patience = milliseconds(100)}).value();
  EXPECT_THAT(client.Sample<uint8_t>(MakeByteSpec(10)).status(), HasError(kUnavailable, address));
  EXPECT_THAT(client.Sample<uint8_t>(MakeByteSpec(kStreamedCount)).status(), HasError(kUnavailable, address));
  for (const auto& result : client.SampleBatch<uint8_t>(std::vector(10'000, MakeByteSpec(kChunkCount)))) {
    ASSERT_THAT(result.status(), HasError(kUnavailable, address));
  }
}

TEST(ProtocolTest, SendsTrimmedBearerToken) {
  ScriptedServer server([](const Step& step) {
    const auto header = step.context.client_metadata().find("authorization");
    return FailIf(header == step.context.client_metadata().end() || header->second != "Bearer abc",
                  grpc::UNAUTHENTICATED);
  });
  EXPECT_EQ(server.Connect({.token = " abc\r\n"}).Sample<uint8_t>(MakeByteSpec(1)).status(), absl::OkStatus());
  EXPECT_THAT(Client::Connect(server.address(), {.token = "a\nb"}).status(), HasError(kInvalidArgument, "token"));
}

// Connect makes no call, so nothing is sent to these targets.
TEST(ConnectTest, AllowsPlaintextTokenOnlyForLoopbackTargets) {
  for (const char* target :
       {"LocalHost", "localhost:1", "127.1.2.3:1", "[::1]:1", "[0:0::1]:1", "[::ffff:127.0.0.1]:1",
        "dns:///localhost:1", "dns:127.0.0.1:1", "ipv4:127.0.0.1:1,127.0.0.2:1", "ipv6:[::1]:1", "unix:socket"}) {
    EXPECT_TRUE(IsLoopbackTarget(target)) << target;
  }
  for (const char* target : {"localhost.invalid:1", "127.0.0.1.invalid:1", "127.999.0.1:1", "[2001:db8::1]:1",
                             "ipv4:127.0.0.1:1,192.0.2.1:1", "dns://127.0.0.1:1/variate.invalid:1", "localhost:1/x"}) {
    EXPECT_FALSE(IsLoopbackTarget(target)) << target;
  }
  EXPECT_THAT(Client::Connect("variate.invalid:1", {.token = "abc"}).status(),
              HasError(kInvalidArgument, "unencrypted"));
  EXPECT_TRUE(Client::Connect("variate.invalid:1", {.token = "abc", .allow_plaintext_token = true}).ok());
}

TEST(ConnectTest, RejectsRootCertificatesWithoutCertificate) {
  const ScriptedServer server;
  for (const char* pem : {"", "\r\n", "# no certificate\n"}) {
    EXPECT_THAT(Client::Connect(server.address(), {.tls = TlsOptions{.root_certificates = pem}}).status(),
                HasError(kInvalidArgument, "root_certificates"));
  }
  EXPECT_TRUE(Client::Connect(server.address(), {.tls = TlsOptions{}}).ok());
}

}  // namespace
}  // namespace variate
