#include "variate/dtype.h"

#include "core/base/element.h"
#include "core/base/error.h"

namespace variate {

std::span<const DType> AllDTypes() {
  using enum DType;
  static constexpr DType kAll[] = {kBool,   kInt8,   kInt16,   kInt32,    kInt64,   kUint8,  kUint16,
                                   kUint32, kUint64, kFloat16, kBFloat16, kFloat32, kFloat64};
  return kAll;
}

std::string_view NameOf(DType dtype) {
  static constexpr std::string_view kNames[] = {"bool",     "int8",    "int16",  "int32",  "int64",
                                                "uint8",    "uint16",  "uint32", "uint64", "float16",
                                                "bfloat16", "float32", "float64"};
  const size_t index = static_cast<size_t>(dtype) - 1;
  return index < std::size(kNames) ? kNames[index] : "unknown";
}

absl::StatusOr<DType> ParseDType(std::string_view name) {
  for (const DType dtype : AllDTypes()) {
    if (MatchesName(name, NameOf(dtype))) return dtype;
  }
  return InvalidArgumentError("dtype", Quote(name), "must be one of " + JoinNames(AllDTypes(), NameOf));
}

double ElementAsDouble(DType dtype, const void* data, int64_t index) {
  return VisitElementType(dtype, [&]<class T>(T) { return static_cast<double>(ReadElement<T>(data, index)); });
}

}  // namespace variate
