#include "client/cpp/command/npy.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <regex>

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "client/cpp/command/error.h"
#include "client/cpp/command/files.h"
#include "client/cpp/command/notation.h"
#include "variate/limits.h"

namespace variate::command {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kMaxHeaderBytes = 10'000;  // As in NumPy.
constexpr size_t kHeaderAlignment = 64;

// Such as "f4".
std::string ToTypeCode(DType dtype) {
  const char* kind = IsFloat(dtype) ? "f" : IsSignedInteger(dtype) ? "i" : IsUnsignedInteger(dtype) ? "u" : "b";
  return absl::StrCat(kind, SizeOf(dtype));
}

DType FromTypeCode(const std::string& code) {
  for (const DType dtype : AllDTypes()) {
    if (dtype != DType::kBFloat16 && ToTypeCode(dtype) == code) return dtype;
  }
  RejectInput("its elements are of type \"", absl::CHexEscape(code),
              "\"; save booleans, integers or float16, 32 or 64");
}

// The header is the literal of a Python dictionary.
std::string FindHeaderField(const std::string& header, const char* key, const char* value_pattern) {
  std::smatch match;
  if (!std::regex_search(header, match, std::regex(absl::StrCat("['\"]", key, "['\"] *: *", value_pattern)))) {
    RejectInput("its header has no supported value for ", key);
  }
  return match[1];
}

// Removes the header from the start of `file`.
std::string ConsumeHeader(std::string_view& file) {
  const auto consume = [&](size_t count) {
    if (file.size() < count) RejectInput("it ends within its header");
    return std::exchange(file, file.substr(count)).substr(0, count);
  };
  if (!file.starts_with(kMagic)) RejectInput("it is not a .npy file, such as numpy.save writes");
  const int version = static_cast<uint8_t>(consume(kMagic.size() + 2)[kMagic.size()]);
  if (version < 1 || version > 3) RejectInput("it has format version ", version, ", but only 1 to 3 are supported");
  const std::string_view length_bytes = consume(version == 1 ? 2 : 4);
  uint32_t length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  if (length > kMaxHeaderBytes)
    RejectInput("its header has ", length, " bytes, but at most ", kMaxHeaderBytes, " are supported");
  return std::string(consume(length));
}

void CheckSize(const Array& array) {
  if (array.shape.size() > kMaxRank)
    RejectInput("it has ", array.shape.size(), " axes, but at most ", kMaxRank, " are supported");
  Integer expected = SizeOf(array.dtype);
  for (const int64_t length : array.shape) expected = std::min<Integer>(expected * length, kMaxElements);
  if (expected != array.bytes.size()) {
    RejectInput("it has ", array.bytes.size(), " bytes of data, which is not a ", std::string(NameOf(array.dtype)),
                " array of shape (", absl::StrJoin(array.shape, ", "), ")");
  }
}

Array ToRowMajorLittleEndian(const Array& array, bool column_major, bool big_endian) {
  const int width = SizeOf(array.dtype);
  const int rank = static_cast<int>(array.shape.size());
  Shape strides(rank);
  for (int64_t i = 0, stride = width; i < rank; ++i) {
    const int64_t axis = column_major ? i : rank - 1 - i;
    strides[axis] = std::exchange(stride, stride * array.shape[axis]);
  }
  std::vector<std::byte> result(array.bytes.size());
  Shape index(rank);
  int64_t source = 0;
  for (auto element = result.begin(); element != result.end(); element += width) {
    std::copy_n(array.bytes.begin() + source, width, element);
    if (big_endian) std::reverse(element, element + width);
    for (int axis = rank - 1; axis >= 0; --axis) {
      source += strides[axis];
      if (++index[axis] < array.shape[axis]) break;
      source -= strides[axis] * std::exchange(index[axis], 0);
    }
  }
  return Array::Of(array.dtype, std::move(result), array.shape);
}

Array ParseNpy(const std::shared_ptr<const std::string>& contents) {
  std::string_view file = *contents;
  const std::string header = ConsumeHeader(file);
  const Array array{.dtype = FromTypeCode(FindHeaderField(header, "descr", R"(['"][<>|=]?([^'"]*)['"])")),
                    .shape = ParseShape(FindHeaderField(header, "shape", R"((\([^)]*\)))")),
                    .bytes = std::as_bytes(std::span(file)),
                    .owner = contents};
  CheckSize(array);
  const bool big_endian = FindHeaderField(header, "descr", R"(['"](.))") == ">";
  const bool column_major = FindHeaderField(header, "fortran_order", "(True|False)") == "True";
  return (big_endian || column_major) && !file.empty() ? ToRowMajorLittleEndian(array, column_major, big_endian)
                                                       : array;
}

}  // namespace

Array ReadNpy(const std::string& path) {
  const auto contents = std::make_shared<const std::string>(ReadFile(path));
  return WithErrorContext(path, [&] { return ParseNpy(contents); });
}

std::string MakeNpyHeader(DType dtype, const Shape& shape) {
  std::string fields = absl::StrCat("{'descr': '", SizeOf(dtype) == 1 ? "|" : "<", ToTypeCode(dtype),
                                    "', 'fortran_order': False, 'shape': (", absl::StrJoin(shape, ", "),
                                    shape.size() == 1 ? "," : "", "), }");
  const size_t unpadded = kMagic.size() + 4 + fields.size() + 1;
  fields.append(kHeaderAlignment - unpadded % kHeaderAlignment, ' ').push_back('\n');
  const std::string version_and_length = {1, 0, static_cast<char>(fields.size()),
                                          static_cast<char>(fields.size() >> 8)};
  return std::string(kMagic) + version_and_length + fields;
}

}  // namespace variate::command
