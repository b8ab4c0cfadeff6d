#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <vector>

#include "core/base/cgroup.h"
#include "server/admission/buffer_pool.h"
#include "server/admission/memory_budget.h"
#include "server/methods/reply.h"
#include "server/transport/message_parsing.h"

namespace variate::server {
namespace {

using OwnerKind = MemoryBudget::OwnerKind;

TEST(MemoryBudgetTest, ReservesCapacityForSmallCalls) {
  MemoryBudget budget(16 * kMiB);
  MemoryBudget::Reservation stream(budget, OwnerKind::kStream);
  EXPECT_FALSE(stream.TryResize(15 * kMiB + 1));
  ASSERT_TRUE(stream.TryResize(15 * kMiB));
  EXPECT_FALSE(MemoryBudget::Reservation(budget, OwnerKind::kStream).TryResize(1));
  EXPECT_FALSE(MemoryBudget::Reservation(budget, OwnerKind::kCall).TryResize(kMiB));
  EXPECT_TRUE(MemoryBudget::Reservation(budget, OwnerKind::kCall).TryResize(64 * kKiB));
  EXPECT_EQ(budget.used(), 15 * kMiB);
}

TEST(BufferPoolTest, BufferIsReservedUntilLastReferenceAndThenReused) {
  const auto pool = BufferPool::Create(64 * kMiB);
  auto buffer = pool->Acquire(kMiB - 5, OwnerKind::kStream);
  const uint8_t* const memory = buffer->begin();
  std::optional<grpc::Slice> part = buffer->sub(kKiB, 100 * kKiB);
  buffer.reset();
  EXPECT_EQ(pool->budget().used(), kMiB);
  EXPECT_NE(pool->Acquire(kMiB, OwnerKind::kStream)->begin(), memory);
  part.reset();
  EXPECT_EQ(pool->budget().used(), 0);
  EXPECT_EQ(pool->Acquire(kMiB, OwnerKind::kStream)->begin(), memory);
  EXPECT_FALSE(pool->Acquire(64 * kMiB, OwnerKind::kStream));
}

TEST(ReplyWriterTest, DoesNotCopyElements) {
  const Plan plan = *Plan::Create({.distribution = "normal", .shape = {100'000}});
  const grpc::Slice buffer = *BufferPool::Create(64 * kMiB)->Acquire(plan.bytes(), OwnerKind::kCall);
  for (const v1::Encoding encoding : {v1::ENCODING_RAW, v1::ENCODING_VALUES}) {
    ReplyWriter writer;
    writer.WriteSample({plan, encoding, buffer, 0, plan.size()});
    std::vector<grpc::Slice> slices;
    ASSERT_TRUE(std::move(writer).Finish().Dump(&slices).ok());
    ASSERT_EQ(slices.size(), 2);
    EXPECT_EQ(slices[1].begin(), buffer.begin());
    EXPECT_EQ(slices[1].size(), plan.bytes());
  }
}

TEST(EstimateParsedBytesTest, BoundsArenaUsage) {
  std::vector<v1::SampleBatchRequest> batches(4);
  for (int i = 0; i < 100'000; ++i) {
    batches[0].add_requests()->mutable_multinomial();
    if (i == 0) batches[1].add_requests(), batches[2].add_requests(), batches[3].add_requests();
    batches[1].mutable_requests(0)->add_window();
    batches[2].mutable_requests(0)->mutable_multinomial()->mutable_weights()->add_int_values(1);
    batches[3].mutable_requests(0)->mutable_multinomial()->mutable_weights()->add_double_values(1);
  }
  for (const auto& batch : batches) {
    const std::string text = batch.SerializeAsString();
    const std::span wire(reinterpret_cast<const uint8_t*>(text.data()), text.size());
    google::protobuf::Arena arena;
    ASSERT_TRUE(ParseMessage(wire, *batch.New(&arena)).ok());
    const int64_t estimate = *EstimateParsedBytes(wire, *v1::SampleBatchRequest::descriptor());
    EXPECT_GE(estimate, arena.SpaceUsed());
    EXPECT_LE(estimate, 8 * arena.SpaceUsed());
  }
}

class MemoryLimitTest : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(root_); }

  void Write(const std::filesystem::path& path, const char* text) const {
    std::filesystem::create_directories((root_ / path).parent_path());
    std::ofstream(root_ / path) << text;
  }

  const std::filesystem::path root_ = testing::TempDir() + "variate-cgroups-" + std::to_string(getpid());
};

TEST_F(MemoryLimitTest, UsesSmallestAncestorLimit) {
  Write("proc/self/cgroup", "0::/pods/one\n");
  Write("sys/fs/cgroup/pods/one/memory.max", "max\n");
  Write("sys/fs/cgroup/pods/memory.max", "268435456\n");
  EXPECT_EQ(GetMemoryLimitBytes(root_), 256 * kMiB);
}

TEST_F(MemoryLimitTest, ReadsCgroupV1InContainer) {
  Write("proc/self/cgroup", "5:cpu,cpuacct:/docker/abc\n4:memory:/docker/abc\n");
  Write("sys/fs/cgroup/memory/memory.limit_in_bytes", "134217728\n");
  EXPECT_EQ(GetMemoryLimitBytes(root_), 128 * kMiB);
}

}  // namespace
}  // namespace variate::server
