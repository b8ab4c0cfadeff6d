#pragma once

#include <gtest/gtest.h>

#include "tests/core/random_requests.h"

namespace variate {

// The window's elements, copied from the full tensor one at a time.
inline std::vector<uint8_t> ExtractWindow(const std::vector<uint8_t>& full_tensor, const Shape& shape,
                                          const std::vector<Slice>& window, int width) {
  std::vector<int64_t> indices = {0};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const Slice slice = axis < window.size() ? window[axis] : Slice{0, shape[axis]};
    std::vector<int64_t> expanded;
    for (const int64_t index : indices) {
      for (int64_t i = 0; i < *slice.size; ++i) expanded.push_back(index * shape[axis] + slice.start + i * slice.step);
    }
    indices = expanded;
  }
  std::vector<uint8_t> elements;
  for (const int64_t index : indices)
    elements.insert(elements.end(), &full_tensor[index * width], &full_tensor[index * width] + width);
  return elements;
}

// Fills from the end, in unaligned chunks of many sizes.
inline std::vector<uint8_t> DrawInChunks(const Spec& spec, RandomRequests& random) {
  const Plan plan = *Plan::Create(spec);
  std::vector<uint8_t> padded(plan.bytes() + 2, 0xAB);
  for (int64_t end = plan.size(), count = 0; end > 0; end -= count) {
    count = std::min(end, random.Pick<int64_t>({1, 7, 64, 100, 2048, 3001}));
    plan.Fill(end - count, count, &padded[1 + (end - count) * SizeOf(plan.dtype())]);
  }
  EXPECT_EQ(padded.front(), 0xAB);
  EXPECT_EQ(padded.back(), 0xAB);
  return {padded.begin() + 1, padded.end() - 1};
}

}  // namespace variate
