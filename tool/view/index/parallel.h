// Spreads numbered jobs over the processors, and lets long work be called off.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>

namespace ftrace::view {

// Thrown by work whose result nobody wants any more.
struct Cancelled {};

class Cancellation {
 public:
  void request() { requested_ = true; }
  void check() const {
    if (requested_) throw Cancelled();
  }

 private:
  std::atomic<bool> requested_ = false;
};

size_t worker_count();

// Calls job(number, worker) for each number below `count`, starting them in order, on up to
// `workers` threads. After a job throws, no more are started, and the exception is thrown here.
void run_in_parallel(size_t count, const std::function<void(size_t, size_t)>& job,
                     size_t workers = worker_count());

}  // namespace ftrace::view
