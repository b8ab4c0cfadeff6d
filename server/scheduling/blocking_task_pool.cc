#include "server/scheduling/blocking_task_pool.h"

#include <utility>

#include "server/scheduling/thread_attributes.h"

namespace variate::server {

BlockingTaskPool::BlockingTaskPool(int thread_count) {
  for (int i = 0; i < thread_count; ++i)
    threads_.emplace_back([this](const std::stop_token& stop) { RunWorker(stop); });
}

void BlockingTaskPool::Submit(std::move_only_function<void()> task) {
  {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
  }
  wake_.notify_one();
}

void BlockingTaskPool::RunWorker(const std::stop_token& stop) {
  SetThreadName("blocking");
  while (true) {
    std::unique_lock lock(mutex_);
    if (!wake_.wait(lock, stop, [this] { return !tasks_.empty(); })) return;
    std::move_only_function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
  }
}

}  // namespace variate::server
