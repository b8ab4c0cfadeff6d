#include "core/api/self_test.h"

#include <algorithm>
#include <future>

#include "absl/strings/str_format.h"
#include "core/api/golden.h"
#include "core/base/error.h"

namespace variate::cuda {
namespace {

absl::Status CompareBatch(Device& device, std::vector<DeviceTask> batch) {
  std::vector<std::vector<std::byte>> outputs;
  outputs.reserve(batch.size());
  for (DeviceTask& task : batch) task.out = outputs.emplace_back(task.count * SizeOf(task.plan.dtype())).data();
  const auto done = std::make_shared<std::promise<absl::Status>>();
  std::future<absl::Status> result = done->get_future();
  device.Submit(batch, [done](absl::Status status) { done->set_value(std::move(status)); });
  VARIATE_RETURN_IF_ERROR(result.get());
  for (const DeviceTask& task : batch) VARIATE_RETURN_IF_ERROR(CompareWithCpu(task));
  return {};
}

}  // namespace

absl::Status CompareWithCpu(const DeviceTask& finished) {
  const Plan& plan = finished.plan;
  std::vector<std::byte> expected(finished.count * SizeOf(plan.dtype()));
  plan.Fill(finished.offset, finished.count, expected.data());
  const auto differing = std::mismatch(expected.begin(), expected.end(), static_cast<std::byte*>(finished.out)).first;
  if (differing == expected.end()) return {};
  const int64_t element = (differing - expected.begin()) / SizeOf(plan.dtype());
  return absl::DataLossError(
      absl::StrFormat("the GPU differs from the CPU: %s of dtype %s and shape %s has %s at element %d, not %s",
                      plan.spec().distribution, NameOf(plan.dtype()), ToString(plan.shape()),
                      ToString(ElementAsDouble(plan.dtype(), finished.out, element)), finished.offset + element,
                      ToString(ElementAsDouble(plan.dtype(), expected.data(), element))));
}

absl::Status CompareWithCpu(Device& device, std::span<const DeviceTask> tasks) {
  const Device::Capacity capacity = device.capacity();
  std::vector<DeviceTask> batch;
  int64_t available_bytes = capacity.bytes_per_batch;
  for (DeviceTask task : tasks) {
    const int size = SizeOf(task.plan.dtype());
    while (task.count > 0) {
      if (available_bytes < size || std::ssize(batch) == capacity.tasks_per_batch) {
        VARIATE_RETURN_IF_ERROR(CompareBatch(device, std::exchange(batch, {})));
        available_bytes = capacity.bytes_per_batch;
      }
      const int64_t count = std::min(task.count, available_bytes / size);
      batch.push_back({task.plan, task.offset, count});
      available_bytes -= count * size;
      task.offset += count;
      task.count -= count;
    }
  }
  return CompareBatch(device, std::move(batch));
}

absl::Status RunSelfTest(Device& device) {
  constexpr int64_t kRowCount = 3;
  std::vector<DeviceTask> merged;
  for (GoldenRequest& golden : ListGoldenRequests(kRowCount)) {
    // One dtype of each size. Every golden request is valid in at least one.
    uint32_t covered_sizes = 0;
    for (const DType dtype : AllDTypes()) {
      if ((covered_sizes & SizeOf(dtype)) != 0) continue;
      golden.spec.dtype = dtype;
      const absl::StatusOr<Plan> plan = Plan::Create(golden.spec);
      if (absl::IsInvalidArgument(plan.status())) continue;
      if (!plan.ok()) return plan.status();
      covered_sizes |= SizeOf(dtype);
      merged.push_back({*plan, 0, plan->size()});
      VARIATE_RETURN_IF_ERROR(CompareWithCpu(device, {&merged.back(), 1}));
    }
    if (covered_sizes == 0)
      return absl::InternalError("the self-test's request is invalid in every dtype: " + golden.name);
    // A step scatters the elements.
    Spec scattered = merged.back().plan.spec();
    if (!scattered.window.empty()) continue;
    scattered.window.resize(scattered.shape.size());
    scattered.window.back().step = 3;
    const absl::StatusOr<Plan> plan = Plan::Create(std::move(scattered));
    if (!plan.ok()) return plan.status();
    merged.push_back({*plan, 0, plan->size()});
  }
  return CompareWithCpu(device, merged);
}

}  // namespace variate::cuda
