#include "server/options.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <map>

#include "core/base/cgroup.h"
#include "server/admission/call_limits.h"
#include "variate/catalogue.h"
#include "variate/engine.h"

namespace variate::server {
namespace {

constexpr int kMaxThreads = 1024;
constexpr double kMaxSeconds = 1e6;  // gRPC counts milliseconds in an int.
constexpr int64_t kMinBudgetMb = 16;
constexpr int64_t kMaxBudgetMb = int64_t{1} << 30;

void AddSeconds(CLI::App& app, const std::string& name, Duration& value, double min_seconds, const std::string& help) {
  const auto store = [&value, name, min_seconds](double seconds) {
    if (!(seconds >= min_seconds && seconds <= kMaxSeconds)) {
      throw CLI::ValidationError(name, "must be from " + CLI::detail::to_string(min_seconds) +
                                           " to 1000000 seconds, got " + CLI::detail::to_string(seconds));
    }
    value = std::chrono::round<Duration>(std::chrono::duration<double>(seconds));
  };
  app.add_option_function<double>(name, store, help)->default_str(CLI::detail::to_string(ToSeconds(value)));
}

template <class Enum>
void AddChoice(CLI::App& app, const std::string& name, Enum& value, const std::map<std::string, Enum>& choices,
               const std::string& help) {
  const auto store = [&value, choices](const std::string& choice) { value = choices.at(choice); };
  const auto default_choice = std::ranges::find(choices, value, [](const auto& choice) { return choice.second; });
  app.add_option_function<std::string>(name, store, help)
      ->transform(CLI::IsMember(choices, CLI::ignore_case))
      ->default_str(default_choice->first);
}

}  // namespace

std::variant<Options, int> ParseFlags(int argc, char** argv) {
  Options options;
  options.threads = AvailableCpus();
  int64_t budget_mb = std::max(kMinBudgetMb, GetMemoryLimitBytes() / 2 / kMiB);

  CLI::App app("Serves random tensors over gRPC: the same bytes on every device and replica.", "variate-server");
  app.set_version_flag("--version", std::string(Version()));
  app.option_defaults()->always_capture_default()->take_last();
  app.add_option("--listen", options.listen, "The service's HOST:PORT; port 0 takes a free one");
  app.add_option("--metrics_listen", options.metrics_listen, "HOST:PORT for Prometheus metrics, or 'off'");
  app.add_option("--health_listen", options.health_listen, "A plaintext HOST:PORT that serves only health checks");
  app.add_option("--threads", options.threads, "Threads that compute")->check(CLI::Range(1, kMaxThreads));
  auto* transport_threads =
      app.add_option("--transport_threads", options.transport_threads, "Threads that read and write the network")
          ->check(CLI::Range(1, kMaxThreads))
          ->default_str("half of --threads, from 1 to 8");
  AddChoice(app, "--device", options.device,
            {{"auto", DeviceChoice::kAuto}, {"cpu", DeviceChoice::kCpu}, {"cuda", DeviceChoice::kCuda}},
            "Where to compute; auto uses a GPU where that is faster");
  app.add_option("--memory_budget_mb", budget_mb, "MiB for requests, working tables and replies")
      ->check(CLI::Range(kMinBudgetMb, kMaxBudgetMb));
  AddSeconds(app, "--stall_timeout_s", options.stall_timeout, 0.1,
             "Cancels a call that takes this long to send its request, or to read one reply");
  AddSeconds(app, "--drain_s", options.drain, 0, "The longest time from SIGTERM to exit");
  AddSeconds(app, "--max_connection_age_s", options.max_connection_age, 0,
             "Asks clients to reconnect after about this long; 0 is never");
  auto* cert = app.add_option("--tls_cert", options.tls_cert, "A PEM certificate chain; turns TLS on");
  auto* key = app.add_option("--tls_key", options.tls_key, "Its PEM private key")->needs(cert);
  cert->needs(key);
  app.add_option("--tls_client_ca", options.tls_client_ca,
                 "PEM CA certificates, one of which must have signed each client's certificate")
      ->needs(cert);
  app.add_option("--token_file", options.token_file, "Bearer tokens, one per line, one of which each call must carry");
  app.add_flag("--allow_insecure", options.allow_insecure,
               "Allows listening beyond loopback without TLS and either client certificates or tokens");
  AddChoice(app, "--log_level", options.log_level,
            {{"debug", LogLevel::kDebug},
             {"info", LogLevel::kInfo},
             {"warning", LogLevel::kWarning},
             {"error", LogLevel::kError}},
            "The minimum level to log");
  // An unset shell variable must not silently disable authentication or TLS.
  for (const char* name : {"--tls_cert", "--tls_key", "--tls_client_ca", "--token_file"}) {
    app.get_option(name)->check(CLI::ExistingPath);
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help_or_version) {
    return app.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    Log(LogLevel::kError, "bad_flag", {{"cause", error.what()}, {"help", "variate-server --help"}});
    return 2;
  }
  if (options.metrics_listen == "off") options.metrics_listen.clear();
  if (transport_threads->empty()) options.transport_threads = std::clamp(options.threads / 2, 1, 8);
  options.memory_budget_bytes = budget_mb * kMiB;
  return options;
}

}  // namespace variate::server
