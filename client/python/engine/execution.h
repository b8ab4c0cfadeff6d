#pragma once

#include <nanobind/nanobind.h>

#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <string>
#include <utility>

#include "arguments.h"
#include "variate/engine.h"
#include "variate/plan.h"

// Plans and fills for a caller that holds the GIL. Long work releases it, and a signal interrupts that work.
namespace variate::python {

namespace nb = nanobind;

// Shorter work keeps the GIL, since reacquiring it from a busy thread takes milliseconds.
inline constexpr double kMaxNanosecondsWithGil = 10'000;
inline constexpr auto kSignalCheckInterval = std::chrono::milliseconds(50);

class InvalidArgumentError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void ThrowIfError(const absl::Status& status) {
  if (status.ok()) return;
  const std::string message(status.message());
  if (absl::IsInvalidArgument(status)) throw InvalidArgumentError(message);
  PyErr_SetString(absl::IsResourceExhausted(status) ? PyExc_MemoryError : PyExc_RuntimeError, message.c_str());
  throw nb::python_error();
}

// Releases the GIL for its lifetime.
class GilRelease {
 public:
  GilRelease() = default;
  GilRelease(const GilRelease&) = delete;
  GilRelease& operator=(const GilRelease&) = delete;
  ~GilRelease() { PyEval_RestoreThread(thread_); }

  // Runs Python's signal handlers once per kSignalCheckInterval. Returns true once one has raised an exception.
  bool PollSignals() {
    if (interrupted_ || std::chrono::steady_clock::now() < next_check_) return interrupted_;
    PyEval_RestoreThread(thread_);
    interrupted_ = PyErr_CheckSignals() != 0;
    thread_ = PyEval_SaveThread();
    next_check_ = std::chrono::steady_clock::now() + kSignalCheckInterval;
    return interrupted_;
  }

 private:
  PyThreadState* thread_ = PyEval_SaveThread();
  std::chrono::steady_clock::time_point next_check_ = std::chrono::steady_clock::now() + kSignalCheckInterval;
  bool interrupted_ = false;
};

// Returns `work(stop)`, run without the GIL, or throws the exception that a signal handler raised meanwhile.
template <class Work>
auto RunInterruptibly(const Work& work) {
  auto result = [&] {
    GilRelease release;
    return work([&release] { return release.PollSignals(); });
  }();
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return result;
}

inline absl::StatusOr<Plan> CreatePlan(Spec&& spec) {
  if (static_cast<double>(EstimateValidationWork(spec)) < kMaxNanosecondsWithGil) return Plan::Create(std::move(spec));
  return RunInterruptibly([&](const StopCheck& stop) { return Plan::Create(std::move(spec), stop); });
}

// Calls `get_engine` only for long work.
template <class GetEngine>
void FillHostMemory(const GetEngine& get_engine, const Plan& plan, int64_t offset, int64_t count, std::byte* out) {
  const double nanoseconds =
      std::max(static_cast<double>(count) * plan.nanoseconds_per_element(), plan.longest_step_nanoseconds());
  if (nanoseconds < kMaxNanosecondsWithGil) return ThrowIfError(plan.Fill(offset, count, out, nullptr));
  Engine& engine = get_engine();
  ThrowIfError(RunInterruptibly([&](const StopCheck& stop) { return engine.Fill(plan, offset, count, out, stop); }));
}

inline void Fill(Engine& engine, const Plan& plan, int64_t offset, nb::handle out) {
  const auto bytes = GetWritableBytes(out, plan.dtype());
  if (!bytes) throw nb::type_error("out must be a writable, row-major array of the plan's dtype");
  const int64_t count = std::ssize(*bytes) / SizeOf(plan.dtype());
  if (offset < 0 || offset > plan.size() - count) throw nb::index_error("offset + out.size exceeds the plan's size");
  FillHostMemory([&]() -> Engine& { return engine; }, plan, offset, count, bytes->data());
}

inline bool OverlapsInput(std::span<const std::byte> out, const Spec& spec) {
  const auto overlaps = [&](const auto* value) {
    const Array* array = std::get_if<Array>(value);
    return array != nullptr && array->bytes.data() < out.data() + out.size() &&
           out.data() < array->bytes.data() + array->bytes.size();
  };
  return overlaps(spec.keys.get()) ||
         std::ranges::any_of(spec.parameters, [&](const Parameter& parameter) { return overlaps(&parameter.value); });
}

// variate/_inputs.py converts an array without axes to a scalar, and knows which request fields can hold 2^64.
inline bool RequiresConversion(const Parameter& parameter) {
  if (const auto* real = std::get_if<double>(&parameter.value)) return *real == 0x1p64;
  if (const auto* integer = std::get_if<Integer>(&parameter.value)) return *integer > UINT64_MAX;
  return std::get<Array>(parameter.value).shape.empty();
}

}  // namespace variate::python
