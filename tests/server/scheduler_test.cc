#include "server/scheduling/scheduler.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <latch>
#include <memory>
#include <new>
#include <numeric>
#include <optional>
#include <thread>
#include <vector>

#include "tests/server/fake_device.h"
#include "variate/engine.h"

namespace variate::server {
namespace {

using namespace std::chrono_literals;
using testing::Each;
using testing::ElementsAre;

constexpr int kCpu = 0;
constexpr int kGpu = 1;
constexpr double kSliceNs = Scheduler::kCpuTimeSliceNs;
constexpr DeviceSpeed kFastGpu = {.latency_ns = 10'000, .ns_per_byte = 0.02, .ns_per_cpu_ns = 0.01};

Plan MakeExpensivePlan(int seed = 1) {
  return *Plan::Create({.distribution = "gamma",
                        .parameters = {{"alpha", 0.5}},
                        .shape = {int64_t{1} << 40},
                        .dtype = DType::kFloat64,
                        .seed = Integer(seed)});
}

Plan MakeCheapPlan() {
  return *Plan::Create({.distribution = "uniform", .shape = {int64_t{1} << 40}, .seed = Integer(1)});
}

// Each element depends on a table of 2^22 categories.
Plan MakeLongStepPlan() {
  std::vector<double> weights(1 << 22);
  std::ranges::iota(weights, 1);
  return *Plan::Create({.distribution = "multinomial",
                        .parameters = {{"weights", Array::Of(DType::kFloat64, weights)}},
                        .shape = {1 << 18},
                        .seed = Integer(1)});
}

absl::Status PollUntilStopped(const StopCheck& stop) {
  while (!stop()) std::this_thread::yield();
  return absl::CancelledError();
}

// A job's caller: owns its output and records its result.
struct Caller {
  Caller(Plan value, double ns)
      : plan(std::move(value)),
        count(static_cast<int64_t>(ns / plan.nanoseconds_per_element())),
        out(count * SizeOf(plan.dtype())) {}

  Job MakeJob() {
    return {.ranges = {{plan, 0, count, out.data()}}, .cancelled = &cancelled, .done = [this](JobResult value) {
              EXPECT_FALSE(result) << "done twice";
              result = std::move(value);
            }};
  }

  bool HasExpectedBytes() const {
    std::vector<std::byte> expected(out.size());
    plan.Fill(0, count, expected.data());
    return out == expected;
  }
  bool Succeeded() const { return result && result->status.ok() && HasExpectedBytes(); }
  bool IsOutputUnwritten() const { return std::ranges::count(out, std::byte{0}) == std::ssize(out); }

  Plan plan;
  int64_t count;
  std::vector<std::byte> out;
  std::atomic<bool> cancelled = false;
  std::optional<JobResult> result;
};

// The scheduler has no threads here: the test runs each time slice itself, and advances the clock.
class SchedulerTest : public testing::Test {
 protected:
  void CreateScheduler(std::optional<DeviceSpeed> gpu_speed = std::nullopt, Scheduler::Options options = {}) {
    std::vector<Accelerator> accelerators;
    if (gpu_speed) {
      auto device = std::make_unique<FakeDevice>();
      gpu_ = device.get();
      accelerators.push_back({"cuda:0", "a fake", std::move(device), *gpu_speed});
    }
    options.now = [this] { return now_; };
    metrics_.emplace(GetDeviceNames(accelerators));
    scheduler_.emplace(options, std::move(accelerators), *metrics_);
  }

  Caller& Submit(const Plan& plan, double ns, const std::function<void(Job&)>& adjust = nullptr) {
    Caller& caller = callers_.emplace_back(plan, ns);
    Job job = caller.MakeJob();
    if (adjust) adjust(job);
    last_submission_ = scheduler_->Submit(std::move(job));
    return caller;
  }

  Caller& SubmitTask(const ResumableTask::Function& task, Time deadline = Time::max()) {
    return Submit(MakeCheapPlan(), 0, [&](Job& job) {
      job.ranges.clear();
      job.task = task;
      job.deadline = deadline;
    });
  }

  int RunCpu() {
    int slice_count = 0;
    while (scheduler_->RunTimeSlice(kCpu)) ++slice_count;
    return slice_count;
  }

  void RunGpu() {
    while (scheduler_->RunTimeSlice(kGpu) || gpu_->in_flight() > 0) gpu_->Complete();
  }

  double GetShedCount(const std::string& reason) const {
    for (const auto& family : metrics_->Collect()) {
      for (const auto& series : family.metric) {
        if (family.name == "variate_shed_total" && series.label[0].value == reason) return series.counter.value;
      }
    }
    return -1;
  }

  Time now_;
  FakeDevice* gpu_ = nullptr;
  std::deque<Caller> callers_;
  absl::Status last_submission_;
  std::optional<Metrics> metrics_;
  std::optional<Scheduler> scheduler_;
};

TEST_F(SchedulerTest, SingleJobRunsWithoutBatchingDelay) {
  CreateScheduler();
  const Caller& caller = Submit(MakeExpensivePlan(), kSliceNs / 4);
  EXPECT_EQ(RunCpu(), 1);
  ASSERT_TRUE(caller.Succeeded());
  EXPECT_EQ(caller.result->queued, 0s);
}

TEST_F(SchedulerTest, OnlyTinyWorkRunsInline) {
  CreateScheduler();
  EXPECT_TRUE(scheduler_->IsTiny(Cost::Of(MakeExpensivePlan(), 64)));
  EXPECT_FALSE(scheduler_->IsTiny(Cost::Of(MakeExpensivePlan(), 1 << 20)));
  Caller caller(MakeExpensivePlan(), 1000);
  caller.result = scheduler_->RunInline(caller.MakeJob().ranges);
  EXPECT_TRUE(caller.Succeeded());
}

TEST_F(SchedulerTest, BatchesQueuedSmallJobs) {
  CreateScheduler();
  for (int seed = 0; seed < 6; ++seed) Submit(MakeExpensivePlan(seed), kSliceNs / 8);
  EXPECT_EQ(metrics_->device(kCpu).queue_depth.Value(), 6);
  now_ += 3ms;
  EXPECT_EQ(RunCpu(), 1);
  for (const Caller& caller : callers_) {
    ASSERT_TRUE(caller.Succeeded());
    EXPECT_EQ(caller.result->queued, 3ms);
  }
  const auto batches = metrics_->device(kCpu).batch_size.Collect().histogram;
  EXPECT_EQ(batches.sample_count, 1);
  EXPECT_EQ(batches.sample_sum, 6);
  EXPECT_EQ(metrics_->device(kCpu).queue_depth.Value(), 0);
}

TEST_F(SchedulerTest, SplitsLargeJobIntoTimeSlices) {
  CreateScheduler();
  const Caller& caller = Submit(MakeExpensivePlan(), 20 * kSliceNs);
  EXPECT_GE(RunCpu(), 10);
  EXPECT_TRUE(caller.Succeeded());
}

TEST_F(SchedulerTest, SmallJobRunsBeforeQueuedStreams) {
  CreateScheduler();
  for (int seed = 0; seed < 8; ++seed)
    Submit(MakeExpensivePlan(seed), 10 * kSliceNs, [](Job& job) { job.streamed = true; });
  scheduler_->RunTimeSlice(kCpu);
  const Caller& small = Submit(MakeExpensivePlan(), kSliceNs / 4);
  scheduler_->RunTimeSlice(kCpu);
  EXPECT_TRUE(small.Succeeded());
  RunCpu();
  EXPECT_TRUE(std::ranges::all_of(callers_, &Caller::Succeeded));
}

TEST_F(SchedulerTest, LargeJobsRunRoundRobin) {
  CreateScheduler();
  const Caller& longer = Submit(MakeExpensivePlan(1), 40 * kSliceNs);
  const Caller& shorter = Submit(MakeExpensivePlan(2), 4 * kSliceNs);
  while (!shorter.result) ASSERT_TRUE(scheduler_->RunTimeSlice(kCpu));
  EXPECT_FALSE(longer.result);
  EXPECT_FALSE(longer.IsOutputUnwritten());
  RunCpu();
  EXPECT_TRUE(longer.Succeeded() && shorter.Succeeded());
}

TEST_F(SchedulerTest, SmallJobsDoNotStarveLargeJob) {
  CreateScheduler();
  const Caller& long_job = Submit(MakeExpensivePlan(), 5 * kSliceNs);
  for (int slice = 0; slice < 30 && !long_job.result; ++slice) {
    for (int i = 0; i < 3; ++i) Submit(MakeExpensivePlan(), kSliceNs / 2);
    scheduler_->RunTimeSlice(kCpu);
  }
  EXPECT_TRUE(long_job.Succeeded());
  RunCpu();
}

TEST_F(SchedulerTest, DropsExpiredAndCancelledJobs) {
  CreateScheduler();
  const Caller& expired = Submit(MakeExpensivePlan(), kSliceNs / 8, [&](Job& job) { job.deadline = now_ + 1s; });
  const Caller& in_time = Submit(MakeExpensivePlan(), kSliceNs / 8, [&](Job& job) { job.deadline = now_ + 1s + 1ns; });
  Caller& cancelled = Submit(MakeExpensivePlan(), kSliceNs / 8);
  cancelled.cancelled = true;
  now_ += 1s;
  RunCpu();
  EXPECT_TRUE(absl::IsDeadlineExceeded(expired.result->status));
  EXPECT_TRUE(absl::IsCancelled(cancelled.result->status));
  EXPECT_TRUE(expired.IsOutputUnwritten() && cancelled.IsOutputUnwritten());
  EXPECT_TRUE(in_time.Succeeded());
  EXPECT_EQ(GetShedCount("expired"), 1);
  EXPECT_EQ(GetShedCount("cancelled"), 1);
}

TEST_F(SchedulerTest, CancelsRunningJob) {
  CreateScheduler();
  Caller& caller = Submit(MakeExpensivePlan(), 50 * kSliceNs);
  scheduler_->RunTimeSlice(kCpu);
  caller.cancelled = true;
  EXPECT_EQ(RunCpu(), 1);
  EXPECT_TRUE(absl::IsCancelled(caller.result->status));
}

TEST_F(SchedulerTest, SmallJobWaitsForAtMostOneTimeSliceOfTasks) {
  CreateScheduler();
  for (int i = 0; i < 4; ++i) SubmitTask(PollUntilStopped);
  for (int round = 0; round < 10; ++round) {
    const Caller& small = Submit(MakeExpensivePlan(), kSliceNs / 4);
    scheduler_->RunTimeSlice(kCpu);
    scheduler_->RunTimeSlice(kCpu);
    EXPECT_TRUE(small.Succeeded());
  }
  for (Caller& caller : callers_) caller.cancelled = true;
  EXPECT_EQ(RunCpu(), 4);
  EXPECT_EQ(GetShedCount("cancelled"), 4);
}

TEST_F(SchedulerTest, ExpiredTaskUnwindsBeforeItsCallback) {
  CreateScheduler();
  bool returned = false;
  const auto task = [&](const StopCheck& stop) {
    absl::Status status = PollUntilStopped(stop);
    returned = true;
    return status;
  };
  const Caller& caller = SubmitTask(task, now_ + 1s);
  scheduler_->RunTimeSlice(kCpu);
  EXPECT_FALSE(returned || caller.result);
  now_ += 1s;
  EXPECT_EQ(RunCpu(), 1);
  EXPECT_TRUE(returned);
  EXPECT_TRUE(absl::IsDeadlineExceeded(caller.result->status));
  EXPECT_EQ(GetShedCount("expired"), 1);
}

TEST_F(SchedulerTest, CancelledTaskIsNeverStarted) {
  CreateScheduler();
  testing::MockFunction<absl::Status(const StopCheck&)> task;
  EXPECT_CALL(task, Call).Times(0);
  Caller& caller = SubmitTask(task.AsStdFunction());
  caller.cancelled = true;
  RunCpu();
  EXPECT_TRUE(absl::IsCancelled(caller.result->status));
}

TEST_F(SchedulerTest, AllocationFailureFailsOnlyItsJob) {
  CreateScheduler();
  const Caller& failed = SubmitTask([](const StopCheck&) -> absl::Status { throw std::bad_alloc(); });
  const Caller& other = Submit(MakeExpensivePlan(), 4 * kSliceNs);
  RunCpu();
  EXPECT_TRUE(absl::IsResourceExhausted(failed.result->status));
  EXPECT_TRUE(other.Succeeded());
}

TEST_F(SchedulerTest, LongStepIsNeverInlineAndGivesExpectedBytes) {
  CreateScheduler();
  const Plan plan = MakeLongStepPlan();
  const Cost cost = Cost::Of(plan, 1);
  EXPECT_FALSE(scheduler_->IsTiny(cost));
  EXPECT_EQ(cost.working_bytes, plan.working_bytes() + ResumableTask::kStackBytes);
  const Caller& caller = Submit(plan, 100 * plan.nanoseconds_per_element());
  RunCpu();
  EXPECT_TRUE(caller.Succeeded());
}

TEST_F(SchedulerTest, RejectsJobThatWouldMissDeadline) {
  CreateScheduler();
  const auto set_short_deadline = [&](Job& job) { job.deadline = now_ + 10ms; };
  int admitted = 0;
  for (int i = 0; i < 20; ++i) {
    Submit(MakeExpensivePlan(), 1e6, set_short_deadline);
    admitted += last_submission_.ok() ? 1 : 0;
  }
  EXPECT_THAT(admitted, testing::AllOf(testing::Ge(4), testing::Le(10)));
  EXPECT_TRUE(absl::IsResourceExhausted(last_submission_));
  EXPECT_EQ(GetShedCount("overload"), 20 - admitted);

  Submit(MakeExpensivePlan(), 1e6);
  EXPECT_TRUE(last_submission_.ok()) << "a job without a deadline is queued";
  RunCpu();
  EXPECT_EQ(std::ranges::count_if(callers_, &Caller::Succeeded), admitted + 1);
  Submit(MakeExpensivePlan(), 20e6, set_short_deadline);
  EXPECT_TRUE(last_submission_.ok()) << "an idle scheduler accepts any estimate";
  RunCpu();
}

TEST_F(SchedulerTest, RoutesByCostIncludingTransfer) {
  // A plan's cost depends on the instruction set, so the transfer's is relative to it: twice the cheap plan's.
  DeviceSpeed speed = kFastGpu;
  speed.ns_per_byte = 2 * MakeCheapPlan().nanoseconds_per_element() / sizeof(float);
  CreateScheduler(speed);
  const Caller& expensive = Submit(MakeExpensivePlan(), 10 * kSliceNs);
  const Caller& cheaper_than_transfer = Submit(MakeCheapPlan(), 2 * kSliceNs);
  RunCpu();
  RunGpu();
  ASSERT_TRUE(std::ranges::all_of(callers_, &Caller::Succeeded));
  EXPECT_EQ(expensive.result->device, kGpu);
  EXPECT_EQ(cheaper_than_transfer.result->device, kCpu);
  EXPECT_EQ(metrics_->device(kGpu).routed.Value(), 1);
}

TEST_F(SchedulerTest, RoutesToCpuWhenSendingIsSlowerThanSampling) {
  if (CpuTarget() == "scalar") GTEST_SKIP() << "no scalar sampler is faster than the network";
  CreateScheduler(kFastGpu);
  const Caller& caller = Submit(MakeCheapPlan(), 2 * kSliceNs);
  RunCpu();
  ASSERT_TRUE(caller.Succeeded());
  EXPECT_EQ(caller.result->device, kCpu);
}

// In a test of its own, since the job runs inline and its measured duration affects later routing.
TEST_F(SchedulerTest, RoutesToCpuBelowTheGpusLatency) {
  CreateScheduler(kFastGpu);
  const Caller& caller = Submit(MakeExpensivePlan(), kFastGpu.latency_ns / 2);
  RunCpu();
  ASSERT_TRUE(caller.Succeeded());
  EXPECT_EQ(caller.result->device, kCpu);
}

TEST_F(SchedulerTest, RoutesToCpuWhenTransferIsSlow) {
  CreateScheduler(DeviceSpeed{.ns_per_byte = 100, .ns_per_cpu_ns = 0.01});
  const Caller& caller = Submit(MakeExpensivePlan(), 10 * kSliceNs);
  RunCpu();
  EXPECT_TRUE(caller.Succeeded());
}

TEST_F(SchedulerTest, RoutesToCpuWhenGpuIsBacklogged) {
  CreateScheduler(DeviceSpeed{.ns_per_cpu_ns = 0.4});
  for (int seed = 0; seed < 10; ++seed) Submit(MakeExpensivePlan(seed), 2 * kSliceNs);
  EXPECT_GT(metrics_->device(kCpu).routed.Value(), 0);
  EXPECT_GT(metrics_->device(kGpu).routed.Value(), metrics_->device(kCpu).routed.Value());
  RunCpu();
  RunGpu();
}

TEST_F(SchedulerTest, PreferAcceleratorsRoutesAllSupportedPlans) {
  CreateScheduler(kFastGpu, {.prefer_accelerators = true});
  EXPECT_FALSE(scheduler_->IsTiny(Cost::Of(MakeCheapPlan(), 1)));
  const Caller& tiny = Submit(MakeCheapPlan(), 100);
  gpu_->supports = false;
  const Caller& unsupported = Submit(MakeExpensivePlan(), kSliceNs);
  RunCpu();
  RunGpu();
  EXPECT_EQ(tiny.result->device, kGpu);
  EXPECT_EQ(unsupported.result->device, kCpu);
}

TEST_F(SchedulerTest, BatchesJobsQueuedForBusyGpu) {
  CreateScheduler(kFastGpu, {.prefer_accelerators = true});
  for (int seed = 0; seed < 14; ++seed) {
    Submit(MakeExpensivePlan(seed), 1000);
    scheduler_->RunTimeSlice(kGpu);
  }
  EXPECT_EQ(gpu_->in_flight(), FakeDevice::kCapacity.batches);
  now_ += 2ms;
  RunGpu();
  EXPECT_THAT(gpu_->batch_sizes, ElementsAre(1, 1, FakeDevice::kCapacity.tasks_per_batch, 4));
  EXPECT_TRUE(std::ranges::all_of(callers_, &Caller::Succeeded));
  EXPECT_DOUBLE_EQ(metrics_->device(kGpu).busy_seconds.Value(), 0.002);
}

TEST_F(SchedulerTest, ReassignsJobsOfFailedGpuToCpu) {
  CreateScheduler(kFastGpu, {.prefer_accelerators = true});
  const double many_batches_ns =
      5.5 * FakeDevice::kCapacity.bytes_per_batch / 8 * MakeExpensivePlan().nanoseconds_per_element();
  Submit(MakeExpensivePlan(1), many_batches_ns);
  scheduler_->RunTimeSlice(kGpu);
  gpu_->Complete();
  scheduler_->RunTimeSlice(kGpu);
  Submit(MakeExpensivePlan(2), kSliceNs / 8);
  scheduler_->RunTimeSlice(kGpu);
  Submit(MakeExpensivePlan(3), kSliceNs / 8);

  gpu_->Fail();
  RunCpu();
  EXPECT_FALSE(callers_[1].result) << "the device may still write to it";
  gpu_->Fail();
  Submit(MakeExpensivePlan(4), kSliceNs);
  EXPECT_FALSE(scheduler_->RunTimeSlice(kGpu));
  RunCpu();

  for (const Caller& caller : callers_) {
    ASSERT_TRUE(caller.Succeeded());
    EXPECT_EQ(caller.result->device, kCpu);
  }
  EXPECT_EQ(metrics_->device(kGpu).fallbacks.Value(), 3);
  EXPECT_EQ(metrics_->device(kGpu).up.Value(), 0);
  EXPECT_EQ(scheduler_->GetDeviceStates()[kGpu].status.message(), "illegal address");
}

TEST_F(SchedulerTest, CancelledJobCompletesOnlyAfterItsLaunch) {
  CreateScheduler(kFastGpu, {.prefer_accelerators = true});
  Caller& caller = Submit(MakeExpensivePlan(), 100 * kSliceNs);
  scheduler_->RunTimeSlice(kGpu);
  caller.cancelled = true;
  scheduler_->RunTimeSlice(kGpu);
  EXPECT_FALSE(caller.result);
  gpu_->Fail();
  EXPECT_TRUE(absl::IsCancelled(caller.result->status));
  EXPECT_EQ(RunCpu(), 0);
}

TEST(JobQueueTest, LimitsJobToMaxThreads) {
  Caller caller(MakeExpensivePlan(), 10 * kSliceNs);
  const auto job = std::make_shared<ActiveJob>(ActiveJob{caller.MakeJob(), Time()});
  job->job.max_threads = 2;
  JobQueue queue({.cpu_ns = kSliceNs});
  queue.EnqueueIfRunnable(job);
  std::vector<JobRef> dropped;
  while (queue.size() > 0) queue.TakeTimeSlice(Time(), dropped);
  EXPECT_EQ(job->running_count, 2);
  EXPECT_TRUE(job->has_work());
}

TEST(JobQueueTest, ResumesSuspendedTasksInOrderBeforeStartingNewOnes) {
  const Plan plan = MakeLongStepPlan();
  Caller caller(plan, static_cast<double>(plan.size() - 1) * plan.nanoseconds_per_element());
  const auto job = std::make_shared<ActiveJob>(caller.MakeJob(), Time());
  JobQueue queue({.cpu_ns = kSliceNs});
  queue.EnqueueIfRunnable(job);
  std::vector<JobRef> dropped;
  const auto take_task = [&] { return queue.TakeTimeSlice(Time(), dropped).task; };
  const auto builder = take_task();
  const auto waiter = take_task();
  ASSERT_TRUE(builder && waiter && builder != waiter);
  job->suspended_tasks = {waiter, builder};
  EXPECT_EQ(take_task(), waiter);
  job->suspended_tasks.push_back(waiter);
  EXPECT_EQ(take_task(), builder);
}

TEST(ThreadedSchedulerTest, ConcurrentJobsSucceedDespiteGpuFailure) {
  constexpr int kSubmitters = 4;
  constexpr int kJobsPerSubmitter = 40;
  auto device = std::make_unique<FakeDevice>();
  FakeDevice& gpu = *device;
  std::vector<Accelerator> accelerators;
  accelerators.push_back({"cuda:0", "a fake", std::move(device), DeviceSpeed{.ns_per_cpu_ns = 0.2}});
  Metrics metrics(GetDeviceNames(accelerators));
  std::deque<Caller> callers;
  for (int i = 0; i < kSubmitters * kJobsPerSubmitter; ++i)
    callers.emplace_back(MakeExpensivePlan(i), kSliceNs / 8 * (1 + i % 30));
  std::latch all_done(std::ssize(callers));
  {
    Scheduler scheduler({.threads = 3}, std::move(accelerators), metrics);
    scheduler.Start();
    const std::jthread hardware([&](const std::stop_token& stop) {
      for (int batches = 0; !stop.stop_requested(); std::this_thread::sleep_for(100us)) {
        if (gpu.in_flight() > 0) ++batches > 5 ? gpu.Fail() : gpu.Complete();
      }
    });
    std::vector<std::jthread> submitters;
    submitters.reserve(kSubmitters);
    for (int first = 0; first < kSubmitters; ++first) {
      submitters.emplace_back([&, first] {
        for (size_t i = first; i < callers.size(); i += kSubmitters) {
          Job job = callers[i].MakeJob();
          job.done = [&all_done, record = job.done](JobResult result) {
            record(std::move(result));
            all_done.count_down();
          };
          EXPECT_TRUE(scheduler.Submit(std::move(job)).ok());
        }
      });
    }
    all_done.wait();
  }
  EXPECT_THAT(callers, Each(testing::Truly([](const Caller& caller) { return caller.Succeeded(); })));
  EXPECT_GT(metrics.device(kGpu).routed.Value(), 0);
}

}  // namespace
}  // namespace variate::server
