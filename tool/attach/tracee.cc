#include "tool/attach/tracee.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/syscall.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "ftrace/abi/plan.h"
#include "ftrace/abi/services.h"
#include "tool/attach/held_threads.h"
#include "tool/attach/join.h"
#include "tool/attach/sandbox.h"

namespace ftrace::attach {
namespace {

using namespace std::chrono_literals;

// How soon a borrowed thread is given back once it has replied.
constexpr auto kReplyInterval = 100us;

// Takes a flock on a folder of /proc, and holds it while the descriptor is open. The descriptor is
// not valid if another tool has the lock.
system::Descriptor try_lock(const std::string& path, int how) {
  system::Descriptor folder(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const bool is_taken = flock(folder.get(), how | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  return is_taken ? system::Descriptor() : std::move(folder);
}

// A runtime whose ControlBlock has version 1 takes only one tool, and a tool of that version takes
// this lock exclusively.
system::Descriptor lock_process(pid_t pid, const ControlBlock& block) {
  system::Descriptor lock =
      try_lock(fmt::format("/proc/{}", pid), block.version >= 2 ? LOCK_SH : LOCK_EX);
  if (!lock.valid() && Task(pid).state() != 0) {
    throw std::runtime_error(fmt::format("another ftrace is already attached to process {}", pid));
  }
  return lock;
}

// The runtime has one request, one stack and one errand, and a thread can have one debugger. So
// tools take turns.
system::Descriptor try_for_turn(pid_t pid) {
  return try_lock(fmt::format("/proc/{}/task", pid), LOCK_EX);
}

}  // namespace

std::unique_ptr<Tracee> Tracee::find(pid_t pid, Waiter& waiter) {
  const std::vector<Task> threads = threads_of(pid);
  if (threads.empty()) return nullptr;
  Memory memory(threads.front());
  const FoundRuntime found = find_control_block(threads.front(), memory);
  return found.block ? std::make_unique<Tracee>(threads.front(), std::move(memory), found, waiter)
                     : nullptr;
}

std::unique_ptr<Tracee> Tracee::reach(pid_t pid, Waiter& waiter) {
  const system::Descriptor turn = try_for_turn(pid);
  const std::vector<Task> threads = threads_of(pid);
  if (threads.empty()) return nullptr;
  Memory memory(threads.front());
  FoundRuntime found = find_control_block(threads.front(), memory);
  if (found.has_yet_to_start) throw StillLoading();
  if (found.block && found.block->sandbox != Sandbox::kOpen) {
    throw Unfit("its seccomp filter may kill it for the runtime's system calls");
  }
  if (!found.block || found.block->join != 0) {
    try {
      const ControlBlock* earlier = found.block ? &*found.block : nullptr;
      if (!turn.valid() ||
          !join_process(pid, memory, earlier, [&] { waiter.pause(kReplyInterval); })) {
        return nullptr;
      }
    } catch (const WillNotStop&) {
      return nullptr;
    } catch (const Unfit&) {
      // What was read of a program that has gone means nothing.
      if (memory.lives() && threads.front().runs_user_code()) throw;
      return nullptr;
    }
    found = find_control_block(threads.front(), memory);
  }
  if (!found.block) return nullptr;
  return std::make_unique<Tracee>(threads.front(), std::move(memory), found, waiter);
}

Tracee::Tracee(const Task& thread, Memory memory, const FoundRuntime& runtime, Waiter& waiter)
    : pid_(thread.status_number("Tgid")),
      thread_(thread),
      memory_(std::move(memory)),
      block_(*runtime.block),
      block_address_(runtime.address),
      waiter_(waiter),
      lock_(lock_process(pid_, block_)),
      errands_(pid_, memory_, block_, waiter) {}

std::vector<std::string> Tracee::unannounced_modules() const {
  std::vector<std::string> names;
  if (!is_joined()) return names;
  const auto add = [&](std::string_view path) {
    if (constexpr std::string_view kGone = " (deleted)"; path.ends_with(kGone))
      path.remove_suffix(kGone.size());
    names.push_back(std::filesystem::path(path).filename());
  };
  // Such a library has the code that looks for a runtime, and loads one.
  for (const LoadedModule& module : LoadedModule::all(Mappings(thread_), memory_)) {
    if (!module.note(kNoteName, kControlBlockNote) && module.names_symbol("dl_iterate_phdr") &&
        module.names_symbol("secure_getenv") && module.holds_text(kLoadRuntime)) {
      add(module.path());
    }
  }
  std::error_code ended;
  if (!names.empty()) add(std::filesystem::read_symlink(thread_.path("exe"), ended).native());
  return names;
}

Sandbox Tracee::sandbox() const {
  if (block_.version < 3) return Sandbox::kOpen;
  return memory_.read<Sandbox>(block_address_ + offsetof(ControlBlock, sandbox))
      .value_or(Sandbox::kOpen);
}

void Tracee::prepare_plans(const std::function<bool(const std::string&, bool)>& is_wanted) {
  if (!may_have_errands()) return;
  std::error_code ended;
  const std::string executable = std::filesystem::read_symlink(thread_.path("exe"), ended);
  for (const LoadedModule& module : LoadedModule::all(Mappings(thread_), memory_)) {
    const bool has_sleds = module.note(kNoteName, plan::kRuntimeCodeNote).has_value();
    // A runtime that the tool has brought in watches some of the libc's system calls.
    const bool is_watched = is_joined() && module.path().find("/libc.so.") != std::string::npos;
    if ((has_sleds || !module.note(kNoteName, kControlBlockNote)) &&
        (is_watched || is_wanted(module.path(), module.path() == executable && !has_sleds))) {
      errands_.plans().prepare(module.header(), has_sleds && is_joined());
    }
  }
}

void Tracee::run_errand() {
  if (errands_.has_one()) {
    const system::Descriptor turn = try_for_turn(pid_);
    if (turn.valid()) errands_.run(nullptr);
  }
}

std::optional<Reply> Tracee::send(ControlRequest& request) {
  Patience patience(waiter_, pid_, request.command == Command::kDetach);
  request.serial = Clock::now().time_since_epoch().count();
  system::Descriptor turn;
  for (size_t attempt = 0; lives(); attempt++) {
    if (!turn.valid()) turn = try_for_turn(pid_);
    if (turn.valid()) errands_.run(nullptr);
    if (sandbox() == Sandbox::kClosed) return Reply::kDone;
    const std::vector<Task> threads = easiest_to_borrow(threads_of(pid_));
    const bool is_busy =
        block_.call_and_return != 0 && is_in_use(control_site(block_), pid_, memory_);
    if (turn.valid() && !threads.empty() && !is_busy && sandbox() == Sandbox::kOpen) {
      const Reply reply = send_through(threads[attempt % threads.size()], request, patience);
      if (reply != Reply::kRetry) return reply;
    }
    patience.pause();
  }
  return std::nullopt;
}

void Tracee::show(const CallsUnderWay& calls) {
  // A thread that has just been let go needs a turn on a processor to be back in its call.
  const auto let_it_block = [&](const Task& thread, Clock::time_point deadline) {
    while (thread.state() == 'R' && Clock::now() < deadline) waiter_.pause(kReplyInterval);
  };
  constexpr auto kPatience = 200ms;
  const Clock::time_point deadline = Clock::now() + kPatience;
  for (const auto& [id, earlier] : calls) {
    const Task thread(id);
    let_it_block(thread, deadline);
    if (waiter_.is_stop_requested() || !lives() || sandbox() != Sandbox::kOpen) return;
    const bool can_be_borrowed = may_have_errands() && thread.state() == 'S';
    if (can_be_borrowed && show(thread, earlier)) continue;
    if (can_be_borrowed) let_it_block(thread, Clock::now() + kPatience);
    if (!is_still_in(thread, earlier, block_.finish_call)) continue;
    say(fmt::format("thread {} is in {}, which began before the trace and is not in it", id,
                    describe(thread, memory_, earlier.call)));
  }
}

// False if the thread is in a call that the trace will lack.
bool Tracee::show(const Task& task, const CallUnderWay& earlier) {
  Patience patience(waiter_, pid_, false);
  const system::Descriptor turn = try_for_turn(pid_);
  if (!turn.valid() || is_in_use(control_site(block_), pid_, memory_)) return false;
  SeizedThread thread(task, memory_, block_.finish_call);
  thread.interrupt();
  while (!thread.has_settled()) patience.pause();
  const std::optional<CallUnderWay> now =
      !thread.has_ended() ? call_of(thread, block_.finish_call) : std::nullopt;
  if (!now) return true;
  std::optional<BlockedCall> call = as_sled_sees(*now, memory_);
  if (!call) return false;
  if (call->number == SYS_restart_syscall && now->return_address == earlier.return_address)
    call->number = earlier.call.number;
  ControlRequest request = {};
  request.command = Command::kShowSystemCall;
  request.serial = Clock::now().time_since_epoch().count();
  memcpy(request.flags, &*call, sizeof *call);
  return call_runtime(thread, request) == Reply::kDone;
}

Reply Tracee::send_through(const Task& task, ControlRequest& request, Patience& patience) {
  SeizedThread thread(task, memory_, block_.finish_call);
  thread.interrupt();
  while (!thread.has_settled()) patience.pause();
  return call_runtime(thread, request);
}

Reply Tracee::call_runtime(SeizedThread& thread, ControlRequest& request) {
  // The runtime does not see a filter that the program installs by a system call of its own.
  try {
    if (is_joined()) check_filters(thread);
  } catch (const Unfit& why) {
    throw std::runtime_error(fmt::format("cannot enter process {} any more: {}", pid_, why.what()));
  }
  request.reply = Reply::kNone;
  const size_t bytes = block_.version >= 3 ? sizeof request : offsetof(ControlRequest, children);
  // The write also proves that the stopped thread still runs the same program.
  if (thread.has_ended() || !memory_.write(block_.request, &request, bytes)) return Reply::kRetry;

  BorrowedThread borrowed(thread, [&] {
    waiter_.pause(kReplyInterval);
    errands_.run(&thread);
  });
  const auto has_replied = [&] {
    return memory_.read<Reply>(block_.request + offsetof(ControlRequest, reply))
               .value_or(Reply::kNone) != Reply::kNone;
  };
  const bool has_run =
      block_.call_and_return != 0
          ? borrowed.call(control_site(block_))
          : borrowed.call_and_sleep(block_.call_and_sleep, control_site(block_), has_replied);
  return has_run && memory_.read(block_.request, &request, bytes) ? request.reply : Reply::kRetry;
}

}  // namespace ftrace::attach
