#include "core/simd/operand_reader.h"

namespace variate::VARIATE_TARGET {
namespace {

template <class From, class To>
__attribute__((flatten)) void Convert(const std::byte* data, const View& view, int64_t offset, int64_t count,
                                      void* out) {
  // A repeated run is converted once, and then copied.
  const int64_t period = view.axes.size() == 2 && view.axes[0].stride == 0 ? std::min(view.axes[1].size, count) : count;
  view.ForEachRun(offset, period, [data, to = static_cast<std::byte*>(out)](Range run) mutable {
    ConvertRun<From, To>(data, run, to);
    to += run.size * sizeof(To);
  });
  for (int64_t done = period; done < count; done *= 2) {
    std::memcpy(static_cast<To*>(out) + done, out, std::min(done, count - done) * sizeof(To));
  }
}

auto GetConverter(DType dtype, bool is_real) {
  return VisitElementType(dtype, [is_real]<class T>(T) { return is_real ? Convert<T, double> : Convert<T, uint64_t>; });
}

// For two axes, of which the inner is shorter than a vector. Each lane advances by kLanes elements at a time.
void ReadShortRunAddresses(const View& view, int64_t offset, int count, uint64_t* out) {
  const View::Axis outer = view.axes[0];
  const View::Axis inner = view.axes[1];
  int64_t first_columns[kLanes];
  for (int64_t lane = 0, row = offset / inner.size, column = offset % inner.size; lane < kLanes; ++lane) {
    first_columns[lane] = column;
    out[lane] = view.origin + row * static_cast<uint64_t>(outer.stride) + column * inner.stride;
    if (++column == inner.size) column = 0, ++row;
  }
  const int64_t column_step = kLanes % inner.size;
  const uint64_t step = kLanes / inner.size * static_cast<uint64_t>(outer.stride) + column_step * inner.stride;
  const uint64_t carry = outer.stride - inner.size * inner.stride;
  I64 columns = Load<int64_t>(first_columns);
  U64 addresses = Load<uint64_t>(out);
  for (int i = kLanes; i < count; i += kLanes) {
    const auto wraps = columns >= inner.size - column_step;
    columns = columns + Select(wraps, I64(column_step - inner.size), column_step);
    addresses = addresses + Select(wraps, U64(step + carry), step);
    Store(addresses, out + i);
  }
  Store(U64(out[count - 1]), out + count);
}

}  // namespace

__attribute__((flatten)) void ReadAddresses(const View& view, int64_t offset, int count, uint64_t* out) {
  if (view.axes.size() == 2 && view.axes[1].size < kLanes) return ReadShortRunAddresses(view, offset, count, out);
  const U64 steps = Iota<uint64_t>(0) * static_cast<uint64_t>(view.axes.empty() ? 0 : view.axes.back().stride);
  view.ForEachRun(offset, count, [&](Range run) {
    for (int64_t i = 0; i < run.size; i += kLanes) Store(steps + run.at(i), out + i);
    out += run.size;
  });
  Store(U64(out[-1]), out);
}

void ReadOperand(const Operand& operand, int64_t offset, int count, uint64_t* out) {
  if (operand.source == Operand::Source::kAddress) return ReadAddresses(operand.view, offset, count, out);
  if (operand.source == Operand::Source::kScalar) {
    for (int i = 0; i < count; ++i) out[i] = operand.scalar;
  } else {
    GetConverter(operand.dtype, operand.is_real)(operand.data, operand.view, offset, count, out);
  }
  Store(U64(out[count - 1]), out + count);
}

void ReadReals(const Operand& array, int64_t address, int64_t count, double* out) {
  GetConverter(array.dtype, true)(array.data, {0, {{address + count, 1}}}, address, count, out);
}

void ReadRows(const Operand& rows, int64_t first, int64_t count, int64_t width, double* out) {
  const View values = View(rows.view).Append(width, 1);
  GetConverter(rows.dtype, true)(rows.data, values, first * width, count * width, out);
}

}  // namespace variate::VARIATE_TARGET
