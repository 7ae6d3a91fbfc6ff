#include "ftrace/session/session.h"

#include <fcntl.h>
#include <unistd.h>

#include <new>

#include "ftrace/base/bytes.h"
#include "ftrace/base/host.h"
#include "ftrace/outputs/value_choice.h"
#include "ftrace/session/plan_hooks.h"
#include "ftrace/session/thread_trace.h"

namespace ftrace {
namespace {

void describe(Miss why, Text& text) {
  switch (why) {
    case Miss::kTooDeep:
      text << " calls were not traced: they were nested more than " << CallStack::kMaxDepth
           << " deep, or deeper than there was memory for";
      break;
    case Miss::kLongHandler:
      text << " calls were not traced: a signal handler that interrupted the tracer made too many";
      break;
    case Miss::kUnblocked:
      text << " calls were not traced: the tracer was not allowed to block their signal";
      break;
    case Miss::kNoMemory:
      text << " calls were not traced: their thread got no memory";
      break;
    case Miss::kThreadWithoutMemory:
      text << " threads got no memory for their trace";
      break;
    case Miss::kSkippedPage:
      text << " times a pointer was not followed: its page was not in memory, or not safe to read";
      break;
    case Miss::kCount:
      break;
  }
}

bool is_same_regular_file(const OutputFile* a, const OutputFile* b) {
  return a != nullptr && b != nullptr && a->is_regular() && a->is_same_file(*b);
}

}  // namespace

SessionRef::SessionRef(Session* session) : session_(session) {
  if (session != nullptr) session->references_++;
}

SessionRef::~SessionRef() {
  if (session_ != nullptr && --session_->references_ == 0) session_->destroy();
}

SessionRef Session::create(Origin origin, std::string_view flags) {
  const size_t bytes = sizeof(Session) + flags.size();
  char* memory = sys::map(bytes);
  if (memory == nullptr) return {};
  auto* session = new (memory) Session(origin, bytes);
  char* copy = memory + sizeof(Session);
  session->trace_.flags = {copy, store_text(copy, flags)};
  return SessionRef(session);
}

void Session::destroy() {
  close_files();
  for (ThreadTrace* next = thread_traces_; next != nullptr;) {
    std::exchange(next, next->next)->destroy();
  }
  outputs_.for_each(opened_, [](auto& output) { output.free_memory(); });
  trace_.console.free_memory();
  trace_.probes.free_memory();
  trace_.budget.gauges.free_all();
  trace_.fibers.free_memory();
  trace_.identities.free_all();
  trace_.selection.free_memory();
  sys::unmap(this, bytes_);
}

bool Session::open(std::string_view directory, std::string_view console, Text& error) {
  const Options& options = trace_.options;
  trace_.clock.start(options.clock);
  trace_.fibers.misses_calls =
      !options.only.empty() || !options.skip.empty() || options.filters_sources;
  trace_.fibers.misses_recursions = !options.skip.empty() && options.has_roots();
  if (options.budget != 0) {
    trace_.budget.share = ns_to_ticks(options.budget, 1'000'000);
    trace_.budget.can_estimate = !options.has_roots() && options.max_depth == 0;
    trace_.fibers.misses_calls = trace_.fibers.misses_recursions = true;
  }
  trace_.fibers.lacks_return_sites = trace_.fibers.misses_calls && may_trace_through_plans();
  trace_.fibers.began_late =
      origin_ == Origin::kProgram || origin_ == Origin::kAttach || options.paused;
  if (options.inherited) {
    trace_.clock.adopt(trace_.clock.kind(),
                       {options.inherited->origin_ticks, options.inherited->origin_ns});
  }
  trace_.existing = options.inherited                 ? Existing::kJoin
                    : origin_ == Origin::kEnvironment ? Existing::kJoinIfInUse
                                                      : Existing::kReplace;
  if (directory.empty()) {
    const long size = sys::call(SYS_getcwd, directory_, sizeof directory_);
    trace_.directory = {directory_, size > 0 ? static_cast<size_t>(size - 1) : 0};
  } else {
    trace_.directory = {directory_, store_text(directory_, head(directory, sizeof directory_))};
  }
  if (!trace_.selection.reset(options)) {
    error << kNoMemoryToTrace;
    return false;
  }

  opened_ = wanted();
  if (!open_console(console, error) ||
      !outputs_.all_of(opened_, [&](auto& output) { return output.open(error); })) {
    return false;
  }
  if (is_same_regular_file(outputs_.get<LogOutput>().file(), outputs_.get<RecordOutput>().file())) {
    error << "the log and the recording cannot both go to " << Escaped{options.record_path};
    return false;
  }
  has_opened_files = true;
  return true;
}

bool Session::open_console(std::string_view path, Text& error) {
  OutputFile& file = trace_.console.file();
  if (!path.empty()) return check_opened(file.open(path, O_WRONLY | O_APPEND), path, error);
  // Holding stderr open keeps a daemon's caller waiting. So it is held only for an output that
  // prints there, and not for the occasional message.
  const bool is_held =
      outputs_.select(opened_, [](auto& output) { return output.prints_on_console(); }) != 0;
  const long result = is_held ? file.duplicate(STDERR_FILENO) : file.borrow(STDERR_FILENO);
  if (result == -EBADF) file.open("/dev/null", O_WRONLY);
  return true;
}

const OutputFile* Session::file_shared_with(Session& other) {
  const OutputFile* shared = nullptr;
  outputs_.for_each(opened_, [&](auto& ours) {
    other.outputs_.for_each(other.opened_, [&](auto& theirs) {
      if (is_same_regular_file(ours.file(), theirs.file())) shared = ours.file();
    });
  });
  return shared != nullptr && shared->path()[0] != '\0' ? shared : nullptr;
}

bool Session::writes_to(int fd) {
  return outputs_.select(opened_, [&](auto& output) {
    const OutputFile* file = output.file();
    return file != nullptr && file->is_regular() && file->is_same_file(fd);
  }) != 0;
}

void Session::discard_new_files() {
  outputs_.for_each(opened_, [](auto& output) {
    if (const OutputFile* file = output.file()) file->discard_if_new();
  });
}

// A program that names a file for the second time means to replace it.
bool Session::begin(Text& error) {
  static std::atomic<bool> has_begun_one;
  trace_.may_continue_run = origin_ != Origin::kAttach && !has_begun_one.exchange(true);
  return outputs_.all_of(opened_, [&](auto& output) { return output.begin(error); });
}

bool Session::begin_in_child(Text& error) {
  for (std::atomic<uint64_t>& count : misses_) count = 0;
  has_ended_ = false;
  trace_.reviews.due_at = 0;
  trace_.fibers.forked_at = trace_.clock.ticks();
  outputs_.for_each(kAllOutputs, [](auto& output) { output.forget_writers(); });
  return outputs_.all_of(opened_, [&](auto& output) { return output.begin_in_child(error); });
}

bool Session::may_trace_through_plans() {
  return plan_hooks != nullptr &&
         (host.traces_executable || !options().modules.empty() || !options().library_calls.empty());
}

bool Session::traces(const ModuleLink& link, std::string_view path, bool has_sleds) {
  return trace_.selection.wants_module(
      path, link.name, has_sleds || (link.is_executable != 0 && host.traces_executable));
}

void Session::add_module(const Module& module) {
  const bool has_code = module.link != nullptr;  // If not, its functions are the system calls.
  const bool is_default =
      module.trampolines == nullptr || (module.is_beside_sleds && host.traces_executable);
  const bool is_traced = !has_code || traces(*module.link, module.path, is_default);
  if (plan_hooks != nullptr && has_code) plan_hooks->add_module(trace_, module, is_traced);
  if (!is_traced && options().library_calls.empty()) return;
  for (std::string_view lines = is_traced ? module.warning : ""; !lines.empty();) {
    Notice(&console()) << take_field(lines, '\n');
    has_told_of_no_sleds |= module.functions.empty();
  }
  for (const Function* function : module.functions) {
    Probe* probe = trace_.probes.make(*function);
    if (probe == nullptr) {
      Notice(&console()) << "there is no memory to trace " << Escaped{module.path};
      break;
    }
    if (!is_traced && !probe->is_library_call) continue;
    const NameVerdict verdict = trace_.selection.judge(*function);
    probe->is_traced = verdict.is_traced || verdict.opens_scope;
    probe->only_opens_scope = verdict.opens_scope && !verdict.is_traced;
    probe->opens_scope = verdict.opens_scope;
  }
  if (!options().value_flags().empty() && has_code) choose_values(module, is_traced);
  if ((options().stats || options().full_names) && has_code) {
    identify_functions(module, options().full_names, trace_.probes, trace_.identities);
  }
  outputs_.for_each(opened_, [&](auto& output) { output.add_module(module); });
  if (options().budget != 0 && has_code) give_gauges(module);
}

// The budget leaves alone the functions that a flag names.
void Session::give_gauges(const Module& module) {
  Budget& budget = trace_.budget;
  Gauge* gauge = budget.gauges.allocate<Gauge>(module.functions.size());
  for (const Function* function : module.functions) {
    budget.last_id = std::max(budget.last_id, function->id);
    if (gauge != nullptr && trace_.probes.of(*function).is_plain())
      trace_.probes.make(*function)->gauge = gauge++;
  }
}

void Session::choose_values(const Module& module, bool is_traced) {
  ValueChoice choice(trace_, module, is_traced);
  Message problem;
  if (find_value_plan == nullptr) problem << "a set-uid program does not run the ftrace tool";
  const value_plan::Header* plan = find_value_plan != nullptr
                                       ? find_value_plan(*this, module, choice.request(), problem)
                                       : nullptr;
  choice.apply(plan, problem.view());
}

ThreadTrace* Session::make_thread_trace(ThreadTrace& resident) {
  ThreadTrace* trace = ThreadTrace::create(*this, resident);
  if (trace == nullptr) return nullptr;
  trace->next = thread_traces_;
  while (!thread_traces_.compare_exchange_weak(trace->next, trace)) continue;
  return trace;
}

const OutputFile* Session::stream() {
  const OutputFile* file = outputs_.get<LogOutput>().file();
  return file != nullptr && file->is_stream() ? file : nullptr;
}

void Session::flush() {
  outputs_.for_each(opened_, [](auto& output) { output.flush(); });
  console().flush();
}

// Returns how many calls were missed since the last report.
uint64_t Session::report_misses() {
  misses_[static_cast<size_t>(Miss::kUnblocked)] += unblocked_calls.exchange(0);
  uint64_t calls = 0;
  for (size_t i = 0; i < std::size(misses_); i++) {
    const auto why = static_cast<Miss>(i);
    const uint64_t count = misses_[i].exchange(0);
    if (count != 0) describe(why, Notice(&console()) << count);
    if (why < Miss::kThreadWithoutMemory) calls += count;
  }
  return calls;
}

// A detach that comes after the process has begun to end leaves the true ending in the trace.
void Session::end(Ending ending) {
  const Lock::Held held(ending_lock_);
  const bool goes_on =
      ending.how == recording::Ending::kDetached || ending.how == recording::Ending::kUnknown;
  if (are_files_closed_ || (has_ended_ && goes_on)) return;
  has_ended_ |= ending.is_final;
  ending.missed_calls = report_misses();
  outputs_.for_each(opened_, [&](auto& output) { output.end(ending); });
  console().flush();
}

void Session::before_exec() {
  outputs_.for_each(opened_, [](auto& output) { output.before_exec(); });
}

void Session::end_vfork_child(const Ending& ending) {
  outputs_.for_each(opened_, [&](auto& output) { output.end_vfork_child(ending); });
}

void Session::close_files() {
  const Lock::Held held(ending_lock_);
  if (std::exchange(are_files_closed_, true)) return;
  outputs_.for_each(opened_, [](auto& output) { output.close(); });
  console().file().close();
}

long Session::take_snapshot(const char* path) {
  const Lock::Held held(ending_lock_);
  return outputs_.get<RecordOutput>().take_snapshot(path);
}

OutputMask Session::wanted() {
  return outputs_.select(kAllOutputs, [](auto& output) { return output.is_wanted(); });
}

OutputMask Session::following_calls() {
  return outputs_.select(wanted(), [](auto& output) { return output.follows_calls(); });
}

OutputMask Session::failed() {
  return outputs_.select(opened_, [](auto& output) { return output.has_failed(); });
}

}  // namespace ftrace
