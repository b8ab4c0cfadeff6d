#include "client/cpp/command/progress.h"

#include <unistd.h>

#include <cstdio>
#include <string>

#include "absl/strings/str_format.h"

namespace variate::command {
namespace {

constexpr std::chrono::milliseconds kInitialDelay(300);
constexpr std::chrono::milliseconds kRedrawInterval(100);
constexpr int kBarLength = 30;
constexpr const char* kClearLine = "\r\x1b[K";

}  // namespace

Progress::Progress(int64_t total, bool enabled)
    : total_(total),
      next_draw_time_(enabled && isatty(STDERR_FILENO) ? start_ + kInitialDelay : Clock::time_point::max()) {}

Progress::~Progress() {
  if (drawn_) std::fputs(kClearLine, stderr);
}

void Progress::Update(int64_t done) {
  const Clock::time_point now = Clock::now();
  if (now < next_draw_time_) return;
  next_draw_time_ = now + kRedrawInterval;
  drawn_ = true;
  const double fraction = static_cast<double>(done) / static_cast<double>(total_);
  const double seconds = std::chrono::duration<double>(now - start_).count();
  absl::FPrintF(stderr, "%s[%-*s] %3d%%  %.1f M elements/s  %.0f s left", kClearLine, kBarLength,
                std::string(static_cast<size_t>(fraction * kBarLength), '='), static_cast<int>(100 * fraction),
                static_cast<double>(done) / seconds / 1e6, seconds / fraction - seconds);
}

}  // namespace variate::command
