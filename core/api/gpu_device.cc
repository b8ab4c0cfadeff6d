#include "core/api/gpu_device.h"

#include <condition_variable>
#include <cstring>
#include <deque>
#include <mutex>
#include <thread>

#include "core/api/plan_state.h"
#include "core/api/self_test.h"
#include "core/backends/cuda/executor.h"
#include "core/base/error.h"
#include "core/base/progress.h"

namespace variate::cuda {
namespace {

int64_t CountBytes(const DeviceTask& task) { return task.count * SizeOf(task.plan.dtype()); }

// A stream and its buffers, which serve one batch at a time.
class Slot {
 public:
  static absl::StatusOr<Slot> Create(Gpu& gpu, const DeviceOptions& options) {
    Slot slot(gpu);
    const auto allocate = [&](Buffer& buffer, Gpu::Memory memory, int64_t bytes) {
      absl::StatusOr<Buffer> allocated = gpu.Allocate(memory, bytes);
      if (!allocated.ok()) return allocated.status();
      buffer = *std::move(allocated);
      return absl::OkStatus();
    };
    const int64_t output_bytes =
        options.capacity.bytes_per_batch + int64_t{options.capacity.tasks_per_batch} * kAlignment;
    VARIATE_RETURN_IF_ERROR(allocate(slot.host_input_, Gpu::Memory::kPinned, options.workspace_bytes));
    VARIATE_RETURN_IF_ERROR(allocate(slot.workspace_, Gpu::Memory::kDevice, options.workspace_bytes));
    VARIATE_RETURN_IF_ERROR(allocate(slot.output_, Gpu::Memory::kDevice, output_bytes));
    VARIATE_RETURN_IF_ERROR(allocate(slot.host_output_, Gpu::Memory::kPinned, output_bytes));
    absl::StatusOr<std::unique_ptr<Stream>> stream = gpu.CreateStream();
    if (!stream.ok()) return stream.status();
    slot.stream_ = *std::move(stream);
    slot.launches_ =
        std::make_unique<LaunchBatch>(gpu.kernels(), std::span(slot.workspace_.get(), options.workspace_bytes));
    return slot;
  }

  absl::Status Run(const std::vector<DeviceTask>& batch) {
    std::vector<PlacedTask> tasks;
    absl::Status status =
        RunCancellable(nullptr, [&](Progress& /*progress*/) { return Enqueue(tasks = PlaceTasks(batch)); });
    // Even after an error, since a copy may still be writing to a caller's memory.
    status.Update(stream_->Wait());
    if (!status.ok()) return status;
    for (const PlacedTask& placed : tasks) {
      if (!placed.is_direct)
        std::memcpy(placed.task->out, host_output_.get() + placed.offset, CountBytes(*placed.task));
    }
    return {};
  }

 private:
  // Below this, a copy of its own costs a task more than staging in host_output_.
  static constexpr int64_t kMinDirectBytes = 128 << 10;

  struct PlacedTask {
    const DeviceTask* task;
    bool is_direct;  // Whether it is copied directly to the caller.
    int64_t offset;  // In the output.
  };

  explicit Slot(Gpu& gpu) : gpu_(&gpu) {}

  // The direct tasks go last, so that one copy takes all the others.
  std::vector<PlacedTask> PlaceTasks(const std::vector<DeviceTask>& batch) const {
    std::vector<PlacedTask> tasks;
    for (const DeviceTask& task : batch) {
      const int64_t bytes = CountBytes(task);
      if (bytes == 0) continue;
      tasks.push_back({&task, bytes >= kMinDirectBytes && gpu_->IsPinned(static_cast<std::byte*>(task.out), bytes), 0});
    }
    std::ranges::partition(tasks, std::not_fn(&PlacedTask::is_direct));
    int64_t end = 0;
    for (PlacedTask& placed : tasks) placed.offset = std::exchange(end, end + AlignUp(CountBytes(*placed.task)));
    return tasks;
  }

  absl::Status Enqueue(const std::vector<PlacedTask>& tasks) {
    launches_->Reset(/*merges=*/tasks.size() > 1);
    for (const PlacedTask& placed : tasks)
      VARIATE_RETURN_IF_ERROR(AddTask(*placed.task, output_.get() + placed.offset));
    VARIATE_RETURN_IF_ERROR(Launch());
    int64_t staged_bytes = 0;
    for (const PlacedTask& placed : tasks) {
      if (placed.is_direct) {
        VARIATE_RETURN_IF_ERROR(stream_->CopyToHost(static_cast<std::byte*>(placed.task->out),
                                                    output_.get() + placed.offset, CountBytes(*placed.task)));
      } else {
        staged_bytes = placed.offset + CountBytes(*placed.task);
      }
    }
    return staged_bytes > 0 ? stream_->CopyToHost(host_output_.get(), output_.get(), staged_bytes) : absl::OkStatus();
  }

  // A batch takes several rounds of launches only if its arrays or tables do not fit the workspace.
  absl::Status AddTask(const DeviceTask& task, std::byte* out) {
    for (ElementRange range = ElementRange::MakeContiguous(task.offset, task.count, out);;) {
      const int64_t count = AddElements(*launches_, *task.plan.state().graph, range);
      range.offset += count;
      range.count -= count;
      if (range.count == 0) return {};
      if (launches_->empty()) return absl::InvalidArgumentError("a row does not fit the GPU's workspace");
      VARIATE_RETURN_IF_ERROR(Launch());
      // The next round overwrites host_input_.
      VARIATE_RETURN_IF_ERROR(stream_->Wait());
      launches_->Reset(launches_->merges());
    }
  }

  absl::Status Launch() {
    launches_->WriteInput(host_input_.get());
    if (launches_->input_bytes() > 0) {
      VARIATE_RETURN_IF_ERROR(stream_->CopyToDevice(workspace_.get(), host_input_.get(), launches_->input_bytes()));
    }
    return launches_->Launch(*stream_);
  }

  Gpu* gpu_;
  Buffer host_input_, workspace_, output_, host_output_;
  std::unique_ptr<Stream> stream_;
  std::unique_ptr<LaunchBatch> launches_;
};

// Each slot has a thread, so one batch is packed or copied out while others compute. The thread
// waits on an event, since CUDA never runs a stream's callbacks after a fault.
class GpuDevice final : public Device {
 public:
  GpuDevice(std::shared_ptr<Gpu> gpu, const DeviceOptions& options, std::vector<Slot> slots)
      : gpu_(std::move(gpu)), options_(options), slots_(std::move(slots)) {
    for (Slot& slot : slots_) threads_.emplace_back([this, &slot] { Serve(slot); });
  }

  ~GpuDevice() override {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    wake_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  Capacity capacity() const override { return options_.capacity; }

  bool Supports(const Plan& plan) const override {
    const KernelGraph& graph = *plan.state().graph;
    if (graph.needs_validation) return false;
    return !plan.distribution().by_rows ||
           GetMinWorkspaceBytes(gpu_->kernels(), graph, /*merges=*/true) <= options_.workspace_bytes;
  }

  void Submit(std::vector<DeviceTask> batch, std::function<void(absl::Status)> done) override {
    // Notifies under the lock, since `done` may let the owner destroy the device at once.
    const std::lock_guard lock(mutex_);
    queue_.push_back({std::move(batch), std::move(done)});
    wake_.notify_one();
  }

 private:
  struct Batch {
    std::vector<DeviceTask> tasks;
    std::function<void(absl::Status)> done;
  };

  absl::Status ValidateBatch(const std::vector<DeviceTask>& tasks) const {
    if (std::ssize(tasks) > capacity().tasks_per_batch) return absl::InvalidArgumentError("a batch has too many tasks");
    int64_t available_bytes = capacity().bytes_per_batch;
    for (const DeviceTask& task : tasks) {
      VARIATE_RETURN_IF_ERROR(ValidateRange(task.plan, task.offset, task.count));
      if (task.plan.state().graph->needs_validation)
        return absl::InvalidArgumentError("a task has a parameter in device memory");
      if (task.count > available_bytes / SizeOf(task.plan.dtype()))
        return absl::InvalidArgumentError("a batch has too many bytes");
      available_bytes -= CountBytes(task);
    }
    return {};
  }

  void Serve(Slot& slot) {
    std::unique_lock lock(mutex_);
    while (true) {
      wake_.wait(lock, [this] { return stopping_ || !queue_.empty(); });
      if (queue_.empty()) return;
      Batch batch = std::move(queue_.front());
      queue_.pop_front();
      absl::Status status = failure_;
      lock.unlock();
      if (status.ok()) status = ValidateBatch(batch.tasks);
      if (status.ok()) status = slot.Run(batch.tasks);
      if (!status.ok()) Fail(status);
      batch.tasks.clear();
      std::exchange(batch.done, nullptr)(std::move(status));
      lock.lock();
    }
  }

  void Fail(const absl::Status& status) {
    const std::lock_guard lock(mutex_);
    failure_.Update(status);
  }

  const std::shared_ptr<Gpu> gpu_;
  const DeviceOptions options_;
  std::vector<Slot> slots_;

  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Batch> queue_;
  absl::Status failure_;
  bool stopping_ = false;

  std::vector<std::thread> threads_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Device>> OpenDevice(std::shared_ptr<Gpu> gpu, const DeviceOptions& options) {
  std::vector<Slot> slots;
  for (int i = 0; i < options.capacity.batches; ++i) {
    absl::StatusOr<Slot> slot = Slot::Create(*gpu, options);
    if (!slot.ok()) return slot.status();
    slots.push_back(*std::move(slot));
  }
  auto device = std::make_unique<GpuDevice>(std::move(gpu), options, std::move(slots));
  if (options.runs_self_test) VARIATE_RETURN_IF_ERROR(RunSelfTest(*device));
  return device;
}

}  // namespace variate::cuda
