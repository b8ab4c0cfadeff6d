#include "variate/engine.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <list>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "core/api/plan_state.h"
#include "core/base/cgroup.h"
#include "core/base/error.h"

namespace variate {

namespace {

constexpr double kMaxSliceNanoseconds = 1e6;
constexpr double kMinSliceNanoseconds = 1e4;
// Less work than this finishes before another thread could wake for it.
constexpr double kMinSharedNanoseconds = 6e4;

// Waking a blocked thread takes tens of microseconds, so a thread spins for about that long before it blocks.
template <class Condition>
bool SpinUntil(Condition condition) {
  constexpr std::chrono::microseconds kMaxSpinTime(50);
  if (condition()) return true;
  for (const auto end = std::chrono::steady_clock::now() + kMaxSpinTime; std::chrono::steady_clock::now() < end;) {
    if (condition()) return true;
  }
  return false;
}

}  // namespace

namespace internal {

// One Fill, whose slices any thread may take.
class SharedFill {
 public:
  SharedFill(const Plan& plan, int64_t offset, int64_t count, void* out, int thread_count)
      : plan_(plan),
        offset_(offset),
        count_(count),
        out_(static_cast<std::byte*>(out)),
        slice_share_(thread_count == 1 ? 2 : 0.25 / thread_count) {}

  // Slices shrink with the remaining work, so that there are few and the threads finish together (Polychronopoulos and
  // Kuck 1987, "Guided self-scheduling").
  int64_t GetSliceSize(int64_t first) const {
    const double nanoseconds = static_cast<double>(count_ - first) * plan_.nanoseconds_per_element() * slice_share_;
    return std::min(count_ - first,
                    plan_.GetSliceElementCount(std::clamp(nanoseconds, kMinSliceNanoseconds, kMaxSliceNanoseconds)));
  }

  // Returns the slice's size, or 0 if none was left. Only the calling thread of Engine::Fill passes `stop`.
  int64_t FillSlice(const StopCheck* stop = nullptr) {
    int64_t first = next_.load(std::memory_order_relaxed);
    int64_t size = 0;
    do {
      if (first == count_) return 0;
      size = GetSliceSize(first);
    } while (!next_.compare_exchange_weak(first, first + size, std::memory_order_relaxed));
    const absl::Status status = plan_.Fill(offset_ + first, size, out_ + first * SizeOf(plan_.dtype()),
                                           [this, stop] { return stop != nullptr ? Poll(*stop) : failed_.load(); });
    if (!status.ok()) Fail(status);
    return size;
  }

  // Returns whether the fill has failed or is cancelled.
  bool Poll(const StopCheck& stop) {
    if (!failed_ && stop && stop()) Fail(absl::CancelledError("the caller cancelled the work"));
    return failed_;
  }

  // The first failure determines the status.
  void Fail(const absl::Status& status) {
    next_.store(count_, std::memory_order_relaxed);
    if (!failed_.exchange(true)) status_ = status;
  }

  bool has_slices() const { return next_.load(std::memory_order_relaxed) < count_; }
  // Valid once no worker uses the fill.
  const absl::Status& status() const { return status_; }

  std::atomic<int> worker_count = 0;  // Changes only under the pool's mutex.

 private:
  const Plan& plan_;
  int64_t offset_;
  int64_t count_;
  std::byte* out_;
  double slice_share_;  // Of the remaining work. Above 1, it covers all of that despite rounding.
  std::atomic<int64_t> next_ = 0;
  std::atomic<bool> failed_ = false;
  absl::Status status_;
};

// Threads that take slices of the registered fills.
class Workers {
 public:
  ~Workers() {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    fill_added_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  bool is_in_this_process() const { return process_ == getpid(); }

  // Registers a fill. Its destructor waits until no worker uses it.
  class Registration {
   public:
    Registration(Workers& workers, SharedFill& fill, int thread_count) : workers_(workers), fill_(fill) {
      {
        const std::unique_lock lock = workers.Lock();
        try {
          while (std::ssize(workers.threads_) < thread_count) workers.threads_.emplace_back(&Workers::Work, &workers);
        } catch (const std::system_error&) {
          // The threads that exist do the work.
        }
        workers.fills_.push_back(&fill);
        ++workers.registration_count_;
      }
      workers.fill_added_.notify_all();
    }
    ~Registration() {
      if (fill_.has_slices()) fill_.Fail(absl::CancelledError());
      std::unique_lock lock = workers_.Lock();
      workers_.fills_.remove(&fill_);
      workers_.worker_left_.wait(lock, [&] { return fill_.worker_count == 0; });
    }

    // Returns whether the workers finished within the timeout.
    bool WaitFor(std::chrono::milliseconds timeout) {
      if (SpinUntil([&] { return fill_.worker_count == 0; })) return true;
      std::unique_lock lock(workers_.mutex_);
      return workers_.worker_left_.wait_for(lock, timeout, [&] { return fill_.worker_count == 0; });
    }

   private:
    Workers& workers_;
    SharedFill& fill_;
  };

 private:
  std::unique_lock<std::mutex> Lock() {
    if (!SpinUntil([this] { return mutex_.try_lock(); })) mutex_.lock();
    return {mutex_, std::adopt_lock};
  }

  void Work() {
    std::unique_lock lock = Lock();
    while (!stopping_) {
      const auto found = std::ranges::find_if(fills_, &SharedFill::has_slices);
      if (found == fills_.end()) {
        const auto has_new_fill = [this, seen = registration_count_.load()] { return registration_count_ != seen; };
        lock.unlock();
        SpinUntil(has_new_fill);
        lock = Lock();
        fill_added_.wait(lock, [&] { return stopping_ || has_new_fill(); });
        continue;
      }
      SharedFill& fill = **found;
      ++fill.worker_count;
      lock.unlock();
      while (fill.FillSlice() > 0) {
      }
      lock = Lock();
      if (--fill.worker_count == 0) worker_left_.notify_all();
    }
  }

  const pid_t process_ = getpid();
  std::mutex mutex_;
  std::condition_variable fill_added_;
  std::condition_variable worker_left_;
  std::list<SharedFill*> fills_;
  std::atomic<uint64_t> registration_count_ = 0;
  std::vector<std::thread> threads_;
  bool stopping_ = false;
};

}  // namespace internal

using internal::SharedFill;
using internal::Workers;

// A forked child has none of its parent's threads, and their mutex may stay locked. So it leaks the parent's
// Workers and creates its own.
class Engine::Pool {
 public:
  explicit Pool(int count) : thread_count(std::max(count, 1)) {}
  ~Pool() {
    if (workers_.load()->is_in_this_process()) delete workers_.load();
  }

  Workers& GetWorkers() {
    Workers* current = workers_.load();
    if (current->is_in_this_process()) return *current;
    auto created = std::make_unique<Workers>();
    return workers_.compare_exchange_strong(current, created.get()) ? *created.release() : *current;
  }

  const int thread_count;

 private:
  std::atomic<Workers*> workers_ = new Workers;
};

int AvailableCpus() {
  cpu_set_t allowed;
  const int cpu_count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                            ? CPU_COUNT(&allowed)
                            : static_cast<int>(std::thread::hardware_concurrency());
  return std::max(1, std::min(cpu_count, GetCpuQuota().value_or(cpu_count)));
}

std::string_view CpuTarget() {
  const absl::StatusOr<InstructionSet> instruction_set = GetActiveInstructionSet();
  return instruction_set.ok() ? GetName(*instruction_set) : "none";
}

Engine::Engine(int threads) : pool_(std::make_unique<Pool>(threads)) {}
Engine::~Engine() = default;

int Engine::threads() const { return pool_->thread_count; }

absl::Status Engine::Fill(const Plan& plan, int64_t offset, int64_t count, void* out, const StopCheck& stop) {
  VARIATE_RETURN_IF_ERROR(ValidateRange(plan, offset, count));
  const bool is_shared =
      threads() > 1 && static_cast<double>(count) * plan.nanoseconds_per_element() > kMinSharedNanoseconds;
  SharedFill fill(plan, offset, count, out, is_shared ? threads() : 1);
  try {
    std::optional<Workers::Registration> registration;
    if (is_shared && count > fill.GetSliceSize(0)) registration.emplace(pool_->GetWorkers(), fill, threads() - 1);
    for (double unpolled = 0; fill.has_slices();) {
      unpolled += static_cast<double>(fill.FillSlice(&stop)) * plan.nanoseconds_per_element();
      if (unpolled < kMaxSliceNanoseconds / 2 || !fill.has_slices()) continue;
      unpolled = 0;
      fill.Poll(stop);
    }
    while (registration && !registration->WaitFor(std::chrono::milliseconds(1))) fill.Poll(stop);
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("memory allocation failed");
  }
  return fill.status();
}

}  // namespace variate
