#include "tool/attach/attach.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "tool/attach/link_map.h"
#include "tool/attach/process_tree.h"

namespace ftrace::attach {
namespace {

using namespace std::chrono_literals;

constexpr int kCutShortStatus = 1;
constexpr int kRefusedStatus = 2;
// A program that was launched a moment ago has this long to exec and start its runtime.
constexpr auto kStartUpGrace = 1s;
// A process that is younger than this may still be the shell or `env` that launches the program.
constexpr auto kLauncherLife = 100ms;

std::unique_ptr<Tracee> reach(pid_t pid, Waiter& waiter) {
  const Clock::time_point start = Clock::now();
  for (Patience patience(waiter, pid, false);; patience.pause()) {
    const bool is_late = Clock::now() - start >= kStartUpGrace;
    try {
      const bool is_young = !is_late && Task(pid).age() < kLauncherLife;
      if (auto tracee = is_young ? Tracee::find(pid, waiter) : Tracee::reach(pid, waiter))
        return tracee;
    } catch (const Unfit& why) {
      const bool may_change =
          dynamic_cast<const StillLoading*>(&why) != nullptr || Task(pid).age() < kStartUpGrace;
      if (is_late || !may_change) {
        throw std::runtime_error(fmt::format("cannot trace process {}: {}", pid, why.what()));
      }
      waiter.pause(10ms);
    }
    if (has_ended(pid)) throw std::runtime_error(fmt::format("process {} has ended", pid));
    if (Task(pid).is_kernel_thread())
      throw std::runtime_error(fmt::format("process {} is a thread of the kernel's", pid));
  }
}

// For a launcher, such as a shell, that was mistaken for the program: waits for it to exec a
// program that has its own runtime. Returns null if it does not.
std::unique_ptr<Tracee> await_launched(pid_t pid, Clock::time_point start, Waiter& waiter) {
  while (Clock::now() - start < kStartUpGrace && !has_ended(pid) && !waiter.is_stop_requested()) {
    if (std::unique_ptr<Tracee> tracee = Tracee::find(pid, waiter)) return tracee;
    waiter.pause(10ms);
  }
  return nullptr;
}

void watch(ProcessTree& tree, std::chrono::nanoseconds duration, Waiter& waiter) {
  const Clock::time_point start = Clock::now();
  while (!waiter.is_stop_requested() && !waiter.has_lost_output()) {
    const std::chrono::nanoseconds interval = tree.tend();
    const auto left = duration - (Clock::now() - start);
    if (left <= 0s || tree.is_empty()) return;
    waiter.pause(std::min(left, interval));
  }
}

int trace(pid_t pid, const Order& order, RuntimeFlags& flags, Waiter& waiter) try {
  const Clock::time_point start = Clock::now();
  const CallsUnderWay calls = flags.traces_system_calls() ? calls_under_way(pid) : CallsUnderWay();
  std::unique_ptr<Tracee> root = reach(pid, waiter);
  bool is_whole = true;
  bool has_lost_root = false;
  while (root) {
    const bool may_be_launcher = root->is_joined() && !order.follows_forks;
    ProcessTree tree(std::exchange(root, nullptr), flags, order.follows_forks, waiter);
    if (tree.attach(calls)) {
      if (!order.duration_ns) say(fmt::format("attached to process {}; Ctrl-C detaches", pid));
      const uint64_t ns = std::min<uint64_t>(order.duration_ns.value_or(-1), INT64_MAX);
      watch(tree, std::chrono::nanoseconds(ns), waiter);
      waiter.stop_holding_back();
      is_whole = tree.detach();
    }
    is_whole &= tree.deliver_files();
    has_lost_root = tree.has_lost_root();
    if (has_lost_root && may_be_launcher) root = await_launched(pid, start, waiter);
  }
  if (!waiter.relay_the_rest() || !is_whole) return kCutShortStatus;
  if (has_lost_root) {
    say(fmt::format("process {} has ended{}", pid,
                    order.follows_forks ? "" : " or started another program"));
  }
  return 0;
} catch (const std::runtime_error&) {
  waiter.relay_the_rest();
  throw;
}

}  // namespace

int run(const Order& order) try {
  // Any thread's id names its process.
  const pid_t pid = Task(order.pid).status_number("Tgid");
  if (pid == 0) throw std::runtime_error(fmt::format("no such process: {}", order.pid));
  RuntimeFlags flags(order.flags);
  Signals signals;
  Waiter waiter(signals);
  const auto work = [&] { return trace(pid, order, flags, waiter); };
  // Yama may let us debug our own child, and would not let another of our children do so.
  const bool is_our_child = static_cast<pid_t>(Task(pid).status_number("PPid")) == getpid();
  return is_our_child ? work() : run_sheltered(signals, work);
} catch (const Refusal& refusal) {
  say(refusal.what());
  return kRefusedStatus;
}

}  // namespace ftrace::attach
