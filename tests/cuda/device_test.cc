#include <future>
#include <thread>

#include "core/distributions/parts/example.h"
#include "tests/core/requests.h"
#include "tests/cuda/fixture.h"

namespace variate::cuda {
namespace {

using Fault = HostGpu::Fault;
using testing::HasSubstr;

// A submitted batch, with its own outputs.
class PendingBatch {
 public:
  PendingBatch(Device& device, std::vector<DeviceTask> tasks) : tasks_(std::move(tasks)) {
    for (DeviceTask& task : tasks_) {
      if (task.out == nullptr) task.out = outputs_.emplace_back(task.count * SizeOf(task.plan.dtype())).data();
    }
    const auto done = std::make_shared<std::promise<absl::Status>>();
    result_ = done->get_future();
    device.Submit(tasks_, [done](absl::Status status) { done->set_value(std::move(status)); });
  }

  bool finished() const { return result_.wait_for(std::chrono::seconds(0)) == std::future_status::ready; }
  absl::Status Wait() const { return result_.get(); }

  bool MatchesCpu() const {
    return Wait().ok() && std::ranges::all_of(tasks_, [](const DeviceTask& task) { return CompareWithCpu(task).ok(); });
  }

 private:
  std::vector<DeviceTask> tasks_;
  std::deque<std::vector<std::byte>> outputs_;
  std::shared_future<absl::Status> result_;
};

DeviceTask MakeScaledTask(const Shape& shape, int64_t scales) {
  std::vector<double> values(scales);
  std::iota(values.begin(), values.end(), 1);
  return MakeWholeTask({"normal", {{"scale", Doubles(values)}}, shape});
}

class DeviceTest : public testing::Test {
 protected:
  DeviceTest() { Open(); }

  void Open() {
    device_.reset();
    gpu_ = std::make_shared<HostGpu>(++seed_);
    device_ = OpenDevice(gpu_, kSmallBuffers).value();
    gpu_->TakeCounts();
  }

  int seed_ = 0;
  std::shared_ptr<HostGpu> gpu_;
  std::unique_ptr<Device> device_;
};

TEST_F(DeviceTest, RequestsForOneKernelShareALaunch) {
  const auto count_launches = [&](int request_count) {
    std::vector<DeviceTask> tasks;
    for (int i = 0; i < request_count; ++i) {
      for (const DistributionInfo& info : Distributions())
        tasks.push_back(MakeWholeTask(MakeExampleSpec(info, 1 + i, 7)));
    }
    EXPECT_TRUE(PendingBatch(*device_, tasks).MatchesCpu());
    const HostGpu::Counts counts = gpu_->TakeCounts();
    EXPECT_EQ(counts.uploads, 1);
    EXPECT_EQ(counts.downloads, 1);
    EXPECT_EQ(counts.pageable_downloads, 0);
    EXPECT_EQ(counts.allocations, 0);
    return counts.launches;
  };
  EXPECT_EQ(count_launches(kSmallBuffers.capacity.tasks_per_batch / Distributions().size()), count_launches(2));
}

TEST_F(DeviceTest, AChunkUploadsOnlyItsPartOfAnArray) {
  const DeviceTask whole = MakeScaledTask({1 << 20}, 1 << 20);
  EXPECT_TRUE(PendingBatch(*device_, {{whole.plan, 700'001, 1000}}).MatchesCpu());
  EXPECT_LT(gpu_->TakeCounts().uploaded_bytes, 10'000);
}

TEST_F(DeviceTest, WorkTooLargeForTheBuffersTakesSeveralRounds) {
  const DeviceTask tasks[] = {
      MakeScaledTask({2, 100'000}, 100'000),
      MakeWholeTask({"dirichlet", {{"alpha", Doubles({1, 2, 3})}}, {60'000, 3}}),
      MakeWholeTask({"multinomial", {{"weights", Doubles(std::vector<double>(3000, 1))}}, {40, 7}}),
  };
  for (const DeviceTask& task : tasks) {
    EXPECT_TRUE(
        PendingBatch(*device_, {MakeGammaTask(5), {task.plan, 1, task.count - 2}, MakeGammaTask(5)}).MatchesCpu());
    const HostGpu::Counts counts = gpu_->TakeCounts();
    EXPECT_GT(counts.waits, 1);
    EXPECT_LT(counts.waits, 64);
    EXPECT_EQ(counts.allocations, 0);
  }
}

TEST_F(DeviceTest, ARowTooLargeForTheBuffersIsLeftToTheCpu) {
  const auto with_categories = [](int count) {
    return MakeWholeTask({"multinomial", {{"weights", Doubles(std::vector<double>(count, 1))}}, {2}});
  };
  EXPECT_TRUE(device_->Supports(with_categories(10'000).plan));
  EXPECT_FALSE(device_->Supports(with_categories(100'000).plan));
  EXPECT_THAT(PendingBatch(*device_, {with_categories(100'000)}).Wait().ToString(), HasSubstr("does not fit"));
}

TEST_F(DeviceTest, PinnedOutputsAreWrittenDirectly) {
  const Buffer pinned = gpu_->Allocate(Gpu::Memory::kPinned, 400'001).value();
  DeviceTask direct = MakeGammaTask(100'000);
  direct.out = pinned.get() + 1;
  EXPECT_TRUE(PendingBatch(*device_, {MakeGammaTask(3), direct, MakeGammaTask(50'000, 2)}).MatchesCpu());
  EXPECT_EQ(gpu_->TakeCounts().downloads, 2);
}

TEST_F(DeviceTest, EmptyWorkSucceeds) {
  EXPECT_TRUE(PendingBatch(*device_, {}).MatchesCpu());
  const DeviceTask no_draws = MakeWholeTask({"permutation", {}, {3, 0}});
  EXPECT_TRUE(device_->Supports(no_draws.plan));
  EXPECT_TRUE(PendingBatch(*device_, {no_draws, MakeGammaTask(0)}).MatchesCpu());
  EXPECT_EQ(gpu_->TakeCounts().launches, 0);
}

TEST_F(DeviceTest, RejectsABatchPastItsCapacity) {
  EXPECT_THAT(PendingBatch(*device_, {MakeGammaTask(1 << 18), MakeGammaTask(1)}).Wait().ToString(),
              HasSubstr("too many bytes"));
  EXPECT_EQ(gpu_->TakeCounts().calls, 0);
}

TEST_F(DeviceTest, BatchesAreInFlightTogetherAndClosingWaitsForThem) {
  gpu_->SetPaused(true);
  std::deque<PendingBatch> batches;
  for (int i = 0; i < 7; ++i)
    batches.emplace_back(*device_, std::vector{MakeGammaTask(2000, i), MakeScaledTask({500}, 500)});
  gpu_->WaitForBlockedStreams(device_->capacity().batches);
  EXPECT_EQ(gpu_->TakeCounts().downloads, device_->capacity().batches);
  for (const PendingBatch& batch : batches) EXPECT_FALSE(batch.finished());
  gpu_->SetPaused(false);
  device_.reset();
  for (const PendingBatch& batch : batches) EXPECT_TRUE(batch.finished() && batch.MatchesCpu());
}

TEST_F(DeviceTest, ManyThreadsShareIt) {
  std::vector<std::jthread> threads;
  for (const char* name : {"poisson", "beta", "permutation", "integers", "uniform"}) {
    threads.emplace_back([this, name] {
      for (const DeviceTask& task : MakeRandomTasks(**FindDistribution(name), 10, 2)) {
        EXPECT_TRUE(PendingBatch(*device_, {task}).MatchesCpu());
      }
    });
  }
}

TEST_F(DeviceTest, AFaultAtAnyCallIsReportedAndEndsItsUse) {
  const DeviceTask two_rounds = MakeScaledTask({60'000}, 60'000);
  const auto run = [&] {
    const Buffer pinned = gpu_->Allocate(Gpu::Memory::kPinned, 240'000).value();
    absl::Status status =
        PendingBatch(*device_, {{two_rounds.plan, 0, two_rounds.count, pinned.get()}, MakeGammaTask(9)}).Wait();
    EXPECT_TRUE(gpu_->IsIdle()) << "a copy could still write to the caller's memory";
    return status;
  };
  ASSERT_TRUE(run().ok());
  const int calls = gpu_->TakeCounts().calls;
  for (const Fault fault : {Fault::kRejection, Fault::kCrash}) {
    for (int call = 1; call < calls; ++call) {
      Open();
      gpu_->InjectFault(fault, call);
      EXPECT_THAT(run().ToString(), HasSubstr("injected"));
      gpu_->TakeCounts();
      EXPECT_THAT(PendingBatch(*device_, {MakeGammaTask(9)}).Wait().ToString(), HasSubstr("injected"));
      EXPECT_EQ(gpu_->TakeCounts().calls, 0);
    }
  }
}

TEST(OpenDevice, RejectsAGpuWithWrongAnswers) {
  const auto gpu = std::make_shared<HostGpu>();
  gpu->InjectFault(Fault::kFlippedBit);
  EXPECT_THAT(OpenDevice(gpu, {kSmallBuffers.capacity, 1 << 20}).status().ToString(),
              HasSubstr("differs from the CPU"));
}

TEST(OpenDevice, LeaksNothingWhenSettingUpFails) {
  for (int call = 0; call < 5 * kSmallBuffers.capacity.batches; ++call) {
    const auto gpu = std::make_shared<HostGpu>();
    gpu->InjectFault(Fault::kRejection, call);
    EXPECT_THAT(OpenDevice(gpu, kSmallBuffers).status().ToString(), HasSubstr("injected"));
  }
}

}  // namespace
}  // namespace variate::cuda
