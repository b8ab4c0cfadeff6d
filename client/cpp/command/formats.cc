#include "client/cpp/command/formats.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <concepts>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "client/cpp/command/elements.h"
#include "client/cpp/command/error.h"
#include "client/cpp/command/npy.h"

namespace variate::command {
namespace {

struct FormatNames {
  Format format;
  const char* name;
  const char* extension;
};

constexpr FormatNames kFormats[] = {{Format::kText, "text", ".txt"},
                                    {Format::kCsv, "csv", ".csv"},
                                    {Format::kJson, "json", ".json"},
                                    {Format::kNpy, "npy", ".npy"},
                                    {Format::kRaw, "raw", ".bin"}};

// The text format aligns its columns to the widest of this many leading elements.
constexpr size_t kWidthSampleCount = 1024;

std::string_view AsChars(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// Writes each number with the fewest digits that round-trip in its type.
class Printer {
 public:
  Printer(Format format, DType dtype, const Shape& shape, OutputFile& file)
      : format_(format), dtype_(dtype), shape_(shape), index_(shape.size()), file_(&file) {
    const size_t rank = shape.size();
    for (size_t closed_axis_count = 0; closed_axis_count <= rank; ++closed_axis_count)
      separators_.push_back(MakeSeparator(closed_axis_count, rank));
    if (format == Format::kJson) file.Write(std::ranges::contains(shape, 0) ? "[]\n" : std::string(rank, '['));
  }

  void operator()(std::span<const std::byte> chunk) {
    if (format_ == Format::kText && width_ == 0 && shape_.size() > 1) {
      ForEachElement(dtype_, chunk.first(std::min(chunk.size(), kWidthSampleCount * SizeOf(dtype_))),
                     [&](auto value) { width_ = std::max(width_, FormatNumber(value).size()); });
    }
    text_.clear();
    ForEachElement(dtype_, chunk, [&](auto value) { Append(FormatNumber(value)); });
    file_->Write(text_);
  }

 private:
  // The text after an element that is the last on `closed_axis_count` axes.
  std::string MakeSeparator(size_t closed_axis_count, size_t rank) const {
    if (format_ == Format::kJson) {
      const std::string closing(closed_axis_count, ']');
      if (closed_axis_count == rank) return closing + "\n";
      return closed_axis_count == 0
                 ? ", "
                 : closing + ",\n" + std::string(rank - closed_axis_count, ' ') + std::string(closed_axis_count, '[');
    }
    if (closed_axis_count == 0 && rank > 1) return format_ == Format::kCsv ? "," : "  ";
    return format_ == Format::kText && closed_axis_count > 1 && closed_axis_count < rank ? "\n\n" : "\n";
  }

  std::string_view FormatNumber(auto value) {
    if (format_ == Format::kJson && dtype_ == DType::kBool) return value != 0 ? "true" : "false";
    if constexpr (std::floating_point<decltype(value)>) {
      // JSON has no non-finite numbers; these strings are proto3 JSON's. Many parsers read -0 as the integer 0.
      if (format_ == Format::kJson) {
        if (std::isnan(value)) return R"("NaN")";
        if (std::isinf(value)) return value > 0 ? R"("Infinity")" : R"("-Infinity")";
        if (value == 0 && std::signbit(value)) return "-0.0";
      }
    }
    return {digits_.data(), std::to_chars(digits_.begin(), digits_.end(), value).ptr};
  }

  void Append(std::string_view number) {
    if (number.size() < width_) text_.append(width_ - number.size(), ' ');
    text_ += number;
    size_t axis = shape_.size();
    while (axis > 0 && ++index_[axis - 1] == shape_[axis - 1]) index_[--axis] = 0;
    text_ += separators_[shape_.size() - axis];
  }

  Format format_;
  DType dtype_;
  Shape shape_;
  Shape index_;
  OutputFile* file_;
  std::vector<std::string> separators_;
  size_t width_ = 0;
  std::array<char, 32> digits_ = {};
  std::string text_;
};

// NumPy has no bfloat16, so a .npy file gets the same values as float32.
Sink MakeWideningSink(OutputFile& file) {
  return [&file, floats = std::vector<float>()](std::span<const std::byte> chunk) mutable {
    floats.clear();
    ForEachElement(DType::kBFloat16, chunk, [&](auto value) { floats.push_back(static_cast<float>(value)); });
    file.Write(AsChars(std::as_bytes(std::span(floats))));
  };
}

}  // namespace

Format ChooseFormat(const OutputOptions& options) {
  if (options.format) {
    const std::string name = absl::AsciiStrToLower(absl::StripAsciiWhitespace(*options.format));
    const auto* found = std::ranges::find(kFormats, name, &FormatNames::name);
    if (found == std::end(kFormats)) RejectInput("--format = \"", name, "\": must be npy, csv, json, text or raw");
    return found->format;
  }
  if (options.path.value_or("-") == "-") return Format::kText;
  const std::string extension = absl::AsciiStrToLower(std::filesystem::path(*options.path).extension().string());
  const auto* found = std::ranges::find(kFormats, extension, &FormatNames::extension);
  if (found != std::end(kFormats)) return found->format;
  if (options.path->starts_with("/dev/") && extension.empty()) return Format::kText;
  RejectInput("--out = \"", *options.path,
              "\": must end with .npy, .csv, .json, .txt or .bin, unless --format is given");
}

Sink MakeTensorSink(Format format, DType dtype, const Shape& shape, OutputFile& file) {
  double size = 1;
  for (const int64_t length : shape) size *= static_cast<double>(length);
  if (format != Format::kNpy && format != Format::kRaw) {
    file.CheckFreeSpace(2 * size);
    return Printer(format, dtype, shape, file);
  }
  if (file.is_terminal())
    RejectInput("a binary format cannot be written to a terminal; pass --out, or redirect the output");
  const DType stored = format == Format::kNpy && dtype == DType::kBFloat16 ? DType::kFloat32 : dtype;
  file.CheckFreeSpace(size * SizeOf(stored));
  if (format == Format::kNpy) file.Write(MakeNpyHeader(stored, shape));
  if (stored != dtype) return MakeWideningSink(file);
  return [&file](std::span<const std::byte> chunk) { file.Write(AsChars(chunk)); };
}

}  // namespace variate::command
