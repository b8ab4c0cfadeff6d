#pragma once

#include <nanobind/nanobind.h>

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "variate/plan.h"

// A loop of single draws would spend most of its time planning. So once a call repeats, one request with `keys`
// computes the value that it would have at each of the next call indices. No value depends on this cache.
namespace variate::python {

// A method and its scalar arguments.
struct CallSignature {
  // Returns nullopt unless each argument is a float or an int64.
  static std::optional<CallSignature> Read(nanobind::handle method, const nanobind::args& arguments) {
    CallSignature signature = {method.ptr()};
    for (size_t index = 0; const nanobind::handle argument : arguments) {
      auto& [is_float, bits] = signature.arguments.at(index++);
      int overflow = 0;
      is_float = PyFloat_CheckExact(argument.ptr());
      if (!is_float && !PyLong_CheckExact(argument.ptr())) return std::nullopt;
      bits = is_float ? std::bit_cast<int64_t>(PyFloat_AsDouble(argument.ptr()))
                      : PyLong_AsLongLongAndOverflow(argument.ptr(), &overflow);
      if (overflow != 0) return std::nullopt;
    }
    return signature;
  }

  bool operator==(const CallSignature&) const = default;

  PyObject* method = nullptr;
  std::array<std::pair<bool, int64_t>, 3> arguments = {};
};

class RepeatedCall {
 public:
  // Returns the element for this call index, or null.
  const std::byte* FindValue(int64_t index) const {
    const auto offset = static_cast<uint64_t>(index - first_index_);
    return values_ != nullptr && offset < kBlockSize ? values_.get() + offset * SizeOf(dtype_) : nullptr;
  }
  DType dtype() const { return dtype_; }

  bool is_frequent() const { return repeat_count_ >= kMinRepeatCount; }

  // `spec` is the call's request, with no call index in its path. If it is invalid, nothing is cached.
  void ComputeValues(Spec spec, int64_t first_index) {
    std::vector<int64_t> indices(kBlockSize);
    std::ranges::iota(indices, first_index);
    spec.shape = {kBlockSize};
    spec.keys = std::make_shared<const Keys>(Array::Of(DType::kInt64, std::move(indices)));
    const absl::StatusOr<Plan> plan = Plan::Create(std::move(spec));
    if (!plan.ok()) return;
    auto values = std::make_unique_for_overwrite<std::byte[]>(plan->bytes());
    plan->Fill(0, kBlockSize, values.get());
    values_ = std::move(values);
    dtype_ = plan->dtype();
    first_index_ = first_index;
  }

 private:
  friend class RepeatedCalls;

  // A block then serves at least 8 calls, and costs about as much as 4 single draws.
  static constexpr int64_t kBlockSize = 64;
  static constexpr int64_t kMaxCallInterval = 8;
  static constexpr int64_t kMinRepeatCount = 4;

  CallSignature signature_;
  nanobind::object method_;  // Keeps the signature's address from being reused.
  int64_t last_index_ = -1;
  int64_t repeat_count_ = 0;
  int64_t first_index_ = 0;
  DType dtype_ = DType::kFloat64;
  std::unique_ptr<std::byte[]> values_;
};

// The most recently used signatures of one stream.
class RepeatedCalls {
 public:
  RepeatedCall& Record(const CallSignature& signature, int64_t index) {
    auto call = std::ranges::find(calls_, signature, &RepeatedCall::signature_);
    if (call == calls_.end()) {
      call = std::ranges::min_element(calls_, {}, &RepeatedCall::last_index_);
      *call = {};
      call->signature_ = signature;
      call->method_ = nanobind::borrow(signature.method);
    }
    call->repeat_count_ = index - call->last_index_ <= RepeatedCall::kMaxCallInterval ? call->repeat_count_ + 1 : 0;
    call->last_index_ = index;
    return *call;
  }

 private:
  std::array<RepeatedCall, RepeatedCall::kMaxCallInterval> calls_;
};

}  // namespace variate::python
