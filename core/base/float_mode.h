#pragma once

#include <cstdint>

namespace variate {

// Rounds to nearest and keeps subnormals within its scope, whatever the host process has set.
// fesetenv would cost several times as much as a small draw.
class DefaultFloatMode {
 public:
  DefaultFloatMode() : saved_(Read()) {
    if (is_overridden()) Write(kDefault);
  }
  ~DefaultFloatMode() {
    if (is_overridden()) Write(saved_);
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;

 private:
#if defined(__x86_64__)
  static constexpr uint64_t kDefault = 0x1F80;
  static constexpr uint64_t kStatusFlags = 0x3F;
  static uint64_t Read() { return __builtin_ia32_stmxcsr(); }
  static void Write(uint64_t mode) { __builtin_ia32_ldmxcsr(mode); }
#elif defined(__aarch64__)
  static constexpr uint64_t kDefault = 0;
  static constexpr uint64_t kStatusFlags = 0;
  static uint64_t Read() {
    uint64_t mode;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void Write(uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }
#else
#error "Variate runs on x86-64 and AArch64"
#endif

  bool is_overridden() const { return (saved_ & ~kStatusFlags) != kDefault; }

  uint64_t saved_;
};

}  // namespace variate
