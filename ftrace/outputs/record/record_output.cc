#include "ftrace/outputs/record/record_output.h"

#include <bit>
#include <cerrno>

#include "ftrace/outputs/record/built_block.h"
#include "ftrace/outputs/record/snapshot.h"
#include "ftrace/outputs/run_mark.h"

namespace ftrace {

bool RecordOutput::open(Text& error) {
  const std::string_view pattern = trace_.options.record_path;
  Path path;
  trace_.expand_path(pattern, path);
  if (trace_.options.may_show_secrets()) file_.file().create_privately();
  const long result = file_.open(path.view());
  if (result != -ESPIPE) return check_opened(result, pattern, error);
  error << "cannot open " << Escaped{pattern}
        << ": a recording must be a file, not a pipe or a terminal";
  return false;
}

bool RecordOutput::begin(Existing existing, Text& error) {
  const Options& options = trace_.options;
  const uint32_t selection = (options.min_ns != 0 ? recording::kSelectMin : 0) |
                             (options.ring_size() != 0 ? recording::kSelectRing : 0) |
                             (options.keeps_slow_only() ? recording::kSelectSlow : 0) |
                             (options.meanwhile ? recording::kSelectMeanwhile : 0);
  if (options.shows_values) file_.file().make_private();
  if (!check_opened(file_.begin(existing, selection), options.record_path, error)) return false;
  if (!file_.is_mapped() && file_.file().is_regular()) {
    Notice(&trace_.console) << Escaped{options.record_path} << " cannot be mapped ("
                            << Cause{file_.latest_error()}
                            << "), so SIGKILL would lose the calls that are still in memory";
  }
  process_ = file_.add_process(0, 0, trace_.flags);
  return true;
}

// A child goes on in its parent's file, unless the name asks for one each.
bool RecordOutput::begin_in_child(Text& error) {
  file_.forget_loss();
  signalled_thread_ = nullptr;
  budget_offset_ = 0;
  block_pool_.forget();
  for (FiberWatch* watch = fiber_watches_; watch != nullptr; watch = watch->next) watch->forget();
  if (!is_per_process(trace_.options.record_path)) {
    process_ = add_child();
    return true;
  }
  if (!open(error) || !begin(Existing::kJoinOwnRun, error)) return false;
  for (KnownModule* known = modules_; known != nullptr; known = known->next) {
    known->is_recorded = false;
    watch_slow_calls(*known->module);
  }
  record_names();
  return true;
}

void RecordOutput::add_module(const Module& module) {
  if (module.functions.empty()) return;
  last_id_ = std::max<uint32_t>(last_id_, module.functions.back()->id);
  watch_slow_calls(module);
  auto* known = arena_.allocate<KnownModule>();
  if (known == nullptr) {
    has_dropped_names_ |= !file_.add_module(process_.serial, module, trace_.probes);
    return;
  }
  known->module = &module;
  known->next = modules_;
  modules_ = known;
  record_names();
}

// Names for which there was no room are tried again. False if some are still missing.
bool RecordOutput::record_names() {
  bool has_all = !has_dropped_names_;
  for (KnownModule* known = modules_; known != nullptr; known = known->next) {
    if (known->is_recorded.exchange(true) ||
        file_.add_module(process_.serial, *known->module, trace_.probes)) {
      continue;
    }
    known->is_recorded = has_all = false;
  }
  return has_all;
}

void RecordOutput::watch_slow_calls(const Module& module) {
  if (trace_.options.slow.empty()) return;
  const auto threshold_of = [&](const Function& function) {
    const Probe& probe = trace_.probes.of(function);
    return probe.is_traced && !probe.only_opens_scope ? trace_.selection.slow_threshold(function)
                                                      : std::nullopt;
  };
  size_t watched = 0;
  for (const Function* function : module.functions) watched += threshold_of(*function) ? 1 : 0;
  if (watched == 0) return;
  recording::TallyEntry* tally = file_.add_tally(process_.serial, watched);
  for (const Function* function : module.functions) {
    const std::optional<uint64_t> threshold = threshold_of(*function);
    if (!threshold) continue;
    trace_.probes.make(*function)->tally = tally;
    if (tally != nullptr) *tally++ = {function->id, 0, *threshold, 0};
  }
}

// The block is rewritten in place, so that a ring's file does not grow.
void RecordOutput::record_budget() {
  if (!is_wanted()) return;
  const Budget& budget = trace_.budget;
  uint32_t entries = 0;
  for (const Gauge* gauge = budget.first(); gauge != nullptr; gauge = gauge->next) {
    entries += gauge->entry.drops != 0 ? 1 : 0;
  }
  const uint32_t bytes =
      std::bit_ceil(sizeof(recording::BudgetBlock) + entries * sizeof(recording::BudgetEntry));
  const Scratch<char> block(bytes);
  if (!block) return;
  char* end = store(block.begin(), recording::BudgetBlock{{recording::BlockType::kBudget, bytes},
                                                          process_.serial,
                                                          entries,
                                                          trace_.clock.ticks(),
                                                          budget.cpu_ns(),
                                                          budget.cost_ns()});
  for (const Gauge* gauge = budget.first(); gauge != nullptr; gauge = gauge->next) {
    if (gauge->entry.drops != 0) end = store(end, gauge->entry);
  }
  if (std::exchange(budget_bytes_, bytes) == bytes && budget_offset_ != 0) {
    file_.rewrite(budget_offset_, {block.begin(), end});
  } else {
    budget_offset_ = file_.append({block.begin(), bytes});
  }
}

bool RecordOutput::start(RecordWriter& writer, ThreadCalls& thread) {
  const Lock::Held held(writer.lock_);
  const bool is_new = enlist(writer);
  if (is_closed_) return false;
  writer.output_ = this;
  writer.process_ = thread.is_vfork_child ? add_child() : process_;
  return writer.start(trace_, file_, thread, is_new);
}

void RecordOutput::keep_blocks_since(uint64_t ticks) {
  for_each_writer([&](RecordWriter& writer) {
    const Lock::Held held(writer.lock_);
    if (writer.is_connected_) writer.blocks_.keep_since(ticks);
  });
}

const ThreadCalls* RecordOutput::crashing_thread() const {
  const ThreadCalls* thread = signalled_thread_;
  return thread != nullptr && thread->crash.is_under_way(thread->stack, 0) ? thread : nullptr;
}

void RecordOutput::note_crash(const ThreadCalls& thread) {
  if (signalled_thread_ != &thread && crashing_thread() != nullptr) return;
  crash_signals_++;
  signalled_thread_ = &thread;
}

FiberWatch* RecordOutput::make_fiber_watch() {
  auto* watch = static_cast<FiberWatch*>(trace_.fibers.allocate(sizeof(FiberWatch)));
  if (watch == nullptr) return nullptr;
  watch->next = fiber_watches_;
  while (!fiber_watches_.compare_exchange_weak(watch->next, watch)) continue;
  return watch;
}

void RecordOutput::end_fiber_watches(bool is_final) {
  for (FiberWatch* watch = fiber_watches_; watch != nullptr; watch = watch->next) {
    const Lock::Held held(watch->lock);
    if (!watch->is_set_aside) continue;
    const bool waits = trace_.state.is_running && watch->fiber->is_waiting(trace_.state.run);
    if (waits || is_final) watch->settle(block_pool_, waits ? trace_.clock.ticks() : 0);
    if (is_final) watch->held.clear(block_pool_);
    watch->is_set_aside = !is_final;
  }
  if (is_final) block_pool_.trim();
}

void RecordOutput::before_exec() { mark_exec(file_.file()); }

void RecordOutput::end(const Ending& ending) {
  for_each_writer([&](RecordWriter& writer) {
    const Lock::Held held(writer.lock_);
    if (writer.is_connected_) writer.secure(ending.is_final, trace_.end_of(*writer.thread_));
  });
  end_fiber_watches(ending.is_final);
  file_.report_loss(trace_.console, !record_names());
  file_.count_loss(ending.missed_calls);
  file_.forget_loss();
  const TraceState& state = trace_.state;
  file_.set_ending(process_, ending.how, ending.status, state.is_running ? 0 : state.paused_at);
}

void RecordOutput::end_vfork_child(const Ending& ending) {
  const uint32_t pid = sys::pid();
  for_each_writer([&](RecordWriter& writer) {
    const Lock::Held held(writer.lock_);
    if (!writer.is_connected_ || writer.thread_->pid != pid || writer.thread_->has_ended) return;
    writer.secure(false, trace_.clock.ticks());
    file_.set_ending(writer.process_, ending.how, ending.status, 0);
  });
}

// Each writer is cut off first, so that none is using the descriptor when it closes.
void RecordOutput::close() {
  is_closed_ = true;
  for_each_writer([&](RecordWriter& writer) {
    const Lock::Held held(writer.lock_);
    writer.is_connected_ = false;
  });
  file_.close();
}

void RecordOutput::free_memory() {
  block_pool_.free_memory();
  file_.free_memory();
  arena_.free_all();
}

// What found no room in the file goes from memory straight into the snapshot.
long RecordOutput::take_snapshot(const char* path) {
  record_names();
  const TraceState& state = trace_.state;
  Snapshot snapshot(file_, path, process_.serial, trace_.clock.ticks(),
                    state.is_running ? 0 : state.paused_at);
  const auto add_carried = [&](const FiberWatch& watch) {
    for (const BlockPool::Slot* slot = watch.held.first(); slot != nullptr; slot = slot->next) {
      if (!slot->is_in_file)
        snapshot.add_live({slot->room.data(), slot->room.size()}, slot->room.size());
    }
  };
  for_each_writer([&](RecordWriter& writer) {
    const Lock::Held held(writer.lock_);
    if (!writer.is_connected_) return;
    const LiveBlocks& blocks = writer.blocks_;
    if (!blocks.is_in_file()) snapshot.add_live(blocks.all(), blocks.block_bytes());
    for (size_t i = 0; i < writer.held_.size(); i++) {
      if (!writer.held_.is_in_file(i))
        snapshot.add_live(writer.held_.block(i), blocks.block_bytes());
    }
    const FiberWatch* watch = writer.carried_;
    if (watch != nullptr && watch->writer == &writer) add_carried(*watch);
  });
  for (FiberWatch* watch = fiber_watches_; watch != nullptr; watch = watch->next) {
    const Lock::Held held(watch->lock);
    if (watch->is_set_aside) add_carried(*watch);
  }
  snapshot.add_file();
  const bool lacks_process = process_.offset == 0;
  if (lacks_process) {
    recording::ProcessBlock fields = {};
    fields.process = process_.serial;
    snapshot.add(BuiltBlock(fields, trace_.flags));
  }
  for (KnownModule* known = modules_; known != nullptr; known = known->next) {
    if (lacks_process || !known->is_recorded)
      snapshot.add(BuiltBlock(process_.serial, *known->module, trace_.probes));
  }
  return snapshot.finish();
}

}  // namespace ftrace
