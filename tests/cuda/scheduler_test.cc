#include "server/scheduling/scheduler.h"

#include <latch>

#include "tests/cuda/fixture.h"

namespace variate::cuda {
namespace {

using server::Scheduler;

// The server's scheduler, with its threads, over the real back end.
class SchedulerOnGpu : public testing::Test {
 protected:
  SchedulerOnGpu() {
    std::vector<server::Accelerator> accelerators;
    accelerators.push_back({"cuda:0", "the host double", OpenDevice(gpu_, kSmallBuffers)});
    metrics_.emplace(server::GetDeviceNames(accelerators));
    scheduler_.emplace(Scheduler::Options{.prefer_accelerators = true}, std::move(accelerators), *metrics_);
    scheduler_->Start();
    gpu_->TakeCounts();
  }

  // Submits every task while the GPU is paused, so that most have to wait. Returns how many it finished.
  int RunAll(const std::vector<DeviceTask>& tasks) {
    std::vector<std::vector<std::byte>> outputs(tasks.size());
    std::vector<server::JobResult> results(tasks.size());
    const auto finished = std::make_shared<std::latch>(std::ssize(tasks));
    gpu_->SetPaused(true);
    for (size_t i = 0; i < tasks.size(); ++i) {
      outputs[i].resize(tasks[i].plan.bytes());
      const auto done = [finished, &result = results[i]](server::JobResult given) {
        result = std::move(given);
        finished->count_down();
      };
      EXPECT_TRUE(
          scheduler_->Submit({.ranges = {{tasks[i].plan, 0, tasks[i].count, outputs[i].data()}}, .done = done}).ok());
    }
    gpu_->SetPaused(false);
    finished->wait();
    for (size_t i = 0; i < tasks.size(); ++i) {
      EXPECT_EQ(results[i].status, absl::OkStatus());
      EXPECT_TRUE(outputs[i] == ComputeOnCpu(tasks[i]));
    }
    return static_cast<int>(std::ranges::count(results, 1, &server::JobResult::device));
  }

  std::shared_ptr<HostGpu> gpu_ = std::make_shared<HostGpu>();
  std::optional<server::Metrics> metrics_;
  std::optional<Scheduler> scheduler_;
};

TEST_F(SchedulerOnGpu, MergesWaitingJobsAndLosesNoneToACrash) {
  std::vector<DeviceTask> tasks = {MakeGammaTask(600'000)};
  for (int i = 0; i < 200; ++i) tasks.push_back(MakeGammaTask(100, i));
  EXPECT_EQ(RunAll(tasks), tasks.size());
  EXPECT_LT(gpu_->TakeCounts().launches, 20);

  gpu_->InjectFault(HostGpu::Fault::kCrash, 4);
  EXPECT_LT(RunAll(tasks), tasks.size());
  EXPECT_THAT(scheduler_->GetDeviceStates()[1].status.ToString(), testing::HasSubstr("injected crash"));
  EXPECT_EQ(RunAll(tasks), 0);
}

}  // namespace
}  // namespace variate::cuda
