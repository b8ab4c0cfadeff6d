#pragma once

#include "core/base/view.h"
#include "core/distributions/brownian.h"

namespace variate::VARIATE_TARGET {

// Adjacent positions of one Brownian path, level by level, with an interval in each lane. T is the normals' type.
template <class T>
class BisectionLevels {
 public:
  static constexpr int kMaxPositions = 4096;

  // Returns the values, padded to a whole vector. draw_normals(dimensions, out) writes the row's normals.
  template <class Times, class DrawNormals>
  double* Compute(int64_t step_count, const Range& positions, const Times& get_time, DrawNormals draw_normals) {
    const auto first_step = static_cast<double>(positions.start + 1);
    const auto last_step = static_cast<double>(positions.end());
    draw_normals({0, 1}, normals_);
    Ends* from = &ends_[0];
    Ends* to = &ends_[1];
    const double end_time = get_time(step_count);
    from->Set(0, 0, 0, 0);
    from->Set(1, static_cast<double>(step_count), end_time,
              Brownian::Bridge<double>::ToEnd(end_time).Draw(0, 0, normals_[0]));

    // The intervals [begin, end) of `from` cover the positions. The first is `node`.
    int64_t begin = 0;
    int64_t end = 1;
    for (int64_t node = 1, level_start = 1; level_start < step_count; level_start *= 2) {
      const auto left = static_cast<int64_t>(from->steps[begin]);
      const bool is_full = 2 * level_start <= step_count;
      const int64_t middle_count =
          is_full ? end - begin : static_cast<int64_t>(from->steps[end]) - left - (end - begin);
      if (middle_count > 0)
        draw_normals({Brownian::Interval{left, left, node}.GetDimension(step_count), middle_count}, normals_);
      Store(Vec<T>(0), normals_ + middle_count);
      from->Pad(end);
      for (int64_t i = begin; i < end; i += kLanes) Bisect(*from, i, i - begin, is_full, get_time, *to);
      end = 2 * (end - begin);
      to->Set(end, from->steps[begin + end / 2], from->times[begin + end / 2], from->values[begin + end / 2]);
      std::swap(from, to);
      begin = 0;
      if (!is_full) break;
      if (from->steps[1] < first_step) begin = 1;
      if (from->steps[end - 1] >= last_step) --end;
      node = 2 * node + begin;
    }

    // An interval without a middle has repeated its left end, so the first copy is written last.
    const auto origin = static_cast<int64_t>(from->steps[begin]);
    for (int64_t i = end; i >= begin; --i) to->values[static_cast<int64_t>(from->steps[i]) - origin] = from->values[i];
    double* values = to->values + (positions.start + 1 - origin);
    Store(F64(0), values + positions.size);
    return values;
  }

 private:
  // Before the last level, each interval may have a length of 1.
  static constexpr int kCapacity = 2 * kMaxPositions + 4 * kLanes + 8;

  // The ends of adjacent intervals.
  struct Ends {
    void Set(int64_t i, double step, double time, double value) {
      steps[i] = step;
      times[i] = time;
      values[i] = value;
    }
    // The lanes past the last interval get empty ones.
    void Pad(int64_t last) {
      for (double* array : {steps, times, values}) Store(F64(array[last]), array + last + 1);
    }

    double steps[kCapacity];
    double times[kCapacity];
    double values[kCapacity];
  };

  // Bisects the intervals from `i` on, which is the level's `rank`-th.
  template <class Times>
  VARIATE_INLINE void Bisect(const Ends& from, int64_t i, int64_t rank, bool is_full, const Times& get_time,
                             Ends& to) const {
    const F64 left = Load<double>(from.steps + i);
    const F64 middle = left + Floor((Load<double>(from.steps + i + 1) - left) * 0.5);
    // As in Brownian::Interval::GetDimension.
    const F64 normal_index = Max(left - from.steps[i - rank] - Iota(static_cast<double>(rank)), 0);
    const Vec<T> normal = is_full ? Load<T>(normals_ + rank)
                                  : Gather(normals_, BitCast<uint32_t>(Cast<int32_t>(Cast<float>(normal_index))));
    const F64 left_time = Load<double>(from.times + i);
    const F64 left_value = Load<double>(from.values + i);
    const F64 time = get_time(middle);
    const F64 value = Brownian::Bridge<F64>::Between(left_time, time, Load<double>(from.times + i + 1))
                          .Draw(left_value, Load<double>(from.values + i + 1), Cast<double>(normal));
    StoreInterleaved<double>({left, middle}, to.steps + 2 * rank);
    StoreInterleaved<double>({left_time, time}, to.times + 2 * rank);
    StoreInterleaved<double>({left_value, value}, to.values + 2 * rank);
  }

  Ends ends_[2];
  T normals_[kMaxPositions + 2 * kLanes];
};

}  // namespace variate::VARIATE_TARGET
