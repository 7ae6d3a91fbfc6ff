#include "tool/attach/held_threads.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace ftrace::attach {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// The others would stand still while we waited for a thread that is deaf to signals.
constexpr auto kWaitForDeafThreads = 100ms;
constexpr auto kWaitForStops = 3s;

}  // namespace

HeldThreads::HeldThreads(pid_t process, const Memory& memory, uint64_t finish_call,
                         SeizedThread* borrowed, const std::function<void()>& pause) {
  const Clock::time_point start = Clock::now();
  const auto is_deaf = [](const Task& thread) { return thread.state() == 'D'; };
  while (Clock::now() - start < kWaitForDeafThreads &&
         std::ranges::any_of(threads_of(process), is_deaf)) {
    pause();
  }
  std::set<pid_t> known;
  std::vector<SeizedThread*> seized;
  if (borrowed != nullptr) {
    known.insert(borrowed->task().id());
    seized.push_back(borrowed);
  }
  // Until it stops, a thread can start another.
  for (size_t stopped = 0;; stopped = seized.size()) {
    for (const Task& thread : threads_of(process)) {
      if (!known.insert(thread.id()).second) continue;
      seized.push_back(&threads_.emplace_back(thread, memory, finish_call));
    }
    if (seized.size() == stopped) break;
    for (size_t i = stopped; i < seized.size(); i++) seized[i]->interrupt();
    while (true) {
      // Those that have stopped are looked at too: an exec waits for us to let them die.
      const SeizedThread* late = nullptr;
      for (SeizedThread* thread : seized) {
        if (!thread->has_settled()) late = thread;
      }
      if (late == nullptr) break;
      if (Clock::now() - start >= kWaitForStops) {
        throw WillNotStop(fmt::format("thread {} does not stop", late->task().id()));
      }
      pause();
    }
  }
  threads_.remove_if([](const SeizedThread& thread) { return thread.has_ended(); });
}

}  // namespace ftrace::attach
