#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <exception>
#include <future>
#include <limits>
#include <memory>
#include <string>
#include <variant>

#include "server/observability/log.h"
#include "server/observability/process_memory.h"
#include "server/options.h"
#include "server/server.h"
#include "server/transport/grpc_settings.h"

namespace variate::server {
namespace {

using namespace std::chrono_literals;

// Blocks SIGTERM and SIGINT in this thread and every later one, so that they can be waited for.
class StopSignals {
 public:
  StopSignals() {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGTERM);
    sigaddset(&signals_, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  }

  // The signal's number, or -1 on timeout.
  int Wait(Duration timeout) const {
    const timespec span = {timeout / 1s, timeout % 1s / 1ns};
    return sigtimedwait(&signals_, nullptr, &span);
  }

 private:
  sigset_t signals_{};
};

// Exits within `limit` even if a long computation or a device hangs, and immediately on SIGINT.
void StopServer(std::unique_ptr<Server> server, Duration limit, const StopSignals& signals) {
  const Time deadline = Clock::now() + limit;
  const auto stopped = std::async(std::launch::async, [&] {
    server->Drain(deadline - std::min<Duration>(500ms, limit / 4));
    server.reset();
  });
  while (stopped.wait_for(10ms) != std::future_status::ready) {
    if (Clock::now() >= deadline || signals.Wait(0s) == SIGINT) {
      Log(LogLevel::kWarning, "stopped_abruptly");
      std::_Exit(EXIT_SUCCESS);
    }
  }
  Log(LogLevel::kInfo, "stopped");
}

void ConfigureAllocator() {
  // glibc raises its trim and mmap thresholds to the largest block yet freed, which avoids page faults on
  // every call. Setting them with mallopt would disable that adaptation.
  void* volatile block = operator new(8 << 20);
  operator delete(block);
  // Each further arena would reserve 64 MiB of a limited address space.
  if (GetAvailableAddressSpaceBytes() < std::numeric_limits<int64_t>::max()) mallopt(M_ARENA_MAX, 1);
}

absl::StatusOr<std::unique_ptr<Server>> StartServer(const Options& options) {
  try {
    return Server::Start(options);
  } catch (const std::exception& error) {  // An allocation or a thread creation failed.
    return absl::ResourceExhaustedError(error.what());
  }
}

int Main(int argc, char** argv) {
  const StopSignals signals;
  std::signal(SIGPIPE, SIG_IGN);
  const auto parsed = ParseFlags(argc, argv);
  if (const int* exit_code = std::get_if<int>(&parsed)) return *exit_code;
  const auto& options = std::get<Options>(parsed);
  ConfigureGrpcProcess();
  StartLogging(options.log_level);
  ConfigureAllocator();

  auto server = StartServer(options);
  if (!server.ok()) {
    Log(LogLevel::kError, "start_failed", {{"cause", std::string(server.status().message())}});
    return EXIT_FAILURE;
  }
  while (signals.Wait(1s) < 0) (*server)->ReloadCredentials();
  StopServer(*std::move(server), options.drain, signals);
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace variate::server

int main(int argc, char** argv) { return variate::server::Main(argc, argv); }
