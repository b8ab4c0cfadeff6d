#include "server/observability/log.h"

#include <array>
#include <atomic>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "absl/time/clock.h"

#ifdef VARIATE_ABSL_LOG
#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/log/log_sink.h"
#include "absl/log/log_sink_registry.h"
#else
#include <google/protobuf/stubs/logging.h>
#include <grpc/support/log.h>
#endif

namespace variate::server {
namespace {

std::atomic<LogLevel> min_log_level = LogLevel::kInfo;

// The libraries log a peer's protocol violation as an error, so their errors are downgraded to warnings.
void LogFromLibrary(bool error, std::string message) {
  Log(error ? LogLevel::kWarning : LogLevel::kDebug, "library", {{"message", std::move(message)}});
}

#ifdef VARIATE_ABSL_LOG
class LibrarySink : public absl::LogSink {
  void Send(const absl::LogEntry& entry) override {
    LogFromLibrary(entry.log_severity() >= absl::LogSeverity::kError, std::string(entry.text_message()));
  }
};

void CaptureLibraryLogs() {
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  absl::AddLogSink(new LibrarySink);
}
#else
void CaptureLibraryLogs() {
  gpr_set_log_function(
      [](gpr_log_func_args* entry) { LogFromLibrary(entry->severity == GPR_LOG_SEVERITY_ERROR, entry->message); });
  google::protobuf::SetLogHandler([](google::protobuf::LogLevel level, const char*, int, const std::string& message) {
    LogFromLibrary(level == google::protobuf::LOGLEVEL_FATAL, message);
  });
}
#endif

}  // namespace

void StartLogging(LogLevel min_level) {
  min_log_level = min_level;
  CaptureLibraryLogs();
}

bool ShouldLog(LogLevel level) { return level >= min_log_level.load(std::memory_order_relaxed); }

void Log(LogLevel level, std::string_view event, std::initializer_list<LogField> fields) {
  if (!ShouldLog(level)) return;
  constexpr std::array kLevelNames = {"debug", "info", "warning", "error"};
  nlohmann::ordered_json entry = {{"event", event}};
  for (const LogField& field : fields) {
    std::visit([&](const auto& value) { entry[field.first] = value; }, field.second);
  }
  entry["level"] = kLevelNames[static_cast<size_t>(level)];
  entry["time"] = absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::Now(), absl::UTCTimeZone());
  const std::string line = entry.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
  std::fwrite(line.data(), 1, line.size(), stderr);
}

}  // namespace variate::server
