#pragma once

#include <gtest/gtest.h>

#include <cstring>
#include <deque>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

#include "variate/device.h"

namespace variate::server {

// Holds each batch until the test completes or fails it.
class FakeDevice : public Device {
 public:
  static constexpr Capacity kCapacity = {.batches = 2, .tasks_per_batch = 8, .bytes_per_batch = 1 << 18};

  Capacity capacity() const override { return kCapacity; }
  bool Supports(const Plan& /*plan*/) const override { return supports; }

  void Submit(std::vector<DeviceTask> batch, std::function<void(absl::Status)> done) override {
    int64_t bytes = 0;
    for (const DeviceTask& task : batch) bytes += task.count * SizeOf(task.plan.dtype());
    const std::scoped_lock lock(mutex_);
    EXPECT_LE(bytes, kCapacity.bytes_per_batch);
    EXPECT_LE(batch.size(), kCapacity.tasks_per_batch);
    EXPECT_LT(launches_.size(), kCapacity.batches);
    batch_sizes.push_back(static_cast<int>(batch.size()));
    launches_.emplace_back(std::move(batch), std::move(done));
  }

  int in_flight() const {
    const std::scoped_lock lock(mutex_);
    return static_cast<int>(launches_.size());
  }

  void Complete() {
    const auto [batch, done] = TakeOldest();
    for (const DeviceTask& task : batch) task.plan.Fill(task.offset, task.count, task.out);
    done(absl::OkStatus());
  }

  // Corrupts the output, as a real device may.
  void Fail() {
    const auto [batch, done] = TakeOldest();
    for (const DeviceTask& task : batch) std::memset(task.out, 0xAB, task.count * SizeOf(task.plan.dtype()));
    done(absl::InternalError("illegal address"));
  }

  bool supports = true;
  std::vector<int> batch_sizes;

 private:
  using Launch = std::pair<std::vector<DeviceTask>, std::function<void(absl::Status)>>;

  Launch TakeOldest() {
    const std::scoped_lock lock(mutex_);
    Launch oldest = std::move(launches_.front());
    launches_.pop_front();
    return oldest;
  }

  mutable std::mutex mutex_;
  std::deque<Launch> launches_;
};

}  // namespace variate::server
