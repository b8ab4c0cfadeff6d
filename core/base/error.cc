#include "core/base/error.h"

#include <algorithm>
#include <charconv>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace variate {

bool MatchesName(std::string_view input, std::string_view name) {
  if (input == name) return true;
  return std::ranges::equal(absl::StripAsciiWhitespace({input.data(), input.size()}), name,
                            [](char a, char b) { return (a == '-' ? '_' : absl::ascii_tolower(a)) == b; });
}

std::string Quote(std::string_view text) {
  constexpr size_t kMaxLength = 60;
  return absl::StrFormat("\"%s%s\"", absl::CHexEscape({text.data(), std::min(text.size(), kMaxLength)}),
                         text.size() > kMaxLength ? "..." : "");
}

std::string ToString(double value) {
  char digits[32];
  return {digits, std::to_chars(digits, std::end(digits), value).ptr};
}

std::string ToString(Integer value) { return absl::StrFormat("%d", value); }

std::string ToString(std::span<const int64_t> shape) { return "[" + absl::StrJoin(shape, ", ") + "]"; }

absl::Status InvalidArgumentError(std::string_view field, std::string_view value, std::string_view condition) {
  return absl::InvalidArgumentError(absl::StrFormat("%s = %s: %s", field, value, condition));
}

}  // namespace variate
