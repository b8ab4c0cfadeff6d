#include <print>

#include "core/api/self_test.h"
#include "core/distributions/parts/example.h"
#include "tests/cuda/comparisons.h"
#include "tests/cuda/on_gpu/checks.h"
#include "variate/client.h"

namespace variate::cuda {
namespace {

std::vector<DeviceTask> MakeAllTasks(int scale) {
  std::vector<DeviceTask> tasks = MakeReplayTasks(2 * scale, 1);
  for (const Spec& spec : MakeTokenSpecs(20 * scale, 1, 1 << 20)) tasks.push_back(MakeWholeTask(spec));
  for (const DistributionInfo& info : Distributions()) {
    tasks.append_range(MakeTasksOfEveryDType(info));
    tasks.append_range(MakeRandomTasks(info, 4 * scale, 1));
    // Long enough to reach the rarest branches.
    if (scale > 1) tasks.push_back(MakeWholeTask(MakeExampleSpec(info, 1 << 12, 1 << 10)));
  }
  if (scale > 1) {
    tasks.append_range(MakeGoldenTasks());
    tasks.append_range(MakeExtremeTasks());
  }
  return tasks;
}

// Cycles through the memory spaces and layouts.
void CompareAll(FillChecker& checker, int scale) {
  int count = 0;
  for (const DeviceTask& task : MakeAllTasks(scale)) {
    for (const MemorySpace arrays : {MemorySpace::kHost, MemorySpace::kDevice}) {
      const auto layout = static_cast<FillChecker::OutputLayout>(count++ / 3 % FillChecker::kOutputLayoutCount);
      ThrowIfError(checker.CompareWithCpu(task.plan.spec(), {arrays, layout}));
    }
  }
  ThrowIfError(checker.CompareTransformsWithCpu());
  std::println("{} fills match the CPU", count);
}

}  // namespace

void CompareBatches(Device& device, int scale) {
  const std::vector<DeviceTask> tasks = MakeAllTasks(scale);
  ThrowIfError(CompareWithCpu(device, tasks));
  std::println("{} merged requests match the CPU", tasks.size());
}

void CompareFills(Gpu& gpu, int scale) {
  const StreamHandle stream = CreateStream();
  FillChecker checker(gpu, [&](const Plan& plan, GpuFill fill) {
    fill.stream = stream.get();
    const absl::Status status = FillOnGpu(plan, fill);
    ThrowIfError(cudaStreamSynchronize(stream.get()));
    return status;
  });
  ThrowIfError(checker.CompareValidationWithCpu());
  CompareAll(checker, scale);

  for (const DeviceTask& task : MakeAllTasks(1)) {
    std::vector<std::byte> bytes(task.count * SizeOf(task.plan.dtype()));
    const Buffer out = gpu.Allocate(Gpu::Memory::kDevice, std::ssize(bytes) + 1).value();
    if (FillOnGpu(task.plan, task.offset, task.count, bytes.data(), stream.get()).ok() && !bytes.empty())
      throw std::runtime_error("FillOnGpu accepted host memory");
    ThrowIfError(FillOnGpu(task.plan, task.offset, task.count, out.get(), stream.get()));
    ThrowIfError(cudaMemcpyAsync(bytes.data(), out.get(), bytes.size(), cudaMemcpyDeviceToHost, stream.get()));
    ThrowIfError(cudaStreamSynchronize(stream.get()));
    ThrowIfError(CompareWithCpu({task.plan, task.offset, task.count, bytes.data()}));
  }
}

void CompareGraphReplays(Gpu& gpu, int scale) {
  const StreamHandle stream = CreateStream();
  FillChecker checker(gpu, [&](const Plan& plan, GpuFill fill) {
    fill.stream = stream.get();
    absl::Status status;
    const GraphHandle graph = CaptureGraph(stream.get(), [&] { status = FillOnGpu(plan, fill); });
    // The second replay finds the first one's data in the workspace.
    for (int replay = 0; replay < 2; ++replay) ThrowIfError(cudaGraphLaunch(graph.get(), stream.get()));
    ThrowIfError(cudaStreamSynchronize(stream.get()));
    return status;
  });
  CompareAll(checker, scale);
}

void CompareServer(const std::string& address) {
  const Client client = Client::Connect(address).value();
  const std::vector<DeviceTask> tasks = MakeAllTasks(2);
  for (const DeviceTask& task : tasks) {
    std::vector<std::byte> bytes(task.plan.bytes());
    ThrowIfError(client.Fill(task.plan.spec(), bytes).status());
    ThrowIfError(CompareWithCpu({task.plan, 0, task.plan.size(), bytes.data()}));
  }
  // The CPU would have hidden a GPU's failure.
  const ServerInfo info = client.GetInfo().value();
  if (info.devices.size() < 2) throw std::runtime_error("the server has no GPU");
  for (const ServerInfo::Device& device : info.devices) {
    if (!device.in_use) throw std::runtime_error("the server retired " + device.name + ": " + device.problem);
  }
  std::println("{} requests through the server match the CPU", tasks.size());
}

}  // namespace variate::cuda
