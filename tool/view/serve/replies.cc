#include "tool/view/serve/replies.h"

#include <nlohmann/json.hpp>
#include <unordered_map>

#include "tool/reader/analysis/left_out.h"
#include "tool/reader/io/text.h"
#include "tool/view/query/digest.h"

namespace ftrace::view {
namespace {

using nlohmann::json;
// Long lists are flat arrays of numbers, with a fixed count for each item.
using Numbers = std::vector<uint64_t>;

void append(Numbers& numbers, std::initializer_list<uint64_t> more) {
  numbers.insert(numbers.end(), more);
}

std::string text_of(const json& value) {
  return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

std::vector<std::string> notices_of(const Index& index) {
  const reader::Trace& trace = index.trace();
  std::vector<std::string> notices;
  if (trace.truncated)
    notices.emplace_back("The recording is truncated. This is all that is whole.");
  if (trace.damaged) notices.emplace_back("The recording is damaged. This is all that is whole.");
  if (trace.header.lost_calls != 0) {
    notices.push_back("The recording lacks " + reader::counted(trace.header.lost_calls, "call") +
                      ", lost while it was made.");
  }
  const auto has_no_end = [](const reader::Process& process) {
    return process.ending == recording::Ending::kUnknown;
  };
  if (!trace.is_call_log && std::ranges::any_of(trace.processes, has_no_end)) {
    notices.emplace_back(
        "A process has no recorded end: it was killed, or was still running when this was read.");
  }
  if (!trace.drops.empty()) {
    notices.emplace_back(
        "--ftrace-budget has dropped the functions marked [partial]. Their figures are those of "
        "the calls that were seen, and the rest of their time shows as their callers'.");
  }
  if (index.selection().is_filtered()) {
    notices.emplace_back("This shows only what the filters on the command line let through.");
  }
  if (trace.basis == reader::TimeBasis::kCpu) {
    notices.emplace_back("Durations are processor time. The timeline follows the wall clock.");
  }
  return notices;
}

json function_json(const FunctionFigures& function) {
  Numbers bins;
  for (const Bin& bin : bins_of(function.durations)) {
    append(bins, {bin.at_least_ns, bin.below_ns, bin.calls});
  }
  json row;
  row["name"] = function.name;
  row["calls"] = function.calls;
  row["total"] = function.total_ns;
  row["self"] = function.self_ns;
  row["p50"] = function.durations.percentile(50);
  row["p99"] = function.durations.percentile(99);
  row["max"] = function.durations.max();
  row["isDoubtful"] = reader::casts_doubt(function.doubtful_ns, function.self_ns);
  row["bins"] = bins;
  return row;
}

json named_json(const Index& index, const FoundCall& call) {
  json list = json::array();
  for (const auto& [name, text] : reader::named_values(index.trace().symbols, call.kept_values)) {
    list.push_back(json::array({name, text}));
  }
  return list;
}

Numbers numbers_of(const std::vector<Chain>& chains) {
  Numbers numbers;
  for (const Chain& chain : chains) {
    append(numbers, {chain.name, chain.parent, chain.calls, chain.self_ns});
  }
  return numbers;
}

json calls_json(const Index& index, const std::vector<FoundCall>& calls) {
  json list = json::array();
  for (const FoundCall& call : calls) {
    json& item = list.emplace_back();
    item["thread"] = call.thread;
    item["depth"] = call.depth;
    item["start"] = call.start_ns;
    item["end"] = call.end_ns;
    item["duration"] = call.duration_ns();
    item["self"] = call.self_ns;
    item["name"] = call.name;
    item["flags"] = call.flags;
    if (call.kept_values.empty()) continue;
    item["values"] = reader::values_text(index.trace().symbols, call.kept_values);
  }
  return list;
}

json excerpt_json(const SourceExcerpt& excerpt) {
  json reply;
  reply["path"] = excerpt.path;
  reply["line"] = excerpt.line;
  reply["firstLine"] = excerpt.first_line;
  reply["lines"] = excerpt.lines;
  reply["isNewer"] = excerpt.is_newer;
  return reply;
}

}  // namespace

std::string overview_json(const Index& index, const std::vector<bool>& shown) {
  const reader::Trace& trace = index.trace();
  json reply;
  reply["file"] = reader::printable(trace.name.substr(trace.name.rfind('/') + 1));
  reply["run"] = std::to_string(trace.header.origin_realtime_ns);
  reply["hasLabels"] = index.is_complete();
  reply["isLog"] = trace.is_call_log;
  reply["isTimed"] = trace.has_durations;
  reply["hasWaits"] = trace.has_waits;
  reply["isCpuTime"] = trace.basis == reader::TimeBasis::kCpu;
  reply["isSlowCalls"] = (trace.header.selection & recording::kSelectSlow) != 0;
  reply["keepsMeanwhile"] = trace.keeps_meanwhile();
  reply["kept"] = kept_text(trace);
  reply["notices"] = notices_of(index);

  std::unordered_map<const reader::Process*, size_t> numbers;
  json& processes = reply["processes"] = json::array();
  for (const reader::Process& process : trace.processes) {
    numbers[&process] = processes.size();
    json& item = processes.emplace_back();
    item["pid"] = process.pid;
    item["command"] = command_text(process);
    item["ending"] = ending_text(process);
    item["end"] = process.end_ns;
  }
  json& threads = reply["threads"] = json::array();
  for (const ThreadIndex& thread : index.threads()) {
    json& item = threads.emplace_back();
    item["process"] = numbers.at(thread.thread->process);
    item["tid"] = thread.thread->tid;
    item["name"] = thread.thread->name;
  }
  json& watched = reply["watched"] = json::array();
  for (const auto& [name, tally] : trace.tallies) {
    json& item = watched.emplace_back();
    item["function"] = trace.symbols.name(name);
    item["name"] = name;
    item["threshold"] = tally.threshold_ns;
    item["calls"] = tally.calls;
  }
  json& system_calls = reply["systemCalls"] = json::array();
  for (reader::SymbolId id = 0; id < trace.symbols.symbol_count(); id++) {
    const reader::Symbol& symbol = trace.symbols.symbol(id);
    if (symbol.is_system_call) system_calls.push_back(symbol.name);
  }
  json& with_values = reply["withValues"] = json::array();
  const std::vector<bool> has_values = functions_with_values(trace);
  for (NameId name = 0; name < has_values.size(); name++) {
    if (has_values[name]) with_values.push_back(name);
  }
  json& names = reply["names"];
  const reader::LeftOuts left_out = reader::left_out_of(index.selection());
  for (NameId name = 0; name < trace.symbols.name_count(); name++) {
    const char* mark = left_out.contains(name) ? " [partial]" : "";
    names.emplace_back(shown.empty() || shown[name] ? std::string(index.label(name)) + mark : "");
  }
  return text_of(reply);
}

std::string status_json(const Index& index, double summary_progress) {
  json reply;
  // This is read first, so that a complete index never comes with older figures.
  reply["isComplete"] = index.is_complete();
  reply["progress"] = index.progress();
  reply["summaryProgress"] = summary_progress;
  reply["problems"] = index.problems();
  Numbers threads;
  for (const ThreadIndex& thread : index.threads()) {
    const std::shared_lock lock(thread.mutex);
    const auto uses = [&](size_t row) {
      return row < thread.rows.size() && !thread.rows[row].empty();
    };
    const bool has_begun = !thread.chunks.empty();
    bool has_waited = false;
    for (uint32_t row = kFirstWaitRow; row < kFirstCallRow; row++) has_waited |= uses(row);
    append(threads, {thread.rows.size(), uses(kMarkerRow), uses(kGapRow), has_waited,
                     has_begun ? thread.chunks.front().start_ns : 0,
                     has_begun ? thread.chunks.back().end_ns : 0, thread.calls, thread.complete});
  }
  reply["threads"] = threads;
  json& activity = reply["activity"];
  activity["from"] = index.activity().from_ns();
  activity["cell"] = index.activity().cell_ns();
  activity["calls"] = index.activity().calls();
  return text_of(reply);
}

std::string summary_json(const Index& index, const Summary& summary, const SummaryDetail& detail) {
  std::vector<const FunctionFigures*> seen;
  for (const FunctionFigures& function : summary.functions) {
    if (function.seen) seen.push_back(&function);
  }
  std::ranges::sort(seen, std::greater(), [](const FunctionFigures* function) {
    return std::tuple(function->total_ns, function->calls, function->name);
  });
  json reply;
  reply["omittedFunctions"] = seen.size() - std::min(seen.size(), detail.functions);
  std::vector<bool> omitted(index.trace().symbols.name_count());
  for (; seen.size() > detail.functions; seen.pop_back()) omitted[seen.back()->name] = true;

  json& functions = reply["functions"] = json::array();
  for (const FunctionFigures* function : seen) functions.push_back(function_json(*function));
  Numbers edges;
  for (const Edge& edge : edges_of(summary)) {
    if (omitted[edge.caller] && omitted[edge.callee]) continue;
    append(edges, {edge.caller, edge.callee, edge.calls, edge.total_ns});
  }
  reply["edges"] = edges;
  reply["chains"] =
      numbers_of(heaviest_chains(summary, detail.chains, index.trace().has_durations));
  reply["isPruned"] = summary.chains.size() > detail.chains;
  reply["overflowed"] = summary.overflowed;
  return text_of(reply);
}

std::string reversed_json(const Index& index, const Summary& summary, const SummaryDetail& detail) {
  return text_of(
      numbers_of(heaviest_reversed_chains(summary, detail.chains, index.trace().has_durations)));
}

std::string to_json(const Picture& picture) {
  json reply;
  json& lanes = reply["lanes"] = json::array();
  Numbers numbers;
  for (const std::vector<Picture::Row>& rows : picture.lanes) {
    json& lane = lanes.emplace_back(json::array());
    for (const Picture::Row& row : rows) {
      numbers.clear();
      for (const Span& span : row) {
        append(numbers, {span.start_ns, span.end_ns - span.start_ns, span.busy_ns, span.calls,
                         span.name, span.flags});
      }
      lane.emplace_back(numbers);
    }
  }
  reply["labels"] = picture.labels;
  reply["isCoarse"] = picture.is_coarse;
  return text_of(reply);
}

std::string to_json(const Index& index, const CallDetail& detail) {
  json reply;
  reply["stack"] = calls_json(index, detail.stack);
  json& markers = reply["markers"] = json::array();
  for (const auto& [time_ns, text] : detail.markers) {
    json& item = markers.emplace_back();
    item["time"] = time_ns;
    item["text"] = text;
  }
  reply["hasMoreMarkers"] = detail.has_more_markers;
  if (!detail.stack.empty()) reply["values"] = named_json(index, detail.stack.front());
  if (detail.waits) {
    const reader::Waits& waits = detail.waits->waits;
    reply["waits"] =
        Numbers{waits.unmeasured_ns, waits.blocked_ns, waits.preempted_ns, detail.waits->tracer_ns};
    reply["faults"] = waits.faults;
  }
  return text_of(reply);
}

std::string to_json(const Index& index, const std::vector<FoundCall>& calls) {
  return text_of(calls_json(index, calls));
}

std::string values_json(const Index& index, const std::vector<FoundCall>& calls) {
  std::string list;
  for (const FoundCall& call : calls) {
    const std::string text = reader::values_text(index.trace().symbols, call.kept_values);
    list += list.empty() ? "" : ",";
    list += text_of(
        json::array({call.thread, call.depth, call.start_ns, text, named_json(index, call)}));
  }
  return "[" + list + "]";
}

std::string to_json(const std::optional<Place>& place) {
  json reply;
  if (place) {
    reply["time"] = place->time_ns;
    reply["thread"] = place->thread;
    reply["row"] = place->row;
  }
  return text_of(reply);
}

std::string to_json(const std::optional<SourceExcerpt>& excerpt) {
  return text_of(excerpt ? excerpt_json(*excerpt) : json());
}

std::string to_json(const std::map<NameId, SourceExcerpt>& excerpts) {
  json reply = json::object();
  for (const auto& [name, excerpt] : excerpts) reply[std::to_string(name)] = excerpt_json(excerpt);
  return text_of(reply);
}

std::string to_json(const std::vector<std::string>& texts) { return text_of(texts); }

}  // namespace ftrace::view
