#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

// Writes one JSON object per line to stderr. Fields must not contain request data, which can include a seed.
namespace variate::server {

enum class LogLevel : uint8_t { kDebug, kInfo, kWarning, kError };

using LogField = std::pair<const char*, std::variant<std::string, int64_t, double>>;

// Also redirects gRPC's and Protobuf's messages to Log.
void StartLogging(LogLevel min_level);

bool ShouldLog(LogLevel level);
void Log(LogLevel level, std::string_view event, std::initializer_list<LogField> fields = {});

}  // namespace variate::server
