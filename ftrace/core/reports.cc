#include "ftrace/core/reports.h"

#include <atomic>

#include "ftrace/clock/clock.h"
#include "ftrace/core/thread_pool.h"
#include "ftrace/format/units.h"
#include "ftrace/output/console.h"
#include "ftrace/output/stats_table.h"

namespace ftrace::reports {
namespace {

std::atomic<uint64_t> misses[static_cast<size_t>(Miss::kCount)];

bool has_stats(const Thread& thread, const Plan& plan) {
  return thread.stats_session == plan.session && thread.stats_process == plan.process;
}

void describe(Miss why, Text& text) {
  switch (why) {
    case Miss::kTooDeep:
      text << " calls were not traced: they were nested more than " << CallStack::kMaxDepth
           << " deep, or deeper than there was memory for";
      break;
    case Miss::kLongHandler:
      text << " calls were not traced: a signal handler that interrupted the tracer made too many";
      break;
    case Miss::kNoMemory:
      text << " calls were not traced: their thread got no memory";
      break;
    case Miss::kThreadWithoutMemory:
      text << " threads got no memory for their trace";
      break;
    case Miss::kCount:
      break;
  }
}

}  // namespace

void print_stats(const Plan& plan) {
  const uint64_t now = trace_clock.ticks();
  size_t rows = 0;
  for (Thread* thread = threads::all(); thread != nullptr; thread = thread->next) {
    if (!has_stats(*thread, plan)) continue;
    thread->close_stats(plan.is_running && thread->plan.run == plan.run ? now : plan.paused_at);
    rows += thread->stats.rows().size();
    if (thread->stats.lacks_memory()) count_miss(Miss::kThreadWithoutMemory);
  }
  StatsTable table(rows);
  for (const Thread* thread = threads::all(); thread != nullptr; thread = thread->next) {
    if (has_stats(*thread, plan)) table.add(thread->stats);
  }
  table.print(trace_clock.scale(now));
}

void print_last_calls(const Plan& plan, int signal, bool is_own_doing) {
  if (signal == 0) {
    Notice() << "process " << sys::pid() << " is stopped by a sanitizer";
  } else {
    Notice notice;
    notice << "process " << sys::pid() << " dies of signal " << signal;
    if (!signal_name(signal).empty()) notice << " (SIG" << signal_name(signal) << ")";
  }
  const auto print = [&](const Thread& thread) {
    if (thread.plan.session != plan.session || thread.plan.last_calls == 0) return;
    const bool is_current = plan.is_running && thread.plan.run == plan.run;
    thread.last.print(thread.pid, thread.tid, is_current ? thread.visible_frames() : Frames());
  };
  print(*ftrace_thread);
  for (const Thread* thread = threads::all(); thread && !is_own_doing; thread = thread->next) {
    if (thread != ftrace_thread && !thread->is_ending) print(*thread);
  }
}

void count_miss(Miss why) { misses[static_cast<size_t>(why)]++; }

void print_losses(const Plan& plan, bool lacks_names) {
  log_file.report_loss();
  if (plan.records) recording_file.report_loss(lacks_names);
  for (size_t i = 0; i < std::size(misses); i++) {
    const uint64_t count = misses[i].exchange(0);
    if (count == 0) continue;
    const auto why = static_cast<Miss>(i);
    describe(why, Notice() << count);
    if (!plan.records || why == Miss::kThreadWithoutMemory) continue;
    recording_file.count_loss(count);
    recording_file.forget_loss();
  }
}

void forget_losses() {
  log_file.forget_loss();
  recording_file.forget_loss();
  for (std::atomic<uint64_t>& count : misses) count = 0;
}

}  // namespace ftrace::reports
