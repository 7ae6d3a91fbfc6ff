#include "tool/attach/held_threads.h"

#include <fmt/format.h>

#include <set>

namespace ftrace::attach {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// A thread in uninterruptible sleep, as on a disk or in vfork, stops only when its wait is over.
// After this long, the other threads are let go until it has.
constexpr auto kWaitForUninterruptible = 50ms;
constexpr auto kWaitForStops = 3s;

bool is_uninterruptible(const Task& thread) { return thread.state() == 'D'; }

}  // namespace

HeldThreads::HeldThreads(pid_t process, const Memory& memory, uint64_t finish_call,
                         SeizedThread* borrowed, const std::function<void()>& pause) {
  const Clock::time_point start = Clock::now();
  const auto seize = [&](bool takes_only_uninterruptible) {
    std::set<pid_t> known = {borrowed != nullptr ? borrowed->task().id() : 0};
    for (const SeizedThread& thread : threads_) known.insert(thread.task().id());
    std::vector<SeizedThread*> fresh;
    for (const Task& thread : threads_of(process)) {
      if (known.contains(thread.id()) ||
          (takes_only_uninterruptible && !is_uninterruptible(thread)))
        continue;
      fresh.push_back(&threads_.emplace_back(thread, memory, finish_call));
    }
    for (SeizedThread* thread : fresh) thread->interrupt();
    return !fresh.empty();
  };
  // Those that have stopped are looked at too: an exec waits for us to let them die.
  const auto await_stops = [&] {
    for (const Clock::time_point begun = Clock::now();; pause()) {
      const SeizedThread* late =
          borrowed != nullptr && !borrowed->has_settled() ? borrowed : nullptr;
      for (SeizedThread& thread : threads_) {
        if (!thread.has_settled()) late = &thread;
      }
      if (late == nullptr) return;
      if (Clock::now() - start >= kWaitForStops) {
        throw WillNotStop(fmt::format("thread {} does not stop", late->task().id()));
      }
      if (Clock::now() - begun >= kWaitForUninterruptible && is_uninterruptible(late->task())) {
        threads_.remove_if([&](const SeizedThread& thread) { return &thread != late; });
      }
    }
  };
  if (borrowed != nullptr) borrowed->interrupt();
  seize(true);
  await_stops();
  // Until it stops, a thread can start another.
  while (seize(false)) await_stops();
  threads_.remove_if([](const SeizedThread& thread) { return thread.has_ended(); });
}

}  // namespace ftrace::attach
