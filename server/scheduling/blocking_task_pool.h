#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

namespace variate::server {

// FIFO threads for work that is too long for an event loop and cannot be suspended: Protobuf parsing and
// encoding. The message size limits bound each task.
class BlockingTaskPool {
 public:
  explicit BlockingTaskPool(int thread_count);

  void Submit(std::move_only_function<void()> task);

 private:
  void RunWorker(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::deque<std::move_only_function<void()>> tasks_;
  std::vector<std::jthread> threads_;
};

}  // namespace variate::server
