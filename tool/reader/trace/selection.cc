#include "tool/reader/trace/selection.h"

#include <fmt/core.h>

#include <utility>

#include "ftrace/format/names/glob.h"
#include "tool/reader/io/messages.h"
#include "tool/reader/io/text.h"

namespace ftrace::reader {
namespace {

std::vector<std::string_view> split_globs(const std::vector<std::string>& lists) {
  std::vector<std::string_view> globs;
  for (std::string_view list : lists) {
    while (!list.empty()) globs.push_back(take_glob(list));
  }
  return globs;
}

// For each name, whether any of the globs matches it.
std::vector<bool> match_names(const Trace& trace, std::string_view flag,
                              const std::vector<std::string>& lists) {
  std::vector<bool> matches(trace.symbols.name_count());
  for (const std::string_view glob : split_globs(lists)) {
    bool any = false;
    for (NameId name = kFirstFunctionName; name < matches.size(); name++) {
      if (glob_matches(glob, trace.symbols.name(name))) matches[name] = any = true;
    }
    if (!any) warn(fmt::format("{}={} matches no function in {}", flag, glob, trace.name));
  }
  return matches;
}

}  // namespace

Selection::Selection(std::unique_ptr<Trace> trace, Filters filters)
    : trace_(std::move(trace)), filters_(std::move(filters)) {
  if (filters_.min_ns != 0) require_durations(*trace_, "--min");
  check_window();
  judge_names();
  choose_threads();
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

void Selection::judge_names() {
  if (filters_.only.empty() && filters_.skip.empty() && filters_.under.empty() &&
      filters_.depth == UINT64_MAX) {
    return;
  }
  const std::vector<bool> only = match_names(*trace_, "--only", filters_.only);
  const std::vector<bool> skip = match_names(*trace_, "--skip", filters_.skip);
  const std::vector<bool> under = match_names(*trace_, "--under", filters_.under);
  for (NameId name = 0; name < only.size(); name++) {
    verdicts_.push_back(judge_name({only[name], skip[name], under[name]}, !filters_.only.empty()));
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
  if (threads_.empty() && !globs.empty()) {
    throw Error(fmt::format("--thread={} matches no thread in {}; `ftrace info` lists them",
                            filters_.threads.front(), trace_->name));
  }
}

const std::vector<const Thread*>& Selection::begin_pass() const {
  uint64_t bytes = 0;
  for (const Thread* thread : threads_) {
    for (const Segment& segment : thread->segments) bytes += segment.bytes;
  }
  progress::begin(trace_->name, bytes);
  return threads_;
}

bool Playback::start_filtered(const Thread& thread, CallSink& sink, const Window& window) {
  const Filters& filters = selection_.filters_;
  CallSink* first = &sink;
  if (!window.is_everything()) {
    first = &window_filter_.emplace(window, *first);
    // By then, --min can judge every call that began within the window.
    last_needed_ns_ = window.to_ns + std::min(filters.min_ns, UINT64_MAX - window.to_ns);
  }
  if (filters.min_ns != 0) first = &duration_filter_.emplace(filters.min_ns, *first);
  if (!selection_.verdicts_.empty()) {
    first =
        &scope_filter_.emplace(selection_.verdicts_, !filters.under.empty(), filters.depth, *first);
  }
  if (first == &sink) return false;
  decoder_.emplace(selection_.trace(), thread, *first);
  return true;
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
