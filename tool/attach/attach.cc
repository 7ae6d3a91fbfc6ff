#include "tool/attach/attach.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <functional>
#include <list>
#include <span>
#include <thread>

#include "tool/attach/borrowed_thread.h"
#include "tool/attach/find_control_block.h"
#include "tool/attach/relay.h"
#include "tool/attach/runtime_flags.h"
#include "tool/attach/signals.h"

namespace ftrace::attach {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int kCutShortStatus = 1;
constexpr int kRefusedStatus = 2;
// A program that was launched a moment ago has this long to exec and start its runtime.
constexpr auto kStartUpGrace = 1s;
// How soon the program's end is noticed.
constexpr auto kWatchInterval = 50ms;
// How soon a borrowed thread is given back once it has replied.
constexpr auto kReplyInterval = 100us;
// How long a command may wait for a thread before we say so and a signal may call it off.
constexpr auto kPatience = 3s;
// Signals this close together are one request: `timeout` and a closing terminal send two.
constexpr auto kEchoTime = 500ms;

// Our stderr may be closed, which is no reason to leave the program as it is.
void say(const std::string& message) { fprintf(stderr, "ftrace: %s\n", message.c_str()); }

struct Runtime {
  Task thread;
  Memory memory;
  ControlBlock block;
};

Runtime find_runtime(pid_t pid) {
  const Clock::time_point deadline = Clock::now() + kStartUpGrace;
  while (true) {
    const std::vector<Task> threads = threads_of(pid);
    if (!threads.empty()) {
      Memory memory(threads.front());
      if (const std::optional<ControlBlock> block = find_control_block(threads.front(), memory)) {
        return {threads.front(), std::move(memory), *block};
      }
    }
    if (Clock::now() < deadline) {
      std::this_thread::sleep_for(10ms);
    } else if (const char state = Task(pid).state(); threads.empty() && (state == 'Z' || !state)) {
      throw std::runtime_error(fmt::format("process {} has ended", pid));
    } else {
      throw std::runtime_error(fmt::format(
          "process {} has no ftrace runtime; link it with ftrace-cc or ftrace-c++, or, if only its "
          "libraries are, start it with FTRACE=--ftrace-off",
          pid));
    }
  }
}

// Takes a flock on a folder of /proc, and holds it while the descriptor is open. The descriptor is
// not valid if another tool has the lock.
system::Descriptor try_lock(const std::string& path, int how) {
  system::Descriptor folder(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const bool is_taken = flock(folder.get(), how | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  return is_taken ? system::Descriptor() : std::move(folder);
}

// A runtime of the first release takes only one tool, and a tool of that release wants to be alone.
system::Descriptor lock_process(pid_t pid, const ControlBlock& block) {
  system::Descriptor lock =
      try_lock(fmt::format("/proc/{}", pid), block.version >= 2 ? LOCK_SH : LOCK_EX);
  if (!lock.valid() && Task(pid).state() != 0) {
    throw std::runtime_error(fmt::format("another ftrace is already attached to process {}", pid));
  }
  return lock;
}

void fill(std::span<char> field, const std::string& text, const char* what) {
  if (text.size() >= field.size()) {
    throw Refusal(fmt::format("{} must fit in {} bytes", what, field.size() - 1));
  }
  memcpy(field.data(), text.c_str(), text.size() + 1);
}

class Session {
 public:
  Session(pid_t pid, Signals& signals)
      : pid_(pid),
        signals_(signals),
        runtime_(find_runtime(pid)),
        lock_(lock_process(pid, runtime_.block)) {}

  int run(RuntimeFlags& flags, std::optional<uint64_t> duration_ns) {
    fill(request_.console, add_relay(STDERR_FILENO), "the FIFO's path");
    if (flags.own_log().valid()) flags.send_log_to(add_relay(flags.own_log().get()));
    fill(request_.flags, flags.spelled(), "the flags");
    std::error_code deleted;
    fill(request_.directory, std::filesystem::current_path(deleted), "the current directory");

    std::optional<Reply> reply = send(Command::kAttach);
    if (reply == Reply::kDone) {
      if (!duration_ns) say(fmt::format("attached to process {}; Ctrl-C detaches", pid_));
      watch(std::chrono::nanoseconds(std::min<uint64_t>(duration_ns.value_or(-1), INT64_MAX)));
      stop_holding_back();
      reply = send(Command::kDetach);
    }
    lock_ = system::Descriptor();
    if (!relay_the_rest()) return kCutShortStatus;
    if (!reply) say(fmt::format("process {} has ended or started another program", pid_));
    if (!reply || reply == Reply::kDone) return 0;
    const std::string_view why(request_.message,
                               strnlen(request_.message, sizeof request_.message));
    throw Refusal(fmt::format("cannot trace process {}: {}", pid_, why));
  }

 private:
  bool program_lives() const {
    return runtime_.memory.read<char>(runtime_.block.request).has_value();
  }

  std::string add_relay(int output) { return relays_.emplace_back(runtime_.thread, output).path(); }
  bool any_relay(bool (Relay::*is)() const) const {
    return std::any_of(relays_.begin(), relays_.end(), std::mem_fn(is));
  }
  void stop_holding_back() {
    for (Relay& relay : relays_) relay.stop_holding_back();
  }

  // Relays what is ready, or waits up to `time` for that. Returns whether a signal asked us to
  // stop.
  bool pause(std::chrono::nanoseconds time) {
    std::vector<pollfd> watched;
    for (const Relay& relay : relays_) {
      for (const pollfd& interest : relay.interests()) watched.push_back(interest);
    }
    watched.push_back({signals_.descriptor(), POLLIN, 0});
    const timespec timeout = {time / 1s, (time % 1s).count()};
    ppoll(watched.data(), watched.size(), &timeout, nullptr);
    std::span<const pollfd> answers = watched;
    for (Relay& relay : relays_) {
      relay.serve(answers.first<2>());
      answers = answers.subspan(2);
    }
    const bool asked = signals_.take_stop_request();
    if (asked) stop_holding_back();
    stop_requested_ |= asked;
    return asked;
  }

  void watch(std::chrono::nanoseconds duration) {
    const Clock::time_point start = Clock::now();
    while (!stop_requested_ && !any_relay(&Relay::output_closed) && program_lives()) {
      const auto left = duration - (Clock::now() - start);
      if (left <= 0s) return;
      pause(std::min<std::chrono::nanoseconds>(left, kWatchInterval));
    }
  }

  // The program is free by now, so a further signal may end the wait for a reader that has stalled.
  bool relay_the_rest() {
    for (Relay& relay : relays_) relay.close_input();
    const Clock::time_point start = Clock::now();
    while (any_relay(&Relay::has_backlog)) {
      if (pause(kWatchInterval) && Clock::now() - start >= kEchoTime) return false;
    }
    return true;
  }

  // Waits a little for a thread that can take the command. Throws if told to give up.
  void pause_for_thread() {
    const bool asked = pause(1ms);
    if (Clock::now() - sent_at_ < kPatience) return;
    const bool detaching = request_.command == Command::kDetach;
    if (detaching ? asked : stop_requested_) {
      throw std::runtime_error(fmt::format("gave up on process {}, which is {} traced", pid_,
                                           detaching ? "still" : "not"));
    }
    if (!std::exchange(said_waiting_, true)) {
      say(fmt::format("waiting for process {} to run; Ctrl-C gives up", pid_));
    }
  }

  // Empty if the program has gone.
  std::optional<Reply> send(Command command) {
    request_.command = command;
    sent_at_ = Clock::now();
    request_.serial = sent_at_.time_since_epoch().count();
    // The runtime has one request and one stack, so tools take turns with them.
    system::Descriptor turn;
    for (size_t attempt = 0; program_lives(); attempt++) {
      if (!turn.valid()) turn = try_lock(fmt::format("/proc/{}/task", pid_), LOCK_EX);
      const std::vector<Task> threads = easiest_to_borrow(threads_of(pid_));
      if (turn.valid() && !threads.empty()) {
        const Reply reply = send_through(threads[attempt % threads.size()]);
        if (reply != Reply::kRetry) return reply;
      }
      pause_for_thread();
    }
    return std::nullopt;
  }

  Reply send_through(const Task& thread) {
    const auto& [_, memory, block] = runtime_;
    BorrowedThread borrowed(thread, memory, block, [this](bool may_give_up) {
      may_give_up ? pause_for_thread() : void(pause(kReplyInterval));
    });
    request_.reply = Reply::kNone;
    // The write also proves that the stopped thread still runs the same program.
    const size_t bytes = block.version >= 3 ? sizeof request_ : offsetof(ControlRequest, children);
    const bool answered = borrowed.held() && memory.write(block.request, &request_, bytes) &&
                          borrowed.call_control() && memory.read(block.request, &request_, bytes);
    return answered ? request_.reply : Reply::kRetry;
  }

  const pid_t pid_;
  Signals& signals_;
  const Runtime runtime_;
  system::Descriptor lock_;
  std::list<Relay> relays_;
  ControlRequest request_ = {};
  Clock::time_point sent_at_;
  bool stop_requested_ = false;
  bool said_waiting_ = false;
};

}  // namespace

int run(const Order& order) try {
  // Any thread's id names its process.
  const pid_t pid = Task(order.pid).status_number("Tgid");
  if (pid == 0) throw std::runtime_error(fmt::format("no such process: {}", order.pid));
  RuntimeFlags flags(order.flags);
  Signals signals;
  const auto work = [&] { return Session(pid, signals).run(flags, order.duration_ns); };
  // Yama may let us debug our own child, and would not let another of our children do so.
  const bool is_our_child = static_cast<pid_t>(Task(pid).status_number("PPid")) == getpid();
  return is_our_child ? work() : run_sheltered(signals, work);
} catch (const Refusal& refusal) {
  say(refusal.what());
  return kRefusedStatus;
}

}  // namespace ftrace::attach
