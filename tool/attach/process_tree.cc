#include "tool/attach/process_tree.h"

#include <fmt/format.h>
#include <x86intrin.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "ftrace/format/recording.h"
#include "tool/attach/link_map.h"

namespace ftrace::attach {
namespace {

using namespace std::chrono_literals;

// How soon the program's end is noticed, and how soon an errand or a child that is to be traced.
constexpr auto kWatchInterval = 50ms;
constexpr auto kErrandInterval = 2ms;
// A daemon's parent may end before its child has run.
constexpr auto kOrphanGrace = 100ms;
constexpr auto kLoadingGrace = 10s;

void fill(std::span<char> field, const std::string& text, const char* what) {
  if (text.size() >= field.size()) {
    throw Refusal(fmt::format("{} must fit in {} bytes", what, field.size() - 1));
  }
  memcpy(field.data(), text.c_str(), text.size() + 1);
}

Refusal refusal_of(pid_t pid, const ControlRequest& request) {
  const std::string_view why(request.message, strnlen(request.message, sizeof request.message));
  return Refusal(fmt::format("cannot trace process {}: {}", pid, why));
}

}  // namespace

ProcessTree::ProcessTree(std::unique_ptr<Tracee> root, RuntimeFlags& flags, bool follows_forks,
                         Waiter& waiter)
    : root_(root->pid()),
      flags_(flags),
      follows_forks_(follows_forks),
      keeps_forks_(root->can_follow_forks()),
      waiter_(waiter),
      console_(waiter.add_relay(root->thread(), STDERR_FILENO)),
      watch_(root_) {
  fill(request_.console, console_.path(), "the FIFO's path");
  if (flags_.own_log().valid()) {
    flags_.redirect(kLogFlag, waiter.add_relay(root->thread(), flags_.own_log().get()).path());
  }
  std::error_code deleted;
  fill(request_.directory, std::filesystem::current_path(deleted), "the current directory");
  if (follows_forks) console_.drop_repeated_warnings();
  members_.emplace(root_, Member{Task(root_).start_tick(), std::move(root)});
}

std::optional<Reply> ProcessTree::send(Tracee& tracee, Command command,
                                       const std::vector<std::string>& more_flags) {
  request_.command = command;
  request_.children = follows_forks_ ? Children::kFollowed : Children::kAnnounced;
  if (command == Command::kAttach) {
    fill(request_.flags, flags_.spelled(tracee.unannounced_modules(), more_flags), "the flags");
  }
  return tracee.send(request_);
}

bool ProcessTree::attach(CallsUnderWay calls) {
  Tracee& root = *members_.at(root_).tracee;
  root.prepare_plans([&](const std::string& path, bool is_executable) {
    return flags_.may_need_plan(path, is_executable);
  });
  const uint64_t ticks = __rdtsc();
  inheritance_ =
      inheritance_flag(Clock::now().time_since_epoch().count(), ticks, request_.directory);
  std::optional<Reply> reply = send(root, Command::kAttach);
  if (reply == Reply::kRefused && spool_files(root.thread())) reply = send(root, Command::kAttach);
  if (reply == Reply::kRefused) throw refusal_of(root_, request_);
  if (follows_forks_) note_origin(root.thread());
  if (reply && flags_.traces_system_calls()) {
    calls.merge(calls_under_way(root_));
    root.show(calls);
  }
  has_lost_root_ = !reply;
  return reply.has_value();
}

// If the program could not open an output file, redirects its outputs to spools. Returns whether it
// has any.
bool ProcessTree::spool_files(const Task& thread) {
  if (!std::string_view(request_.message, sizeof request_.message).starts_with("cannot open "))
    return false;
  for (const auto& [flag, name] : {std::pair(kLogFlag, "log"), {kRecordFlag, "recording"}}) {
    const std::string pattern = flags_.file_of(flag);
    if (pattern.empty() || (flag == kLogFlag && flags_.own_log().valid()) ||
        !Spool::can_take(pattern))
      continue;
    flags_.redirect(flag, spools_.emplace_back(pattern, name, console_, thread).stand_in());
  }
  return !spools_.empty();
}

bool ProcessTree::deliver_files() {
  bool has_all = true;
  for (; !spools_.empty(); spools_.pop_front()) {
    try {
      spools_.front().deliver();
    } catch (const std::runtime_error& error) {
      say(error.what());
      has_all = false;
    }
  }
  return has_all;
}

// Once no process has a recording open, a trace appends to it only if their time origins are equal.
// So this takes the origin from the file.
void ProcessTree::note_origin(const Task& thread) {
  const std::filesystem::path path =
      thread.path("root") +
      (std::filesystem::path(request_.directory) / flags_.file_of(kRecordFlag)).native();
  std::error_code missing;
  recording::FileHeader header = {};
  if (std::filesystem::is_regular_file(path, missing) &&
      std::ifstream(path).read(reinterpret_cast<char*>(&header), sizeof header)) {
    inheritance_ =
        inheritance_flag(header.origin_monotonic_ns, header.origin_ticks, request_.directory);
  }
}

std::chrono::nanoseconds ProcessTree::tend() {
  const Clock::time_point start = Clock::now();
  const bool is_due = start >= next_look_;
  follows_forks_ ? look_for_children(is_due) : tell_of_untraced_child(is_due);
  // With many threads or processes, a look takes long.
  if (is_due) {
    next_look_ =
        start + std::max<Clock::duration>(follows_forks_ ? kErrandInterval : kWatchInterval,
                                          10 * (Clock::now() - start));
  }
  bool may_have_errands = false;
  for (auto each = members_.begin(); each != members_.end();) {
    auto& [pid, member] = *each;
    if (member.tracee && member.tracee->sandbox() == Sandbox::kClosed) {
      each = members_.erase(each);
      continue;
    }
    if (tend(pid, member)) {
      may_have_errands |= member.tracee && member.tracee->may_have_errands();
      ++each;
      continue;
    }
    has_lost_root_ |= pid == root_;
    if (follows_forks_) lingers_until_ = Clock::now() + kOrphanGrace;
    each = members_.erase(each);
  }
  return follows_forks_ || may_have_errands ? kErrandInterval : kWatchInterval;
}

void ProcessTree::tell_of_untraced_child(bool is_due) {
  const bool is_announced = !console_.take_announcements().empty();
  if (has_seen_child_) return;
  has_seen_child_ =
      is_announced ||
      (is_due && (!watch_.new_children_of(root_).empty() || watch_.has_reaped_a_new_child()));
  if (has_seen_child_) {
    say(fmt::format("a child of process {} was not traced; --follow-forks traces children", root_));
  }
}

void ProcessTree::look_for_children(bool is_due) {
  std::vector<pid_t> announced = console_.take_announcements();
  if (std::erase(announced, 0) != 0) tell_of_late_start();
  std::vector<pid_t> found = watch_.find_announced(announced, console_);
  for (auto each = members_.begin(); is_due && each != members_.end(); ++each) {
    std::ranges::copy(watch_.new_children_of(each->first), std::back_inserter(found));
  }
  for (const pid_t pid : found) members_.insert_or_assign(pid, Member{Task(pid).start_tick()});
  has_seen_child_ |= !announced.empty() || !found.empty();
  if (is_due && !has_seen_child_ && watch_.has_reaped_a_new_child()) tell_of_late_start();
}

void ProcessTree::tell_of_late_start() {
  if (std::exchange(has_told_of_late_start_, true)) return;
  say("a process or program is traced only once the tool has reached it, so its first calls, or a "
      "brief one, may be missing");
}

bool ProcessTree::tend(pid_t pid, Member& member) {
  if (member.tracee && member.tracee->lives()) {
    member.tracee->run_errand();
    return true;
  }
  if (member.refused && member.refused->lives()) return true;
  const bool has_run = member.tracee || member.refused;
  if (has_run) member = {member.start_tick};
  if (!follows_forks_ || Task(pid).start_tick() != member.start_tick) return false;
  const std::vector<Task> threads = threads_of(pid);
  if (threads.empty()) return !has_ended(pid);
  if (has_parents_memory(pid)) return true;
  std::optional<Memory> memory;
  try {
    memory.emplace(threads.front());
    if (!adopt(pid, member)) attach_afresh(pid, member);
  } catch (const std::runtime_error& error) {
    member.tracee = nullptr;
    if (memory && !memory->lives()) return true;
    const bool is_unfit = dynamic_cast<const Unfit*>(&error) != nullptr;
    if (dynamic_cast<const StillLoading*>(&error) != nullptr &&
        Clock::now() - member.since < kLoadingGrace) {
      return true;
    }
    say(is_unfit ? fmt::format("cannot trace process {}: {}", pid, error.what()) : error.what());
    member.refused = std::move(memory);
    return member.refused.has_value();
  }
  return true;
}

bool ProcessTree::adopt(pid_t pid, Member& member) {
  std::unique_ptr<Tracee> tracee = Tracee::find(pid, waiter_);
  if (!tracee || !tracee->can_follow_forks()) return false;
  if (console_.is_open_in(tracee->thread()) || tracee->sandbox() != Sandbox::kOpen) {
    member.tracee = std::move(tracee);
    return true;
  }
  // It may have the trace all the same, and have closed the descriptor.
  send(*tracee, Command::kDetach);
  return false;
}

void ProcessTree::attach_afresh(pid_t pid, Member& member) {
  // A forked child that had the trace may only be ending.
  if (!keeps_forks_ || Task(pid).has_called_exec()) tell_of_late_start();
  member.tracee = Tracee::reach(pid, waiter_);
  if (member.tracee) tell_of_late_start();
  if (member.tracee && send(*member.tracee, Command::kAttach, {inheritance_}) == Reply::kRefused) {
    throw refusal_of(pid, request_);
  }
  if (member.tracee && flags_.traces_system_calls()) member.tracee->show(calls_under_way(pid));
}

// Until a process has been detached from, it can fork a child that is traced.
bool ProcessTree::detach() {
  if (!follows_forks_) {
    waiter_.pause(0s);
    tell_of_untraced_child(true);
    return detach_members();
  }
  bool is_whole = true;
  do {
    is_whole &= detach_members();
    waiter_.pause(0s);
    look_for_children(true);
    std::erase_if(members_, [&](const auto& each) {
      return each.second.is_detached || !console_.is_open_in(Task(each.first));
    });
  } while (!members_.empty());
  return is_whole;
}

bool ProcessTree::detach_members() {
  bool is_whole = true;
  for (auto& [pid, member] : members_) {
    member.is_detached = true;
    try {
      const bool is_stranger = !member.tracee && !member.refused;
      if (is_stranger && console_.is_open_in(Task(pid)) && !has_parents_memory(pid)) {
        member.tracee = Tracee::find(pid, waiter_);
      }
      const bool has_gone = member.tracee && !send(*member.tracee, Command::kDetach);
      has_lost_root_ |= pid == root_ && has_gone;
    } catch (const std::runtime_error& error) {
      say(error.what());
      is_whole = false;
    }
    member.tracee = nullptr;
  }
  return is_whole;
}

}  // namespace ftrace::attach
