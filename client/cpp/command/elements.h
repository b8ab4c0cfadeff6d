#pragma once

#include <cstdint>
#include <span>
#include <type_traits>

#include "core/base/element.h"
#include "variate/dtype.h"

namespace variate::command {

// Calls `visit` with each element as an arithmetic value: a bool as 0 or 1, and a 16-bit float as a float.
template <class Visit>
void ForEachElement(DType dtype, std::span<const std::byte> bytes, Visit visit) {
  VisitElementType(dtype, [&]<class T>(T) {
    for (int64_t i = 0; i < std::ssize(bytes) / int64_t{sizeof(T)}; ++i) {
      if constexpr (std::is_arithmetic_v<T>) {
        visit(ReadElement<T>(bytes.data(), i));
      } else if constexpr (sizeof(T) == 1) {
        visit(ReadElement<uint8_t>(bytes.data(), i));
      } else {
        visit(static_cast<float>(ReadElement<T>(bytes.data(), i)));
      }
    }
  });
}

}  // namespace variate::command
