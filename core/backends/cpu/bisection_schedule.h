#pragma once

#include <vector>

#include "core/backends/cpu/output.h"
#include "core/base/shape.h"
#include "core/distributions/brownian.h"

namespace variate::VARIATE_TARGET {

// The bisections that some positions of a row depend on, in order, for several rows at a time. Each row has a value
// in each slot, at the slot plus the row's index times the number of positions. The first slots are the positions.
class BisectionSchedule {
 public:
  static constexpr int kRowsInFlight = 4;
  // Drawing a few unused normals costs less than starting another run.
  static constexpr int kMaxSkippedNormals = 8;

  // Adjacent dimensions, which are drawn together.
  struct NormalRun {
    Range dimensions;
    int64_t offset;
  };

  BisectionSchedule(int64_t step_count, const Range& positions, int64_t max_rows) : positions_(positions) {
    const int64_t depth = std::bit_width(static_cast<uint64_t>(step_count));
    const int64_t max_nodes =
        std::min(step_count, positions.size * std::bit_width(2ULL * positions.step - 1) + 2 * depth);
    row_count_ =
        static_cast<int>(std::min(max_rows, std::max<int64_t>(kRowsInFlight, RowBatch::kMaxElements / max_nodes)));
    nodes_.reserve(max_nodes);
    zero_slot_ = AddSlot();
    const bool has_end = positions.end() == step_count;
    const auto size = static_cast<int32_t>(positions.size);
    nodes_.push_back({{step_count, step_count, 0}, 0, size, zero_slot_, zero_slot_, has_end ? size - 1 : AddSlot()});
    AddNode({0, step_count}, 0, size - (has_end ? 1 : 0), zero_slot_, nodes_[0].slot);
    for (size_t i = 1; i < nodes_.size(); ++i) {  // NOLINT(modernize-loop-convert): the loop appends.
      const Node node = nodes_[i];
      const int32_t split = CountPositionsBefore(node.interval.middle());
      AddNode(node.interval.GetLeftHalf(), node.begin, split, node.left_slot, node.slot);
      AddNode(node.interval.GetRightHalf(), split + (node.slot < size ? 1 : 0), node.end, node.slot, node.right_slot);
    }
    AssignNormals(step_count);
  }

  int row_count() const { return row_count_; }
  int64_t value_count() const { return row_count_ * positions_.size * (2 + extra_slot_count_ / positions_.size); }
  int64_t normal_count() const { return runs_.back().offset + row_count_ * runs_.back().dimensions.size; }
  const std::vector<NormalRun>& runs() const { return runs_; }

  template <class GetTime>
  void SetTimes(GetTime get_time) {
    nodes_[0].bridge = Brownian::Bridge<double>::ToEnd(get_time(nodes_[0].interval.right));
    for (Node& node : std::span(nodes_).subspan(1)) {
      node.bridge = Brownian::Bridge<double>::Between(get_time(node.interval.left), get_time(node.interval.middle()),
                                                      get_time(node.interval.right));
    }
  }

  template <int kRows, class T>
  void ComputeRows(int64_t first_row, const T* normals, double* values, OutputPrefetcher& prefetcher) const {
    const int64_t stride = positions_.size;
    values += first_row * stride;
    for (int r = 0; r < kRows; ++r) values[r * stride + zero_slot_] = 0;
    for (const Node& node : nodes_) {
      const Node copy = node;
      if (copy.slot < stride) prefetcher.Advance(kRows);
      VARIATE_UNROLL
      for (int r = 0; r < kRows; ++r) {
        double* row = values + r * stride;
        row[copy.slot] = copy.bridge.Draw(row[copy.left_slot], row[copy.right_slot],
                                          normals[copy.normal + (first_row + r) * copy.normal_stride]);
      }
    }
  }

 private:
  struct Node {
    Brownian::Interval interval;
    int32_t begin, end;  // The positions inside the interval.
    int32_t left_slot, right_slot, slot;
    int32_t normal = 0, normal_stride = 0;
    Brownian::Bridge<double> bridge = {};
  };

  int32_t AddSlot() {
    const int32_t index = extra_slot_count_++;
    const auto size = static_cast<int32_t>(positions_.size);
    return (1 + index / size) * row_count_ * size + index % size;
  }

  VARIATE_INLINE int32_t CountPositionsBefore(int64_t step) const {
    const int64_t distance = std::max<int64_t>(step - 1 - positions_.start, 0);
    return static_cast<int32_t>(
        std::min(positions_.step == 1 ? distance : DivideRoundingUp(distance, positions_.step), positions_.size));
  }

  VARIATE_INLINE void AddNode(const Brownian::Interval& interval, int32_t begin, int32_t end, int32_t left_slot,
                              int32_t right_slot) {
    if (begin == end) return;
    const int32_t index = CountPositionsBefore(interval.middle());
    const bool is_position = index < end && positions_.at(index) + 1 == interval.middle();
    nodes_.push_back({interval, begin, end, left_slot, right_slot, is_position ? index : AddSlot()});
  }

  void AssignNormals(int64_t step_count) {
    const auto get_dimension = [&](size_t i) { return i == 0 ? 0 : nodes_[i].interval.GetDimension(step_count); };
    int64_t offset = 0;
    for (size_t begin = 0, end = 0; begin < nodes_.size(); begin = end) {
      Range run = {get_dimension(begin), 0};
      for (; end < nodes_.size() && get_dimension(end) - run.start <= run.size + kMaxSkippedNormals; ++end) {
        run.size = get_dimension(end) - run.start + 1;
        nodes_[end].normal = static_cast<int32_t>(offset + run.size - 1);
      }
      for (size_t i = begin; i < end; ++i) nodes_[i].normal_stride = static_cast<int32_t>(run.size);
      runs_.push_back({run, offset});
      offset += row_count_ * run.size;
    }
  }

  Range positions_;
  int row_count_;
  int32_t extra_slot_count_ = 0;
  int32_t zero_slot_;
  std::vector<Node> nodes_;
  std::vector<NormalRun> runs_;
};

}  // namespace variate::VARIATE_TARGET
