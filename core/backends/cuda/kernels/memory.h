#pragma once

#include <bit>

#include "core/backends/cuda/kernels/mergeable.h"
#include "core/base/element.h"
#include "core/math/narrowing.h"

// Addressing, reading operands and writing elements.
namespace variate::VARIATE_TARGET {

VARIATE_DEVICE int GetLaneIndex() { return GetThreadIndex() % kWarpSize; }
VARIATE_DEVICE int GetWarpIndex() { return GetThreadIndex() / kWarpSize; }

template <class T>
VARIATE_DEVICE T MinOf(T a, std::type_identity_t<T> b) {
  return native::Min(a, b);
}
template <class T>
VARIATE_DEVICE T MaxOf(T a, std::type_identity_t<T> b) {
  return native::Max(a, b);
}

// values[index], without indexing, which would move the array out of registers.
template <class T>
VARIATE_DEVICE T SelectOfFour(const T (&values)[4], int index) {
  const T lower = index == 0 ? values[0] : values[1];
  const T upper = index == 2 ? values[2] : values[3];
  return index < 2 ? lower : upper;
}

VARIATE_DEVICE_OUTLINE int64_t GetAddressInAnyRank(const Layout& layout, int64_t element) {
  int64_t address = layout.origin;
  VARIATE_NO_UNROLL
  for (int a = 0;; ++a) {
    const View::Axis axis = a < Layout::kInlineAxes ? layout.axes[a] : layout.outer_axes[a - Layout::kInlineAxes];
    if (a + 1 == layout.rank) return address + element * axis.stride;
    const int64_t outer = element / axis.size;
    address += (element - outer * axis.size) * axis.stride;
    element = outer;
  }
}

VARIATE_DEVICE int64_t GetAddress(const Layout& layout, int64_t element) {
  return layout.rank <= 1 ? layout.origin + element * layout.axes[0].stride : GetAddressInAnyRank(layout, element);
}

// An operand's value, as Operand describes it.
struct OperandValue {
  uint64_t bits;
  bool is_exact = true;  // False for a float that stands for an integer, but is none.
};

VARIATE_DEVICE_OUTLINE OperandValue ReadAnyDType(const std::byte* data, int64_t address, DType dtype, bool is_real) {
  return VisitElementType(dtype, [&]<class T>(T) {
    const T element = reinterpret_cast<const T*>(data)[address];
    return OperandValue{WidenElement(element, is_real),
                        is_real || kIsIntegerElement<T> || IsInt64(static_cast<double>(element))};
  });
}

VARIATE_DEVICE OperandValue ReadAtAddress(const DeviceOperand& operand, int64_t address) {
  if (operand.source == Operand::Source::kAddress) return {static_cast<uint64_t>(address)};
  return ReadAnyDType(operand.data, address, operand.dtype, operand.is_real);
}

VARIATE_DEVICE OperandValue ReadOperand(const DeviceOperand& operand, int64_t element) {
  if (operand.source == Operand::Source::kScalar) return {operand.scalar};
  return ReadAtAddress(operand, GetAddress(operand.layout, element));
}

// The key of an element's or a row's stream, into which its row number and its own key are folded.
VARIATE_DEVICE StreamKey GetStreamKey(const DeviceKeys& keys, const DeviceOperand& row_numbers, int64_t item) {
  RowId id = keys.ids == nullptr ? RowId() : keys.ids[item / keys.items_per_key - keys.first_key];
  id.low ^= ReadOperand(row_numbers, item).bits;
  return ApplyRowId(keys.key, id);
}

// A row of a parameter with row axes, read as doubles.
struct RealRow {
  VARIATE_DEVICE RealRow(const std::byte* first, DType element_dtype) : data(first), dtype(element_dtype) {}
  VARIATE_DEVICE RealRow(const DeviceOperand& operand, int64_t row)
      : data(operand.data + GetAddress(operand.layout, row) * SizeOf(operand.dtype)), dtype(operand.dtype) {}

  VARIATE_DEVICE double operator[](int64_t i) const {
    if (dtype == DType::kFloat32) return reinterpret_cast<const float*>(data)[i];
    if (dtype == DType::kFloat64) return reinterpret_cast<const double*>(data)[i];
    return std::bit_cast<double>(ReadAnyDType(data, i, dtype, true).bits);
  }

  const std::byte* data;
  DType dtype;
};

// Calls store(narrow) with the function from a sampler's value to the bits of an element of `dtype`. T has 64 bits
// for a 64-bit dtype, and otherwise 32.
template <class T, class Store>
VARIATE_DEVICE void VisitNarrowing(DType dtype, Store store) {
  const auto as = [&]<class To>(To, DType narrow_dtype) VARIATE_INLINE_LAMBDA {
    store([narrow_dtype](Vec<T> value) VARIATE_INLINE_LAMBDA {
      auto bits = ToBits(value);
      if constexpr (sizeof(T) == 4) bits = NarrowBits(narrow_dtype, bits);
      return static_cast<To>(GetFirstLane(bits));
    });
  };
  if constexpr (sizeof(T) == 8) {
    as(uint64_t{}, DType::kUint64);
  } else if constexpr (std::is_integral_v<T>) {
    if (dtype == DType::kInt32 || dtype == DType::kUint32) return as(uint32_t{}, DType::kUint32);
    dtype == DType::kInt16 || dtype == DType::kUint16 ? as(uint16_t{}, DType::kUint16) : as(uint8_t{}, DType::kUint8);
  } else {
    if (dtype == DType::kFloat32) return as(uint32_t{}, DType::kFloat32);
    dtype == DType::kBFloat16 ? as(uint16_t{}, DType::kBFloat16) : as(uint16_t{}, DType::kFloat16);
  }
}

template <class T>
VARIATE_DEVICE void StoreValue(std::byte* data, int64_t address, DType dtype, Vec<T> value) {
  VisitNarrowing<T>(dtype, [&](auto narrow) VARIATE_INLINE_LAMBDA {
    reinterpret_cast<decltype(narrow(value))*>(data)[address] = narrow(value);
  });
}

template <class T>
VARIATE_DEVICE void WriteValue(const Output& out, int64_t element, Vec<T> value) {
  StoreValue(out.data, GetAddress(out.layout, element), out.dtype, value);
}
VARIATE_DEVICE void WriteReal(const Output& out, int64_t element, F64 value) {
  out.element_bytes == 8 ? WriteValue(out, element, value) : WriteValue(out, element, Cast<float>(value));
}
VARIATE_DEVICE void WriteIndex(const Output& out, int64_t element, uint64_t index) {
  out.element_bytes == 8 ? WriteValue(out, element, U64(index))
                         : WriteValue(out, element, U32(static_cast<uint32_t>(index)));
}

// All ones are NaN in every float dtype, and -1 in the signed integers.
VARIATE_DEVICE_OUTLINE void WriteInvalid(const Output& out, int64_t element, uint32_t* invalid_flag) {
  // Without a flag, the caller has overwritten a host array after its validation.
  if (invalid_flag != nullptr) *invalid_flag = 1;
  std::byte* bytes = out.data + GetAddress(out.layout, element) * out.element_bytes;
  for (int i = 0; i < out.element_bytes; ++i) bytes[i] = out.dtype == DType::kBool ? std::byte{0} : std::byte{0xFF};
}

}  // namespace variate::VARIATE_TARGET
