#pragma once

#include <chrono>
#include <cstdint>

namespace variate::command {

// A progress bar on standard error, shown after a delay if that is a terminal. The destructor erases it.
class Progress {
 public:
  Progress(int64_t total, bool enabled);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void Update(int64_t done);

 private:
  using Clock = std::chrono::steady_clock;

  int64_t total_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_draw_time_;
  bool drawn_ = false;
};

}  // namespace variate::command
