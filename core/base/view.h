#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "absl/container/inlined_vector.h"

namespace variate {

// The positions start, start + step, ... on one axis.
struct Range {
  int64_t start = 0;
  int64_t size = 0;
  int64_t step = 1;

  constexpr int64_t at(int64_t i) const { return start + i * step; }
  // One past the last position.
  constexpr int64_t end() const { return size == 0 ? 0 : at(size - 1) + 1; }
};

// Maps the elements of a window, counted in row-major order, to addresses: their indices in the
// whole tensor, their rows, or their offsets in a parameter's array.
struct View {
  struct Axis {
    int64_t size;
    int64_t stride;
  };

  // Adds an innermost axis, merged with the previous one if their strides allow.
  View& Append(int64_t size, int64_t stride) {
    if (size == 1) return *this;
    if (!axes.empty() && axes.back().stride == size * stride) {
      axes.back() = {axes.back().size * size, stride};
    } else {
      axes.push_back({size, stride});
    }
    return *this;
  }

  bool is_constant() const { return axes.empty() || (axes.size() == 1 && axes[0].stride == 0); }

  // Whether elements [offset, offset + count) have consecutive addresses.
  bool IsContiguous(int64_t offset, int64_t count) const {
    if (count == 1) return true;
    if (axes.empty() || axes.back().stride != 1) return false;
    return axes.size() == 1 || offset % axes.back().size + count <= axes.back().size;
  }

  int64_t GetAddress(int64_t element) const {
    if (axes.empty()) return origin;
    int64_t address = origin;
    for (size_t a = axes.size() - 1; a > 0; --a) {
      address += element % axes[a].size * axes[a].stride;
      element /= axes[a].size;
    }
    return address + element * axes[0].stride;
  }

  // Bounds on the addresses of the elements `first` to `last`. The strides must not be negative.
  std::pair<int64_t, int64_t> GetAddressBounds(int64_t first, int64_t last) const {
    int64_t inner_size = 1;
    for (const Axis& axis : axes) inner_size *= axis.size;
    int64_t min_address = origin;
    int64_t max_address = origin;
    for (const Axis& axis : axes) {
      inner_size /= axis.size;
      min_address += first / inner_size * axis.stride;
      max_address += last / inner_size * axis.stride;
      const bool wraps = first / inner_size != last / inner_size;
      first = wraps ? 0 : first % inner_size;
      last = wraps ? inner_size - 1 : last % inner_size;
    }
    return {min_address, max_address};
  }

  // Calls visit(Range) for each run of evenly spaced addresses in elements [offset, offset + count).
  template <class Visit>
  __attribute__((always_inline)) void ForEachRun(int64_t offset, int64_t count, Visit visit) const {
    if (axes.size() <= 1) return visit(Range{GetAddress(offset), count, axes.empty() ? 0 : axes[0].stride});
    const Axis inner = axes.back();
    const Axis outer = axes[axes.size() - 2];
    while (count > 0) {
      int64_t skipped = offset % inner.size;
      int64_t address = GetAddress(offset - skipped);
      for (int64_t runs = outer.size - offset / inner.size % outer.size; runs > 0 && count > 0; --runs) {
        const int64_t size = std::min(inner.size - skipped, count);
        visit(Range{address + skipped * inner.stride, size, inner.stride});
        address += outer.stride;
        offset += size;
        count -= size;
        skipped = 0;
      }
    }
  }

  int64_t origin = 0;
  absl::InlinedVector<Axis, 2> axes = {};  // Outermost first.
};

}  // namespace variate
