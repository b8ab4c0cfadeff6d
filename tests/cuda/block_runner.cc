#include "tests/cuda/block_runner.h"

#include <sanitizer/asan_interface.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <numeric>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/backends/cuda/kernel_args.h"
#include "tests/cuda/guarded_memory.h"

namespace variate::cuda {
namespace {

// A fiber's state is this, the site of a block barrier, or the negated site of a warp barrier.
constexpr int kFinished = 0;
constexpr int kSharedBytes = 48 << 10;

// Fibers start by setcontext but switch by the compiler's own jumps. swapcontext makes a system call,
// and AddressSanitizer assumes that the library's longjmp ends the frames that it leaves.
using JumpBuffer = void* [5];
__attribute__((noinline, no_sanitize_address)) void JumpTo(JumpBuffer& buffer) { __builtin_longjmp(buffer, 1); }

struct Fiber {
  GuardedMemory stack = GuardedMemory(128 << 10);
  JumpBuffer resume;
  bool is_started = false;
  int state = kFinished;
};

struct Warp {
  // A lane is at most one exchange ahead of the others, so two buffers suffice.
  uint64_t values[2][kWarpSize];
  int exchange_count;
};

struct Runner {
  std::mutex mutex;
  std::array<Fiber, kMaxBlockThreads> fibers;
  std::array<Warp, kMaxBlockThreads / kWarpSize> warps = {};
  GuardedMemory shared = GuardedMemory(kSharedBytes);
  JumpBuffer scheduler;
  const std::function<void()>* run_thread = nullptr;
  ThreadPosition position = {};
};

Runner& GetRunner() {
  static Runner runner;
  return runner;
}

__attribute__((noinline, no_sanitize_address)) void Suspend(int state) {
  Fiber& fiber = GetRunner().fibers[GetThreadPosition().thread_index];
  fiber.state = state;
  if (__builtin_setjmp(fiber.resume) == 0) JumpTo(GetRunner().scheduler);
}

void RunFiber() {
  while (true) {
    (*GetRunner().run_thread)();
    Suspend(kFinished);
  }
}

// Returns the fiber's next state.
__attribute__((noinline, no_sanitize_address)) int Resume(Runner& runner, int thread_index) {
  runner.position.thread_index = thread_index;
  if (__builtin_setjmp(runner.scheduler) != 0) return runner.fibers[runner.position.thread_index].state;
  Fiber& fiber = runner.fibers[runner.position.thread_index];
  if (fiber.is_started) JumpTo(fiber.resume);
  fiber.is_started = true;
  ASAN_UNPOISON_MEMORY_REGION(fiber.stack.data(), fiber.stack.size());
  ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_sp = fiber.stack.data();
  // Staggered, or the tops of all stacks would compete for the same cache sets.
  context.uc_stack.ss_size = fiber.stack.size() - static_cast<size_t>(runner.position.thread_index % 256) * 64;
  makecontext(&context, RunFiber, 0);
  setcontext(&context);
  std::abort();
}

absl::Status MakeDivergenceError(Runner& runner, int state, int other_state) {
  for (Fiber& fiber : runner.fibers) fiber.is_started = false;
  return absl::InternalError(absl::StrFormat("block %d diverged: threads stopped at sites %d and %d",
                                             runner.position.block_index, state, other_state));
}

absl::Status RunBlock(Runner& runner, int warp_count, std::mt19937& random) {
  std::fill_n(runner.shared.data(), kSharedBytes, static_cast<std::byte>(random()));
  std::vector<int> runnable;
  for (std::optional<int> block_state; block_state != kFinished;) {
    block_state.reset();
    runnable.resize(warp_count);
    std::ranges::iota(runnable, 0);
    while (!runnable.empty()) {
      std::swap(runnable[random() % runnable.size()], runnable.back());
      const int first_thread = runnable.back() * kWarpSize;
      const uint32_t first_lane = random();
      const uint32_t stride = first_lane / kWarpSize | 1;
      const int state = Resume(runner, first_thread + static_cast<int>(first_lane % kWarpSize));
      for (uint32_t i = 1; i < kWarpSize; ++i) {
        const int lane_state = Resume(runner, first_thread + static_cast<int>((first_lane + i * stride) % kWarpSize));
        if (lane_state != state) return MakeDivergenceError(runner, state, lane_state);
      }
      ++runner.warps[runnable.back()].exchange_count;
      if (state < 0) continue;
      if (block_state.value_or(state) != state) return MakeDivergenceError(runner, *block_state, state);
      block_state = state;
      runnable.pop_back();
    }
  }
  return {};
}

}  // namespace

const ThreadPosition& GetThreadPosition() { return GetRunner().position; }

void WaitForBlock(int site) { Suspend(site); }

const uint64_t* ExchangeInWarp(uint64_t value, int site) {
  const int thread_index = GetThreadPosition().thread_index;
  Warp& warp = GetRunner().warps[thread_index / kWarpSize];
  uint64_t* values = warp.values[warp.exchange_count % 2];
  values[thread_index % kWarpSize] = value;
  Suspend(-site);
  return values;
}

absl::Status RunGrid(const Grid& grid, std::mt19937& random, const std::function<void()>& run_thread) {
  Runner& runner = GetRunner();
  const std::lock_guard lock(runner.mutex);
  runner.run_thread = &run_thread;
  std::vector<int> block_order(grid.block_count);
  std::ranges::iota(block_order, 0);
  std::ranges::shuffle(block_order, random);
  for (const int block_index : block_order) {
    runner.position = {grid.block_count, block_index, 0, runner.shared.data() + kSharedBytes};
    if (absl::Status status = RunBlock(runner, grid.thread_count / kWarpSize, random); !status.ok()) return status;
  }
  return {};
}

}  // namespace variate::cuda

// That check keeps frames in thread-local memory, and a fiber outlives the threads that run it.
extern "C" const char* __asan_default_options() { return "detect_stack_use_after_return=0"; }
