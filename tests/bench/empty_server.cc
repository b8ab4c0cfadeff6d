// Measures the cost of gRPC alone, with the server's speed settings: one completion-queue thread that answers
// every call with the same precomputed replies. Prints its port.
// Usage: empty_server BYTES_PER_REPLY REPLIES_PER_CALL
#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <iostream>
#include <string>

#include "server/transport/grpc_settings.h"

namespace {

struct ServerState {
  grpc::Slice reply;
  int replies_per_call;
  grpc::AsyncGenericService service = {};
  std::unique_ptr<grpc::ServerCompletionQueue> queue = nullptr;
};

class Call {
 public:
  explicit Call(ServerState& state) : state_(state), remaining_replies_(state.replies_per_call) {
    state.service.RequestCall(&context_, &stream_, state.queue.get(), state.queue.get(), this);
  }

  // Starts the next operation, or returns false if there is none.
  bool StartNextOperation() {
    if (!accepted_) {
      accepted_ = true;
      new Call(state_);
      stream_.Read(&request_, this);
      return true;
    }
    if (remaining_replies_ == 0) return false;
    const grpc::ByteBuffer reply(&state_.reply, 1);
    --remaining_replies_ > 0 ? stream_.Write(reply, this) : stream_.WriteAndFinish(reply, {}, grpc::Status::OK, this);
    return true;
  }

 private:
  ServerState& state_;
  int remaining_replies_;
  bool accepted_ = false;
  grpc::GenericServerContext context_;
  grpc::GenericServerAsyncReaderWriter stream_{&context_};
  grpc::ByteBuffer request_;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  variate::server::ConfigureGrpcProcess();
  ServerState state = {grpc::Slice(std::string(std::stoul(argv[1]), '\0')), std::stoi(argv[2])};
  grpc::ServerBuilder builder;
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
  int port = 0;
  builder.AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port);
  builder.RegisterAsyncGenericService(&state.service);
  state.queue = builder.AddCompletionQueue();
  const auto server = builder.BuildAndStart();
  for (int i = 0; i < 200; ++i) new Call(state);
  std::cout << port << '\n' << std::flush;

  void* tag = nullptr;
  for (bool ok = false; state.queue->Next(&tag, &ok);) {
    auto* const call = static_cast<Call*>(tag);
    if (!ok || !call->StartNextOperation()) delete call;
  }
}
