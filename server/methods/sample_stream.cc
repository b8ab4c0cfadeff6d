// SampleStream prefetches a bounded number of blocks, and sends each as one or more chunks.
#include <algorithm>
#include <deque>
#include <optional>
#include <utility>

#include "server/admission/call_limits.h"
#include "server/methods/planning.h"
#include "server/methods/reply.h"
#include "server/methods/request.h"
#include "server/methods/routes.h"
#include "server/transport/call.h"
#include "variate/limits.h"

namespace variate::server {
namespace {

constexpr int64_t kChunkBytes = kMiB;
constexpr int64_t kMinBlockBytes = 64 * kKiB;
constexpr double kMaxBlockNs = 50e6;  // Bounds the interval between the chunks of an expensive stream.
constexpr int kMaxPrefetchedBlocks = 4;

class StreamHandler final : public Handler {
 public:
  explicit StreamHandler(Call& call) : call_(call), resources_(call.resources()) {}

  void OnRequest(const google::protobuf::Message& message) override {
    request_ = &static_cast<const v1::SampleStreamRequest&>(message);
    sample_ = &request_->request();
    PlanRequests(call_, {&sample_, 1}, kMaxElements, plans_, [this] { OnPlanned(); });
  }

  void OnWritten() override { Advance(); }

 private:
  struct Block {
    int64_t offset;
    int64_t count;
    grpc::Slice buffer;
    MemoryBudget::Reservation tables;  // For every thread but the first.
    bool ready = false;
    int64_t sent = 0;
  };

  const Plan& plan() const { return *plans_.front(); }
  int element_bytes() const { return SizeOf(plan().dtype()); }

  void OnPlanned() {
    const absl::Status status = plans_.front().ok() ? CheckStreamRange(*request_, plan()) : plans_.front().status();
    if (!status.ok()) return call_.Finish(status);

    next_offset_ = request_->offset();
    chunk_elements_ = NeedsTranscoding(plan().dtype(), sample_->encoding())
                          ? static_cast<int64_t>(CallExecutor::kMaxInlineWorkNs / kTranscodingNsPerElement)
                          : kChunkBytes / element_bytes();
    if (request_->max_chunk_elements() > 0) chunk_elements_ = std::min(chunk_elements_, request_->max_chunk_elements());
    if (next_offset_ == plan().size()) return Send({plan(), sample_->encoding(), grpc::Slice(), 0, 0}, next_offset_);

    // A plan caches its latest tables between blocks.
    const int64_t working_bytes = Cost::Of(plan(), 0).working_bytes;
    call_.memory().RunWhenAvailable(working_bytes, [this, working_bytes] {
      if (!call_.memory().TryReserve(working_bytes)) return false;
      Advance();
      return true;
    });
  }

  void Advance() {
    if (!call_.writing() && !blocks_.empty() && blocks_.front().ready) SendFromFirstBlock();
    while (!call_.ended() && next_offset_ < plan().size() && !call_.memory().waiting()) {
      const bool under_pressure = resources_.buffers.budget().under_pressure();
      const int64_t count = GetBlockElementCount(under_pressure ? kMinBlockBytes : kChunkBytes);
      if (blocks_.empty() && !call_.writing()) return StartRequiredBlock(count);
      if (under_pressure || !ShouldPrefetch(count) || !TryStartBlock(count)) return;
    }
  }

  bool ShouldPrefetch(int64_t count) const {
    // An inline block is computed just before it is sent, so that it is still in cache.
    if (resources_.scheduler.IsTiny(Cost::Of(plan(), count))) return false;
    // Concurrent blocks would evict each other's tables.
    if (plan().working_bytes() > 0 && !blocks_.empty() && !blocks_.back().ready) return false;
    return std::ssize(blocks_) < std::min(resources_.scheduler.threads() + 1, kMaxPrefetchedBlocks);
  }

  // Ends on a multiple of the plan's grain, such as a row, even if that takes more than `bytes`.
  int64_t GetBlockElementCount(int64_t bytes) const {
    const int64_t grain = plan().GetSliceElementCount(0);
    const int64_t target_count =
        std::max(grain, std::min(bytes / element_bytes(), plan().GetSliceElementCount(kMaxBlockNs)));
    return std::min((next_offset_ + target_count) / grain * grain, plan().size()) - next_offset_;
  }

  void StartRequiredBlock(int64_t count) {
    if (TryStartBlock(count)) return;
    const int64_t min_count = GetBlockElementCount(kMinBlockBytes);
    call_.memory().RunWhenAvailable(BufferPool::GetReservedBytes(min_count * element_bytes()),
                                    [this, min_count] { return TryStartBlock(min_count); });
  }

  // Returns false if the budget is exhausted.
  bool TryStartBlock(int64_t count) {
    const Cost cost = Cost::Of(plan(), count);
    int threads = GetMaxThreadCount(resources_, cost);
    MemoryBudget::Reservation tables(resources_.buffers.budget(), MemoryBudget::OwnerKind::kStream);
    if (!tables.TryResize((threads - 1) * cost.working_bytes)) threads = 1;
    std::optional<grpc::Slice> buffer = resources_.buffers.Acquire(cost.bytes, MemoryBudget::OwnerKind::kStream);
    if (!buffer) return false;

    Block& block = blocks_.emplace_back(Block{next_offset_, count, *std::move(buffer), std::move(tables)});
    next_offset_ += count;
    Job job{.ranges = {{plan(), block.offset, count, BufferPool::GetWritableData(block.buffer)}},
            .streamed = true,
            .max_threads = threads};
    call_.executor().Compute(std::move(job), [this, &block] {
      block.ready = true;
      block.tables.Release();
      Advance();
    });
    return true;
  }

  void SendFromFirstBlock() {
    Block& block = blocks_.front();
    const int64_t count = std::min(chunk_elements_, block.count - block.sent);
    Send({plan(), sample_->encoding(), block.buffer, static_cast<size_t>(block.sent * element_bytes()), count},
         block.offset + block.sent);
    block.sent += count;
    if (block.sent == block.count) blocks_.pop_front();
  }

  void Send(const Elements& elements, int64_t offset) {
    ReplyWriter writer;
    writer.WriteChunk(elements, offset, /*first=*/offset == request_->offset());
    grpc::ByteBuffer chunk = std::move(writer).Finish();
    offset + elements.count == plan().size() ? call_.WriteAndFinish(std::move(chunk)) : call_.Write(chunk);
  }

  Call& call_;
  Resources& resources_;
  const v1::SampleStreamRequest* request_ = nullptr;
  const v1::SampleRequest* sample_ = nullptr;
  Plans plans_;
  int64_t chunk_elements_ = 0;
  int64_t next_offset_ = 0;   // Of the next block to start.
  std::deque<Block> blocks_;  // Started and not completely sent.
};

}  // namespace

Route MakeSampleStreamRoute() {
  return {"/variate.v1.SamplerService/SampleStream", v1::SampleStreamRequest::default_instance(),
          MakeHandler<StreamHandler>, Method::kSampleStream, MemoryBudget::OwnerKind::kStream};
}

}  // namespace variate::server
