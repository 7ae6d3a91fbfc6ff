#include "tool/attach/errands.h"

#include <fmt/format.h>
#include <linux/kcmp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "tool/attach/child_watch.h"
#include "tool/attach/held_threads.h"
#include "tool/attach/thread_mover.h"

namespace ftrace::attach {
namespace {

using namespace std::chrono_literals;

constexpr auto kPollInterval = 100us;
constexpr auto kLongestHold = 10s;
constexpr uint32_t kMostMoves = 1 << 26;
constexpr int kMostLooksForSharer = 10;

// A child or the parent that is no thread, and yet runs in the same memory. It is 0 if there is
// none.
pid_t sharer_of_memory(const Task& thread, pid_t process) {
  std::set<pid_t> kin = children_of(process);
  kin.insert(static_cast<pid_t>(thread.status_number("PPid")));
  const auto sharer = std::ranges::find_if(
      kin, [&](pid_t other) { return syscall(SYS_kcmp, thread.id(), other, KCMP_VM, 0, 0) == 0; });
  return sharer != kin.end() ? *sharer : 0;
}

}  // namespace

bool Errands::has_one() const {
  struct Head {
    uint32_t asked;
    uint32_t answered;
    Errand::Kind kind;
  };
  const std::optional<Head> head =
      block_.errand != 0 ? memory_.read<Head>(block_.errand) : std::nullopt;
  return head && head->asked != head->answered && head->kind != Errand::Kind::kNone;
}

bool Errands::is_current(const Errand& errand) const {
  return memory_.read<uint32_t>(block_.errand + offsetof(Errand, asked)) == errand.asked;
}

void Errands::run(SeizedThread* borrowed) {
  if (!has_one()) return;
  // The runtime writes the next errand's kind before it increments `asked`, so a single read could
  // mix two errands.
  const std::optional<uint32_t> asked = memory_.read<uint32_t>(block_.errand);
  const std::optional<Errand> errand = memory_.read<Errand>(block_.errand);
  if (!errand || errand->asked != asked || !is_current(*errand)) return;
  try {
    if (errand->kind == Errand::Kind::kPlan || errand->kind == Errand::Kind::kValuePlan) {
      plans_.answer(*errand, [&] { return is_current(*errand); });
      answer(*errand, "");
    } else if (errand->kind == Errand::Kind::kHoldThreads) {
      hold_threads(*errand, borrowed);
    } else if (errand->kind != Errand::Kind::kNone) {
      answer(*errand, "the attached tool, of ftrace " FTRACE_VERSION ", is too old for that");
    }
  } catch (const std::runtime_error& error) {
    answer(*errand, error.what());
  }
}

void Errands::answer(const Errand& errand, const std::string& failure) {
  if (!is_current(errand)) return;
  const std::string text = failure.substr(0, sizeof errand.failure - 1);
  memory_.write(block_.errand + offsetof(Errand, failure), text.c_str(), text.size() + 1);
  memory_.write(block_.errand + offsetof(Errand, answered), errand.asked);
}

void Errands::hold_threads(const Errand& errand, SeizedThread* borrowed) {
  std::vector<ThreadMove> moves(std::min(errand.move_count, kMostMoves));
  if (!memory_.read(errand.moves, moves.data(), std::span(moves).size_bytes()) ||
      !std::ranges::is_sorted(moves, {}, &ThreadMove::from)) {
    throw std::runtime_error("the tool cannot read where the threads are to go");
  }
  HeldThreads held(pid_, memory_, block_.finish_call, borrowed, [&] { waiter_.pause(1ms); });
  // A borrowed thread that is not in the runtime must be given back first.
  if (!is_current(errand) ||
      (borrowed != nullptr && !is_in_use(control_site(block_), pid_, memory_))) {
    return;
  }
  if (borrowed == nullptr && held.all().empty()) return;

  const Task& any_thread = borrowed != nullptr ? borrowed->task() : held.all().front().task();
  // A child of vfork lets its parent go on just before it leaves the memory.
  for (int tries = 0; const pid_t sharer = sharer_of_memory(any_thread, pid_); tries++) {
    if (tries == kMostLooksForSharer)
      throw std::runtime_error(fmt::format("process {} runs in its memory too", sharer));
    std::this_thread::sleep_for(5ms);
  }

  ThreadMover mover(any_thread, memory_, block_.finish_call, moves);
  if (borrowed != nullptr) mover.move(*borrowed, resume_frame_of(*borrowed));
  for (SeizedThread& thread : held.all()) mover.move(thread, thread.registers().rsp);

  const auto is_asker = [&](const SeizedThread& thread) {
    return thread.task().inner_id() == static_cast<pid_t>(errand.tid);
  };
  const bool has_borrowed_asker = borrowed != nullptr && is_asker(*borrowed);
  if (!has_borrowed_asker) held.all().remove_if(is_asker);
  for (SeizedThread& thread : held.all()) {
    park(thread, block_.wait_and_return, block_.errand + offsetof(Errand, asked), errand.asked);
  }
  answer(errand, "");
  await_release(errand, has_borrowed_asker ? borrowed : nullptr);
  // If the asker has been stopped meanwhile, the threads go on waiting by themselves.
  if (is_current(errand)) return;
  for (SeizedThread& thread : held.all()) thread.take_back();
}

void Errands::await_release(const Errand& errand, SeizedThread* running) {
  for (const auto start = Clock::now();
       is_current(errand) && Clock::now() - start < kLongestHold;) {
    if (const auto stop = running != nullptr ? running->look() : std::nullopt) {
      if (stop->delivers() != 0 && stop->delivers() != SIGSTOP) return;
      running->resume(stop->delivers());
    }
    waiter_.pause(kPollInterval);
  }
}

}  // namespace ftrace::attach
