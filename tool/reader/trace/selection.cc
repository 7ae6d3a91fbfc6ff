#include "tool/reader/trace/selection.h"

#include <fmt/format.h>

#include <utility>

#include "ftrace/format/names/glob.h"
#include "tool/reader/io/messages.h"
#include "tool/reader/io/text.h"
#include "tool/reader/trace/scout.h"
#include "tool/reader/trace/value_types.h"

namespace ftrace::reader {

Selection::Selection(std::unique_ptr<Trace> trace, Filters filters)
    : trace_(std::move(trace)), filters_(std::move(filters)) {
  if (filters_.min_ns != 0) require_durations(*trace_, "--min");
  choose_basis();
  check_window();
  find_slow_thresholds();
  if (window().from_ns != 0) places_ = load_places(*trace_);
  resolve_conditions();
  judge_names();
  if (filters_.slow.empty() && trace_->keeps_meanwhile()) {
    for (const auto& [name, tally] : trace_->tallies) slow_thresholds_[name] = tally.threshold_ns;
  }
  choose_threads();
  if (filters_.names == NameStyle::kShort) return;
  trace_->symbols.warn_of_absent_binaries();
  if (trace_->is_call_log) warn(trace_->name + " is a call log, so its names stay as they are");
  for (const Function& function : trace_->symbols.functions()) {
    full_names_.push_back(function.name_in(filters_.names));
  }
}

void Selection::choose_basis() {
  trace_->basis = filters_.basis;
  if (filters_.basis == TimeBasis::kWall) return;
  require_durations(*trace_, "--time=cpu");
  if (trace_->has_waits) return;
  throw Error(fmt::format(
      "--time=cpu needs waits, and {} has none: it was recorded with --ftrace-waits=off, or by an "
      "older runtime",
      trace_->name));
}

void Selection::check_window() const {
  if (window().is_everything() || trace_->is_call_log) return;
  require_durations(*trace_, window().from_ns != 0 ? "--from" : "--to");
  uint64_t end_ns = 0;
  for (const Process& process : trace_->processes) end_ns = std::max(end_ns, process.end_ns);
  if (end_ns != 0 && end_ns < window().from_ns) {
    warn(fmt::format("{} ends at {}, before --from", trace_->name, duration_text(end_ns)));
  }
}

void Selection::find_slow_thresholds() {
  for (const SlowFilter& slow : filters_.slow) {
    require_durations(*trace_, "--slow");
    const std::vector<bool> matches = match_names(*trace_, "--slow", {slow.globs});
    for (NameId name = 0; name < matches.size(); name++) {
      if (matches[name]) slow_thresholds_.try_emplace(name, slow.threshold_ns);
    }
  }
}

void Selection::resolve_conditions() {
  if (!filters_.where.empty()) has_condition_.resize(trace_->symbols.name_count());
  for (const auto& [globs, condition] : filters_.where) {
    const std::vector<bool> functions = match_names(*trace_, "--where", {globs});
    if (std::ranges::count(functions, true) == 0) continue;
    const ValueQuery query(*trace_, condition.value, functions, "--where");
    check_constant(trace_->symbols, query, condition, "--where");
    for (NameId name = 0; name < functions.size(); name++) {
      if (query.functions()[name]) has_condition_[name] = true;
    }
    conditions_.emplace_back(query, condition);
  }
}

bool Selection::meets_conditions(const Frame& frame) const {
  return std::ranges::all_of(conditions_, [&](const auto& entry) {
    const auto& [query, condition] = entry;
    return !query.functions()[frame.name] ||
           query.holds(frame, condition.comparison, condition.constant);
  });
}

void Selection::judge_names() {
  const Filters& f = filters_;
  const bool has_only = !f.only.empty() || !f.sources.empty() || !f.modules.empty();
  if (!has_only && f.skip.empty() && f.skipped_sources.empty() && f.under.empty() &&
      f.where.empty() && f.depth == UINT64_MAX) {
    return;
  }
  const Symbols& symbols = trace_->symbols;
  if (!f.sources.empty() || !f.skipped_sources.empty()) symbols.warn_of_absent_binaries();
  const std::vector<bool> only = match_names(*trace_, "--only", f.only);
  const std::vector<bool> skip = match_names(*trace_, "--skip", f.skip);
  const std::vector<bool> under = match_names(*trace_, "--under", f.under);
  const std::vector<bool> sources = match_sources(*trace_, "--source", f.sources);
  const std::vector<bool> skipped_sources =
      match_sources(*trace_, "--skip-source", f.skipped_sources);
  const std::vector<bool> modules = match_modules(*trace_, "--module", f.modules);
  const bool has_only_for_system_calls =
      std::ranges::any_of(split_globs(f.only), is_about_system_calls);
  for (SymbolId id = 0; id < symbols.symbol_count(); id++) {
    const Symbol& symbol = symbols.symbol(id);
    const NameId name = symbol.name;
    const bool is_in_place =
        symbol.is_system_call ||
        ((f.sources.empty() || sources[name]) && (f.modules.empty() || modules[symbol.module]));
    const bool has_condition = !f.where.empty() && has_condition_[name];
    const NameMatches matches = {
        .only = has_condition || ((f.only.empty() || only[name]) && is_in_place),
        .skip = skip[name] || skipped_sources[name],
        .under = under[name],
        .slow = slow_thresholds_.contains(name)};
    verdicts_.push_back(
        judge_name(matches, symbol.is_system_call ? has_only_for_system_calls : has_only));
  }
}

void Selection::choose_threads() {
  const std::vector<std::string_view> globs = split_globs(filters_.threads);
  for (const Thread& thread : trace_->threads) {
    const auto matches = [&](std::string_view glob) {
      return glob == std::to_string(thread.tid) || glob_matches(glob, thread.name);
    };
    if (globs.empty() || std::ranges::any_of(globs, matches)) threads_.push_back(&thread);
  }
  if (threads_.empty() && !globs.empty() && filters_.needs_a_thread) {
    throw Error(fmt::format("--thread={} matches no thread in {}; `ftrace info` lists them",
                            filters_.threads.front(), trace_->name));
  }
}

const std::vector<const Thread*>& Selection::begin_pass() const {
  uint64_t bytes = 0;
  for (const Thread* thread : threads_) {
    for (const Segment& segment : thread->segments) bytes += segment.bytes;
  }
  progress::begin(trace_->name, conditions_.empty() ? bytes : 2 * bytes);
  return threads_;
}

Playback::Playback(const Selection& selection, const Thread& thread, CallSink& sink,
                   const Window& window, Stage stage)
    : selection_(selection) {
  CallSink& next = stage == Stage::kAfterFilters ? add_filters(thread, sink, window) : sink;
  start(thread, value_gatherer_.emplace(selection.trace(), next), window);
}

bool Playback::start_filtered(const Thread& thread, CallSink& sink, const Window& window) {
  CallSink* first = &add_filters(thread, sink, window);
  if (selection_.trace().has_values && selection_.filters_.needs_values) {
    first = &value_gatherer_.emplace(selection_.trace(), *first);
  }
  if (first != &sink) start(thread, *first, window);
  return first != &sink;
}

CallSink& Playback::add_filters(const Thread& thread, CallSink& sink, const Window& window) {
  const Filters& filters = selection_.filters_;
  CallSink* first = &sink;
  if (!window.is_everything()) {
    first = &window_filter_.emplace(window, *first);
    // By then, --min can judge every call that began within the window, unless waits are left out.
    if (filters.min_ns == 0 || !selection_.trace().has_waits) {
      last_needed_ns_ = window.to_ns + std::min(filters.min_ns, UINT64_MAX - window.to_ns);
    }
  }
  if (filters.min_ns != 0)
    first = &duration_filter_.emplace(selection_.trace(), filters.min_ns, *first);
  if (selection_.verdicts_.empty()) return *first;
  ScopeFilter::Condition condition;
  if (!filters.where.empty()) {
    const auto scout = std::make_shared<Scout>(
        selection_, thread, window, Stage::kBeforeFilters, selection_.has_condition_,
        [this](const Frame& frame) { return selection_.meets_conditions(frame) ? 1 : 0; });
    condition = [scout](const Frame& frame) { return scout->answer_for(frame) == 1U; };
  }
  return scope_filter_.emplace(selection_.verdicts_, !filters.under.empty(), filters.depth,
                               condition, *first);
}

void Playback::start(const Thread& thread, CallSink& first, const Window& window) {
  const Trace& trace = selection_.trace();
  Decoder& decoder = decoder_.emplace(trace, thread, first);
  const SavedPlace* place = find_place(trace, selection_.places_, thread, window.from_ns);
  if (place == nullptr) return;
  for (size_t i = 0; i < place->open.size(); i++) {
    first.enter(place->open[i]);
    first.values(place->values[i]);
  }
  decoder.resume(place->bookmark, place->open);
}

bool Playback::advance(uint64_t deadline_ns) {
  if (decoder_->advance(deadline_ns) && !decoder_->stop_after(last_needed_ns_)) return true;
  const std::string& file = selection_.trace().name;
  if (decoder_->met_damage() && !std::exchange(selection_.warned_of_damage_, true)) {
    warn(file + " has damaged events; reading all that is whole");
  }
  if (decoder_->met_unnamed() && !std::exchange(selection_.warned_of_unnamed_, true)) {
    warn(file + " lacks the names of some functions");
  }
  return false;
}

}  // namespace ftrace::reader
