#include "core/api/gpu_fill.h"
#include "core/api/plan_state.h"
#include "core/distributions/parts/example.h"
#include "tests/core/requests.h"
#include "tests/cuda/fill_checker.h"
#include "tests/cuda/fixture.h"

namespace variate::cuda {
namespace {

using testing::HasSubstr;
using OutputLayout = FillChecker::OutputLayout;

class FillTest : public testing::Test {
 protected:
  absl::Status Fill(const Plan& plan, const GpuFill& fill) {
    absl::StatusOr<Destination> destination = MakeDestination(plan, fill.out, fill.strides);
    if (!destination.ok()) return destination.status();
    destination->range.invalid_flag = fill.invalid_flag;
    gpu_.TakeCounts();
    absl::Status status = FillOnStream(*stream_, *plan.state().graph, destination->range, fill.workspace);
    counts_ = gpu_.TakeCounts();
    EXPECT_EQ(counts_.calls, counts_.launches) << "a CUDA graph could not capture this fill";
    status.Update(stream_->Wait());
    return status;
  }

  // Cycles through the memory spaces and layouts.
  void ExpectCpuBytes(const Spec& spec) {
    const int i = case_count_++;
    EXPECT_EQ(checker_.CompareWithCpu(spec, {static_cast<MemorySpace>(i / 2 % 2),
                                             static_cast<OutputLayout>(i / 3 % FillChecker::kOutputLayoutCount)}),
              absl::OkStatus())
        << "case " << i;
  }

  HostGpu gpu_;
  std::unique_ptr<Stream> stream_ = gpu_.CreateStream().value();
  FillChecker checker_ = {gpu_, std::bind_front(&FillTest::Fill, this)};
  HostGpu::Counts counts_;
  int case_count_ = 0;
};

TEST_F(FillTest, ScalarParametersTakeOneLaunchAndNoWorkspace) {
  const Plan plan = MakeGammaTask(10'001).plan;
  EXPECT_EQ(GetWorkspaceBytes(gpu_.kernels(), plan), 0);
  ExpectCpuBytes(plan.spec());
  EXPECT_EQ(counts_.launches, 1);
}

TEST_F(FillTest, MatchesTheCpuInEveryMemorySpaceAndLayout) {
  for (const DistributionInfo& info : Distributions()) {
    for (const DeviceTask& task : MakeRandomTasks(info, info.by_rows ? 48 : 24, 3)) ExpectCpuBytes(task.plan.spec());
  }
  for (const DeviceTask& task : MakeReplayTasks(12, 3)) ExpectCpuBytes(task.plan.spec());
}

TEST_F(FillTest, ColumnShardsMatchTheCpu) {
  for (const char* name : {"uniform", "normal", "truncated_normal"}) {
    for (const Slice columns : {Slice{256, 256}, Slice{3, 301}, Slice{1000}, Slice{0, 100, 7}}) {
      for (const int64_t width : {1024, 1027})
        ExpectCpuBytes({name, {}, {40, width}, {}, Integer(1), {}, {{2}, columns}});
    }
  }
}

TEST_F(FillTest, ParametersForEachRowOrColumnMatchTheCpu) {
  std::vector<double> values(301);
  std::ranges::iota(values, 1);
  for (const char* name : {"uniform", "normal", "exponential"}) {
    for (const Shape& shape : {Shape{301, 1}, Shape{301}}) {
      const Parameter parameter = {name == std::string_view("uniform") ? "high" : "scale", Doubles(values, shape)};
      for (int i = 0; i < 4; ++i) ExpectCpuBytes({name, {parameter}, {301, 301}, {}, Integer(i)});
    }
  }
}

TEST_F(FillTest, TokenSamplingMatchesTheCpu) {
  for (const Spec& spec : MakeTokenSpecs(150, 1, 5003)) ExpectCpuBytes(spec);
  for (const Spec& spec : MakeTokenSpecs(30, 2, 1 << 20)) ExpectCpuBytes(spec);
}

TEST_F(FillTest, TransformsMatchTheCpu) { EXPECT_EQ(checker_.CompareTransformsWithCpu(), absl::OkStatus()); }

TEST_F(FillTest, ValidatesDeviceMemoryAsTheCpuDoes) {
  EXPECT_EQ(checker_.CompareValidationWithCpu(), absl::OkStatus());
}

TEST_F(FillTest, FactorsAndValidatesCovariancesInDeviceMemory) {
  for (const int64_t size : {3, 40}) {
    for (const double ridge : {1.0, 0.0, -0.1}) {
      std::vector<double> entries(size * size);
      for (int64_t i = 0; i < size * size; ++i) {
        const int64_t row = i / size;
        entries[i] = 1 / static_cast<double>(row + i % size + 1) + (row == i % size ? ridge : 0);
      }
      const Spec spec = {"multivariate_normal",
                         {{"cov", Doubles(entries, Shape{size, size})}},
                         {9, size},
                         DType::kFloat64,
                         Integer(1)};
      EXPECT_EQ(checker_.Run(spec, {MemorySpace::kDevice}).value().is_invalid, ridge < 0);
      if (ridge >= 0) {
        EXPECT_EQ(checker_.CompareWithCpu(spec, {MemorySpace::kDevice}), absl::OkStatus());
      }
    }
  }
}

TEST_F(FillTest, AnInvalidValueAffectsOnlyItsElements) {
  Spec spec = {"normal", {{"scale", Doubles({1, -1, 1})}}, {3}, DType::kFloat64, Integer(1)};
  const FillChecker::Result result = checker_.Run(spec, {MemorySpace::kDevice}).value();
  spec.parameters.clear();
  const std::vector<double> expected = Draw<double>(spec);
  EXPECT_TRUE(result.is_invalid);
  EXPECT_THAT(std::span(reinterpret_cast<const double*>(result.bytes.data()), 3),
              testing::ElementsAre(expected[0], testing::IsNan(), expected[2]));
}

TEST_F(FillTest, ABlockingFillNamesTheInvalidValue) {
  const std::vector<double> scales = {1, -7};
  const Buffer memory = gpu_.Allocate(Gpu::Memory::kDevice, 32).value();
  ASSERT_TRUE(stream_->CopyToDevice(memory.get(), reinterpret_cast<const std::byte*>(scales.data()), 16).ok());
  const Plan plan =
      Plan::Create(
          {"normal", {{"scale", Array{DType::kFloat64, {2}, {memory.get(), 16}, nullptr, MemorySpace::kDevice}}}, {2}})
          .value();
  EXPECT_EQ(FillAndWait(*stream_, plan, ElementRange::MakeContiguous(0, 2, memory.get() + 16)),
            Plan::Create({"normal", {{"scale", Doubles(scales)}}, {2}}).status());
  EXPECT_THAT(Fill(plan, {memory.get() + 16}).ToString(), HasSubstr("invalid_flag: is required"));
  EXPECT_THAT(Fill(plan, {memory.get() + 12}).ToString(), HasSubstr("must not overlap the memory of scale"));
}

TEST_F(FillTest, RejectsInvalidArguments) {
  const Plan plan = Plan::Create({"dirichlet", {{"alpha", Doubles({1, 2})}}, {2, 2}}).value();
  const Buffer out = gpu_.Allocate(Gpu::Memory::kDevice, 64).value();
  const auto get_error = [&](int offset, const Shape& strides) {
    return Fill(plan, {out.get() + offset, strides}).ToString();
  };
  EXPECT_THAT(get_error(2, {}), HasSubstr("out: must be aligned"));
  EXPECT_THAT(get_error(0, {1}), HasSubstr("one entry for each axis"));
  EXPECT_THAT(get_error(0, {0, 1}), HasSubstr("overlap"));
  EXPECT_THAT(get_error(0, {}), HasSubstr("workspace"));
  EXPECT_EQ(counts_.launches, 0);
}

}  // namespace
}  // namespace variate::cuda
