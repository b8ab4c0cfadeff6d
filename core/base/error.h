#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "variate/spec.h"

// Returns from the calling function if the status is an error.
#define VARIATE_RETURN_IF_ERROR(...)                                   \
  do {                                                                 \
    if (absl::Status error = (__VA_ARGS__); !error.ok()) return error; \
  } while (false)

// Matching the names that users type, and formatting values for error messages.
namespace variate {

// Ignores letter case and white space around `input`, and accepts '-' for '_'.
bool MatchesName(std::string_view input, std::string_view name);

// Escapes and truncates `text`, so that it is safe in a log line or a header.
std::string Quote(std::string_view text);

std::string ToString(double value);
std::string ToString(Integer value);
std::string ToString(std::span<const int64_t> shape);

// "a, b, c" from get_name(item).
template <class Items, class GetName>
std::string JoinNames(const Items& items, GetName get_name) {
  std::string text;
  for (const auto& item : items) text.append(text.empty() ? "" : ", ").append(std::invoke(get_name, item));
  return text;
}

// INVALID_ARGUMENT with the message "field = value: condition".
absl::Status InvalidArgumentError(std::string_view field, std::string_view value, std::string_view condition);

}  // namespace variate
