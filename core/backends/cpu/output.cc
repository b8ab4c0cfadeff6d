#include "core/backends/cpu/output.h"

#include <cstring>

#include "core/math/narrowing.h"
#include "core/simd/operand_reader.h"

namespace variate::VARIATE_TARGET {
namespace {

template <class T, class Source>
void WriteConverted(DType dtype, const Source* values, const Range& positions, std::byte* out) {
  if (positions.step == 1 && SizeOf(dtype) == sizeof(T)) {
    return ConvertRun<Source, T>(reinterpret_cast<const std::byte*>(values), positions, out);
  }
  constexpr int kBatch = 512;
  T batch[kBatch + kLanes];
  for (int64_t done = 0; done < positions.size; done += kBatch) {
    const int count = static_cast<int>(std::min<int64_t>(kBatch, positions.size - done));
    const Source* from = values + positions.at(done);
    if (positions.step == 1) {
      for (int i = 0; i < count; ++i) batch[i] = static_cast<T>(from[i]);
    } else {
      for (int i = 0; i < count; ++i) batch[i] = static_cast<T>(from[i * positions.step]);
    }
    Store(Vec<T>(0), batch + count);
    WriteAs(dtype, batch, count, out + done * SizeOf(dtype));
  }
}

}  // namespace

void WriteAs(DType dtype, void* values, int count, std::byte* out) {
  auto* bytes = static_cast<std::byte*>(values);
  const int size = SizeOf(dtype);
  for (int64_t i = 0; size < 4 && i < count; i += kLanes) {
    const U32 narrowed = NarrowBits(dtype, Load<uint32_t>(bytes + 4 * i));
    if (size == 2) {
      StoreLowBits<uint16_t>(narrowed, bytes + 2 * i);
    } else {
      StoreLowBits<uint8_t>(narrowed, bytes + i);
    }
  }
  std::memcpy(out, values, static_cast<size_t>(count) * size);
}

void WriteValues(DType dtype, const double* values, const Range& positions, std::byte* out) {
  (SizeOf(dtype) == 8 ? WriteConverted<double, double> : WriteConverted<float, double>)(dtype, values, positions, out);
}

void WriteValues(DType dtype, const uint32_t* values, const Range& positions, std::byte* out) {
  (SizeOf(dtype) == 8 ? WriteConverted<uint64_t, uint32_t> : WriteConverted<uint32_t, uint32_t>)(dtype, values,
                                                                                                 positions, out);
}

void WriteValues(DType dtype, const uint64_t* values, const Range& positions, std::byte* out) {
  (SizeOf(dtype) == 8 ? WriteConverted<uint64_t, uint64_t> : WriteConverted<uint32_t, uint64_t>)(dtype, values,
                                                                                                 positions, out);
}

}  // namespace variate::VARIATE_TARGET
