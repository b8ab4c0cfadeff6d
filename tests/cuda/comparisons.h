#pragma once

#include <string>
#include <vector>

#include "variate/device.h"

// The requests on which a GPU, real or not, is compared with the CPU.
namespace variate::cuda {

// The request of each recorded digest.
std::vector<DeviceTask> MakeGoldenTasks();

// Random ranges of random requests, half of them windows and a third with keys.
std::vector<DeviceTask> MakeRandomTasks(const DistributionInfo& distribution, int count, uint64_t seed);

// The same for each distribution of the algorithms tensorflow and xla.
std::vector<DeviceTask> MakeReplayTasks(int count_each, uint64_t seed);

// The distribution's example in every dtype that accepts it.
std::vector<DeviceTask> MakeTasksOfEveryDType(const DistributionInfo& distribution);

// What random requests are too small to reach: long rows, far windows, large grids and exact ties.
std::vector<DeviceTask> MakeExtremeTasks();

// One draw for each row of logits, over vocabulary sizes, dtypes, ties and every combination of per-row filters.
std::vector<Spec> MakeTokenSpecs(int count, uint64_t seed, int64_t max_vocabulary_size);

DeviceTask MakeWholeTask(const Spec& spec);

}  // namespace variate::cuda
