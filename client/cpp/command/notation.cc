#include "client/cpp/command/notation.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <limits>
#include <optional>
#include <ranges>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "client/cpp/command/error.h"
#include "client/cpp/command/npy.h"
#include "variate/limits.h"

namespace variate::command {
namespace {

using ::absl::string_view;
using ::absl::StripAsciiWhitespace;

constexpr string_view kTextPrefix = "text:";
// Marks a slice of size 1 as a single index. The step of such a slice does not affect the bytes.
constexpr int64_t kIndexStep = int64_t{1} << 60;

std::string QuoteText(string_view text) { return absl::StrCat("\"", absl::Utf8SafeCEscape(text.substr(0, 80)), "\""); }

template <class T>
bool Fits(Integer value) {
  return value >= std::numeric_limits<T>::min() && value <= std::numeric_limits<T>::max();
}

// Whether the first character opens a bracket that the last one closes.
bool IsBracketed(string_view text) {
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    depth += (text[i] == '[' || text[i] == '(') - (text[i] == ']' || text[i] == ')');
    if (depth <= 0) return i > 0 && i + 1 == text.size();
  }
  return false;
}

// As SplitList, but "1,000" is rejected instead of parsed as 1 and 0.
std::vector<string_view> SplitNumbers(string_view text) {
  std::vector<string_view> items = SplitList(text);
  for (size_t i = 1; i < items.size(); ++i) {
    if (items[i].size() >= 3 && items[i][0] == '0' && std::ranges::all_of(items[i].substr(0, 3), absl::ascii_isdigit)) {
      RejectInput(QuoteText(text), " seems to group thousands, but commas separate numbers here");
    }
  }
  return items;
}

std::optional<Integer> TryParseInteger(string_view text) {
  Integer value;
  return absl::SimpleAtoi(text, &value) ? std::optional(value) : std::nullopt;
}

std::optional<double> TryParseReal(string_view text) {
  double value = 0;
  return absl::SimpleAtod(text, &value) ? std::optional(value) : std::nullopt;
}

// Also parses 1e9 and 2.5e3, exactly: a double would round 9.007199254740993e15.
Integer ParseExactInteger(string_view text) {
  const auto [mantissa, power] =
      std::pair<string_view, string_view>(absl::StrSplit(text, absl::MaxSplits(absl::ByAnyChar("eE"), 1)));
  const auto [integer_part, fraction] = std::pair<string_view, string_view>(absl::StrSplit(mantissa, '.'));
  const std::optional<double> estimate = TryParseReal(text);
  std::optional<Integer> value = TryParseInteger(absl::StrCat(integer_part, fraction));
  const std::optional<Integer> exponent = power.empty() ? Integer(0) : TryParseInteger(power);
  if (estimate && std::abs(*estimate) > 0x1p65) RejectInput(QuoteText(text), " does not fit 64 bits");
  if (!estimate || !value || !exponent) RejectInput(QuoteText(text), " is not an integer");
  for (Integer shift = *exponent - fraction.size(); shift != 0 && *value != 0; shift += shift > 0 ? -1 : 1) {
    if (shift < 0 && *value % 10 != 0) RejectInput(QuoteText(text), " is not an integer");
    *value = shift > 0 ? *value * 10 : *value / 10;
  }
  return *value;
}

int64_t ParseInt64(string_view text) {
  const Integer value = ParseExactInteger(text);
  if (!Fits<int64_t>(value)) RejectInput(QuoteText(text), " does not fit int64");
  return static_cast<int64_t>(value);
}

double ParseReal(string_view text) {
  const std::optional<double> value = TryParseReal(text);
  if (!value) RejectInput(QuoteText(text), " is not a number, a list of numbers or a .npy file");
  if (std::isinf(*value) && std::ranges::any_of(text, absl::ascii_isdigit))
    RejectInput(QuoteText(text), " does not fit float64");
  return *value;
}

// Whether a user may have meant a number, as with 1.5, 1e3, 0x10 or 1_000.
bool LooksNumeric(string_view text) {
  std::string plain(text);
  std::erase(plain, '_');
  return std::ranges::any_of(plain, absl::ascii_isdigit) && TryParseReal(plain);
}

PathStep ParseIntegerOrText(string_view text) {
  if (text.empty()) RejectInput("a value is empty; write text: for the empty text");
  if (absl::ConsumePrefix(&text, kTextPrefix)) return std::string(text);
  if (absl::StartsWith(text, "--"))
    RejectInput("the value is missing before ", text, "; for a text, write text:", text);
  const std::optional<Integer> integer = TryParseInteger(text);
  if (integer && (Fits<int64_t>(*integer) || Fits<uint64_t>(*integer))) return *integer;
  if (LooksNumeric(text)) {
    RejectInput(QuoteText(text), " is not a decimal integer from -2^63 to 2^64 - 1; for a text, write text:", text);
  }
  return std::string(text);
}

// Collects the numbers of nested lists. The first list at each depth sets that axis of `shape`.
void FlattenLists(string_view text, size_t axis, Shape& shape, std::vector<string_view>& numbers) {
  if (axis == kMaxRank) RejectInput("the lists are nested more than ", kMaxRank, " deep");
  const std::vector<string_view> items = SplitNumbers(text);
  if (axis == shape.size() && numbers.empty()) shape.push_back(std::ssize(items));
  if (axis >= shape.size() || shape[axis] != std::ssize(items))
    RejectInput("the rows differ in length at ", QuoteText(text));
  for (const string_view item : items) {
    if (IsBracketed(item)) {
      FlattenLists(item, axis + 1, shape, numbers);
    } else {
      if (axis + 1 != shape.size()) RejectInput("a list was expected at ", QuoteText(item));
      numbers.push_back(item);
    }
  }
}

template <class T, class Numbers>
Array MakeArray(DType dtype, const Numbers& numbers, const Shape& shape, auto convert) {
  std::vector<T> values;
  values.reserve(numbers.size());
  for (const auto& number : numbers) values.push_back(static_cast<T>(convert(number)));
  return Array::Of(dtype, std::move(values), shape);
}

ParameterValue ParseList(string_view text, ParameterKind kind) {
  Shape shape;
  std::vector<string_view> numbers;
  FlattenLists(text, 0, shape, numbers);
  if (kind == ParameterKind::kReal) return MakeArray<double>(DType::kFloat64, numbers, shape, ParseReal);
  if (std::ranges::all_of(numbers, Fits<uint64_t>, ParseExactInteger)) {
    return MakeArray<uint64_t>(DType::kUint64, numbers, shape, ParseExactInteger);
  }
  // No dtype represents 2^64, the exclusive bound of the full uint64 range, but a scalar does.
  if (std::ranges::all_of(numbers, [](string_view number) { return ParseExactInteger(number) == Integer(1) << 64; })) {
    return Integer(1) << 64;
  }
  return MakeArray<int64_t>(DType::kInt64, numbers, shape, ParseInt64);
}

// As in NumPy, a negative index counts from the end, and an out-of-range index is clamped.
Slice ParseSlice(string_view text, int64_t length) {
  std::vector<string_view> parts = absl::StrSplit(text, ':');
  if (parts.size() > 3) RejectInput(QuoteText(text), " must be start:stop or start:stop:step");
  parts.resize(3);
  for (string_view& part : parts) part = StripAsciiWhitespace(part);
  const auto parse_bound = [&](string_view part, int64_t default_index) {
    const int64_t index = part.empty() ? default_index : ParseInt64(part);
    return std::clamp<int64_t>(index < 0 ? index + length : index, 0, length);
  };
  const int64_t start = parse_bound(parts[0], 0);
  const int64_t stop = parse_bound(parts[1], length);
  const int64_t step = parts[2].empty() ? 1 : ParseInt64(parts[2]);
  if (step < 1) RejectInput("the step of ", QuoteText(text), " must be at least 1");
  if (stop <= start) return {.start = 0, .size = 0};
  const int64_t size = (stop - start - 1) / step + 1;
  return {.start = start, .size = size, .step = size == 1 ? 1 : step};
}

}  // namespace

std::vector<string_view> SplitList(string_view text) {
  text = StripAsciiWhitespace(text);
  if (IsBracketed(text)) text = StripAsciiWhitespace(text.substr(1, text.size() - 2));
  std::vector<string_view> items;
  int depth = 0;
  size_t start = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    depth += (text[i] == '[' || text[i] == '(') - (text[i] == ']' || text[i] == ')');
    if (text[i] != ',' || depth != 0) continue;
    items.push_back(StripAsciiWhitespace(text.substr(start, i - start)));
    start = i + 1;
  }
  if (start < text.size()) items.push_back(StripAsciiWhitespace(text.substr(start)));
  return items;
}

Shape ParseShape(string_view text) {
  if (StripAsciiWhitespace(text).empty()) RejectInput("the value is empty; write [] for a scalar");
  Shape shape;
  for (const string_view item : SplitNumbers(text)) {
    shape.push_back(ParseInt64(item));
    if (shape.back() < 0) RejectInput(QuoteText(item), " is negative");
  }
  return shape;
}

Seed ParseSeed(string_view text) {
  if (absl::ConsumePrefix(&text, kTextPrefix)) return std::string(text);
  text = StripAsciiWhitespace(text);
  const auto as_seed = [](auto value) { return Seed(std::move(value)); };
  const std::vector<string_view> items = SplitList(text);
  if (items.empty() || items[0] == text || !std::ranges::all_of(items, LooksNumeric)) {
    return std::visit(as_seed, ParseIntegerOrText(text));
  }
  if (SplitNumbers(text).size() != 2 ||
      !std::ranges::all_of(items, [](auto x) { return TryParseInteger(x).has_value(); })) {
    RejectInput(QuoteText(text), " is not a pair of integers; for a text, write text:", text);
  }
  return SeedPair(*TryParseInteger(items[0]), *TryParseInteger(items[1]));
}

std::string FormatGeneratedSeed(const Seed& seed) {
  if (const auto* text = std::get_if<std::string>(&seed)) return absl::StrCat(kTextPrefix, *text);
  return absl::StrFormat("%d", std::get<Integer>(seed));
}

std::vector<PathStep> ParsePath(string_view text) {
  std::vector<PathStep> path;
  if (absl::StartsWith(text, kTextPrefix)) return {ParseIntegerOrText(text)};
  if (StripAsciiWhitespace(text).empty()) return {ParseIntegerOrText("")};
  for (const string_view item : SplitList(text)) path.push_back(ParseIntegerOrText(item));
  return path;
}

ParameterValue ParseParameter(string_view text, ParameterKind kind) {
  text = StripAsciiWhitespace(text);
  const std::string path(text);
  std::error_code unused;
  if (absl::EndsWithIgnoreCase(text, ".npy")) return ReadNpy(path);
  if (IsBracketed(text) || absl::StrContains(text, ',')) return ParseList(text, kind);
  if (!TryParseReal(text) && std::filesystem::exists(path, unused)) return ReadNpy(path);
  return kind == ParameterKind::kReal ? ParameterValue(ParseReal(text)) : ParameterValue(ParseExactInteger(text));
}

std::vector<Slice> ParseWindow(string_view text, const Shape& shape) {
  std::vector<string_view> items = SplitNumbers(text);
  const auto ellipsis = std::ranges::find(items, "...");
  const size_t axes = items.size() - (ellipsis != items.end());
  if (axes > shape.size()) RejectInput(QuoteText(text), " indexes ", axes, " axes, but the shape has ", shape.size());
  if (ellipsis != items.end()) items.insert(items.erase(ellipsis), shape.size() - axes, ":");

  std::vector<Slice> window;
  for (size_t axis = 0; axis < items.size(); ++axis) {
    const int64_t length = shape[axis];
    if (absl::StrContains(items[axis], ':')) {
      window.push_back(ParseSlice(items[axis], length));
      continue;
    }
    const int64_t index = ParseInt64(items[axis]);
    if (index < -length || index >= length)
      RejectInput("index ", index, " is outside axis ", axis, ", of size ", length);
    window.push_back({.start = index < 0 ? index + length : index, .size = 1, .step = kIndexStep});
  }
  return window;
}

Shape DropIndexedAxes(Shape shape, const std::vector<Slice>& window) {
  for (const auto& [axis, slice] : window | std::views::enumerate | std::views::reverse) {
    if (slice.size == 1 && slice.step == kIndexStep) shape.erase(shape.begin() + axis);
  }
  return shape;
}

}  // namespace variate::command
