#include "tool/view/index/parallel.h"

#include <algorithm>
#include <exception>
#include <thread>
#include <vector>

namespace ftrace::view {

size_t worker_count() {
  // Each worker needs memory of its own, and more than this would mostly wait for the disk.
  constexpr size_t kMaxWorkers = 8;
  return std::clamp<size_t>(std::thread::hardware_concurrency(), 1, kMaxWorkers);
}

void run_in_parallel(size_t count, const std::function<void(size_t, size_t)>& job, size_t workers) {
  std::atomic<size_t> next = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr failure;
  const auto work = [&](size_t worker) {
    try {
      for (size_t number = next++; number < count && !failed; number = next++) job(number, worker);
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> others;
    for (size_t worker = 1; worker < std::min(workers, count); worker++) {
      others.emplace_back(work, worker);
    }
    work(0);
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace ftrace::view
