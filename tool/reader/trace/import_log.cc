#include "tool/reader/trace/import_log.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "ftrace/format/call_values.h"
#include "ftrace/format/log_line.h"
#include "tool/reader/io/messages.h"
#include "tool/reader/trace/decoder.h"
#include "tool/reader/trace/log_text.h"
#include "tool/reader/trace/system_call_text.h"
#include "tool/reader/trace/values.h"

namespace ftrace::reader {
namespace {

using namespace recording;

// Events wait in memory until all threads together have this many bytes.
constexpr size_t kMaxPendingBytes = 4 << 20;
// A call lies within this much of the end of its line.
constexpr size_t kMaxLineBytes = 8 << 10;
// A file with no call this far in is something else.
constexpr uint64_t kMaxPreambleMebibytes = 256;

// Encodes one thread's lines.
class ThreadEncoder {
 public:
  void add(const ParsedLine& line, NameId function) {
    move_to_depth(line.depth);
    const uint64_t delta = line.nanoseconds - std::min(line.nanoseconds, now_ns_);
    now_ns_ += delta;
    const bool delta_fits = delta >> kEntryDeltaBits == 0 && !line.is_marker;
    if (!delta_fits) put_control(Control::kAdvance, delta);
    if (line.is_marker) {
      put_control(Control::kStackBytes, line.stack_bytes);
      return put_marker(line.text.substr(0, kMaxNameBytes));
    }

    const uint64_t growth = line.stack_bytes - (open_.empty() ? 0 : open_.back().stack_bytes);
    const bool gap_fits = growth % kGapUnit == 0 && growth / kGapUnit >> kGapBits == 0;
    if (!gap_fits) put_control(Control::kStackBytes, line.stack_bytes);
    put(entry_event(delta_fits ? delta : 0, function, gap_fits ? growth / kGapUnit : 0),
        kEntryBytes);
    open_.push_back({depth_++, line.stack_bytes, function});
  }

  void add_system_call(const ParsedLine& line, NameId function, const LoggedSystemCall& call) {
    if (call.is_resumed && line.depth < depth_) move_to_depth(line.depth + 1);
    call.is_resumed&& is_innermost(line, function) ? advance_to(line) : add(line, function);
    add_values(call.values);
    if (!call.is_unfinished) move_to_depth(line.depth);
  }

  // If the call's FUN line is not above, as when its fiber began in another thread, this is no new
  // call.
  void add_return(const ParsedLine& line, NameId function, std::string_view values) {
    if (line.depth < depth_) move_to_depth(line.depth + 1);
    const bool is_open = is_innermost(line, function);
    if (!is_open) move_to_depth(line.depth);
    advance_to(line);
    if (!is_open) {
      put_control(Control::kResume,
                  ResumeRecord{function, static_cast<uint32_t>(line.stack_bytes)});
      depth_++;
    }
    add_values(values);
    move_to_depth(line.depth);
  }

  void add_values(std::string_view values) {
    const size_t padding = values.size() % 2;
    put(control_event(Control::kValues));
    put(static_cast<uint16_t>(values.size() + padding));
    events_.append(values).append(padding, '\0');
  }

  void move_to_depth(uint32_t depth) {
    if (depth > depth_) put_control(kUnknownLevels, depth - depth_);
    if (depth + 1 == depth_) put(exit_event(0));
    if (depth + 1 < depth_) put_control(Control::kUnwind, depth_ - depth);
    depth_ = depth;
    while (!open_.empty() && open_.back().depth >= depth) open_.pop_back();
  }

  size_t pending_bytes() const { return events_.size(); }

  void flush(Spool& spool, Thread& thread) {
    if (events_.empty()) return;
    thread.segments.push_back({.store = &spool,
                               .offset = spool.append(events_),
                               .sequence = thread.segments.size() + 1,
                               .bytes = static_cast<uint32_t>(events_.size())});
    std::string().swap(events_);
  }

 private:
  struct OpenCall {
    uint32_t depth;
    uint64_t stack_bytes;
    NameId function;
  };

  bool is_innermost(const ParsedLine& line, NameId function) const {
    return !open_.empty() && open_.back().depth == line.depth && open_.back().function == function;
  }

  void advance_to(const ParsedLine& line) {
    const uint64_t delta = line.nanoseconds - std::min(line.nanoseconds, now_ns_);
    now_ns_ += delta;
    put_control(Control::kAdvance, delta);
  }

  template <typename T>
  void put(T value, size_t bytes = sizeof(T)) {
    events_.append(reinterpret_cast<const char*>(&value), bytes);
  }

  template <typename T>
  void put_control(Control kind, T payload) {
    put(control_event(kind));
    put(uint16_t{sizeof payload});
    put(payload);
  }

  // The whole text passes for the marker's name.
  void put_marker(std::string_view text) {
    const size_t padding = text.size() % 2;
    put(control_event(Control::kMarker));
    put(static_cast<uint16_t>(sizeof(uint16_t) + text.size() + padding));
    put(static_cast<uint16_t>(text.size()));
    events_.append(text).append(padding, '\0');
  }

  std::string events_;
  std::vector<OpenCall> open_;
  uint32_t depth_ = 0;
  uint64_t now_ns_ = 0;
};

// A log does not describe its functions' values. So the longest text of each stands in for that,
// which gives --where their names and fields.
class Samples {
 public:
  void add(const Symbols& symbols, std::string_view values) {
    for_each_value(symbols, values, [this](std::string_view name, std::string_view text) {
      const auto known = std::ranges::find(samples_, name, &NamedValue::name);
      if (known != samples_.end()) {
        if (text.size() > known->text.size()) known->text = text;
      } else if (samples_.size() < kMaxNames) {
        samples_.push_back({std::string(name), std::string(text)});
      }
    });
  }

  std::string description() const {
    std::string pieces;
    const auto put = [&](PieceKind kind, std::string_view bytes) {
      pieces.append(bytes_of(PieceHead{kind, 0, static_cast<uint16_t>(bytes.size())}))
          .append(bytes);
    };
    for (const auto& [name, text] : samples_) {
      put(PieceKind::kName, name);
      put(PieceKind::kLiteral, text);
    }
    return pieces;
  }

 private:
  static constexpr size_t kMaxNames = 256;

  std::vector<NamedValue> samples_;
};

class Importer {
 public:
  explicit Importer(Trace& trace) : trace_(trace) {}

  bool found_any() const { return !encoders_.empty(); }

  // Lines end with LF, CR or both. No name holds either: the log escapes them.
  void add_text(std::string_view text) {
    const bool has_returns = text.find('\r') != std::string_view::npos;
    while (true) {
      const size_t end =
          has_returns ? std::ranges::find_if(text, is_line_end) - text.begin() : text.find('\n');
      if (end >= text.size()) break;
      std::string_view line = text.substr(0, end);
      if (!unfinished_.empty()) line = unfinished_.append(line);
      if (const std::optional<ParsedLine> parsed = parse_log_line(line, scratch_)) {
        add_line(*parsed);
      }
      unfinished_.clear();
      text.remove_prefix(end + 1);
    }
    unfinished_ += text;
    unfinished_.erase(0, unfinished_.size() - std::min(unfinished_.size(), kMaxLineBytes));
  }

  void finish() {
    add_last_line();
    // With no estimate, nothing says when the log has ended.
    for (Drop& drop : trace_.drops) {
      if (!drop.was_given_back && drop.left_out.is_unknown()) drop.until_ns = UINT64_MAX - 1;
    }
    for (ThreadEncoder& encoder : encoders_) encoder.move_to_depth(0);
    flush();
    // A function's id is its NameId.
    std::vector<Symbol> symbols;
    for (NameId name = 0, count = trace_.symbols.name_count(); name < count; name++) {
      const std::string text(trace_.symbols.name(name));
      symbols.push_back(name < kFirstFunctionName ? Symbol{name}
                                                  : trace_.symbols.intern_symbol(text));
      symbols.back().is_system_call = system_calls_.contains(name);
    }
    for (const auto& [name, samples] : samples_) {
      trace_.symbols.describe_values(symbols[name], samples.description());
    }
    trace_.has_values = !system_calls_.empty() || !samples_.empty();
    const auto count = static_cast<uint32_t>(symbols.size());
    const SymbolId first = trace_.symbols.add_module({}, std::move(symbols));
    for (Process& process : trace_.processes) process.functions.add({0, count, first});
  }

 private:
  static bool is_line_end(char c) { return c == '\n' || c == '\r'; }

  void add_line(const ParsedLine& line) {
    if (line.depth >= kMaxDepth) {
      throw Error(fmt::format("{} has a call at depth {}, past the limit of {} levels", trace_.name,
                              line.depth, kMaxDepth));
    }
    const std::optional<LoggedSystemCall> call =
        line.is_system_call ? parse_system_call(line.text.substr(0, kMaxNameBytes)) : std::nullopt;
    if (line.is_system_call && !call) return;
    const LoggedCall logged = line.is_marker || call ? LoggedCall() : split_values(line);
    if (line.is_return && logged.values.empty()) return;
    ThreadEncoder& encoder = encoder_for(line);
    if (line.is_marker && line.text.starts_with(kBudgetMarker) && takes_budget_line(line)) return;
    pending_bytes_ -= encoder.pending_bytes();
    if (call) {
      const NameId function = *system_calls_.insert(function_named(call->function)).first;
      encoder.add_system_call(line, function, *call);
    } else if (!logged.values.empty()) {
      add_with_values(encoder, line, logged);
    } else {
      encoder.add(line, line.is_marker ? 0 : function_named(line.text));
    }
    pending_bytes_ += encoder.pending_bytes();
    if (pending_bytes_ > kMaxPendingBytes) flush();
  }

  void add_with_values(ThreadEncoder& encoder, const ParsedLine& line, const LoggedCall& logged) {
    const NameId function = function_named(logged.function);
    std::string values;
    add_value(values, line.is_return ? kLoggedResults : kLoggedArguments, logged.values);
    samples_[function].add(trace_.symbols, values);
    if (line.is_return) return encoder.add_return(line, function, values);
    encoder.add(line, function);
    encoder.add_values(values);
  }

  // Notes what the marker says. True if it is one of the estimates at the log's end, which are not
  // events.
  bool takes_budget_line(const ParsedLine& line) {
    std::string_view text = line.text.substr(kBudgetMarker.size());
    const auto takes = [&](std::string_view word) {
      const bool is_there = text.starts_with(word);
      text.remove_prefix(is_there ? word.size() : 0);
      return is_there;
    };
    const auto takes_number = [&](uint64_t& number) {
      const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
      text = {end, text.end()};
      return error == std::errc();
    };
    LeftOut estimate = {};
    const bool drops = takes(kDrops);
    const bool is_back = !drops && takes(kGivesBack);
    const bool is_estimate = !drops && !is_back && takes(kLeftOut) &&
                             takes_number(estimate.calls) && takes(" calls, ") &&
                             takes_number(estimate.ns) && takes(" ns: ");
    if ((!drops && !is_back && !is_estimate) || text.empty()) return false;
    const NameId function = function_named(text);
    const auto [place, is_new] =
        drops_.try_emplace(uint64_t{line.pid} << 32 | function, trace_.drops.size());
    if (is_new) {
      trace_.drops.push_back(
          {.process = processes_[line.pid], .function = function, .from_ns = line.nanoseconds});
    }
    Drop& drop = trace_.drops[place->second];
    if (!drop.was_given_back || !is_estimate)
      drop.until_ns = std::max(drop.from_ns, line.nanoseconds);
    if (drops) drop.times++;
    if (!is_estimate) drop.was_given_back = is_back;
    drop.left_out = is_estimate ? estimate : LeftOut{1, LeftOut::kUnknown};
    return is_estimate;
  }

  // A line with no end may have lost part of its name. It counts only if the log has that name,
  // and none that begins with it.
  void add_last_line() {
    const std::optional<ParsedLine> line = parse_log_line(unfinished_, scratch_);
    if (line && line->is_system_call) return add_line(*line);
    const bool is_call = line && !line->is_marker && !line->is_return;
    if (is_call && is_unmistakable(line->text)) return add_line(*line);
    const bool is_ours = line || unfinished_.starts_with("FUN") || unfinished_.starts_with("RET") ||
                         unfinished_.starts_with("MRK");
    if (is_ours) warn(trace_.name + " ends in a line that is cut short, which is left out");
  }

  bool is_unmistakable(std::string_view text) const {
    for (NameId id = kFirstFunctionName; id < trace_.symbols.name_count(); id++) {
      const std::string_view name = trace_.symbols.name(id);
      if (name.size() > text.size() && name.starts_with(text)) return false;
    }
    const std::optional<NameId> known = trace_.symbols.find(text);
    return known && !samples_.contains(*known);
  }

  NameId function_named(std::string_view raw) {
    if (const std::optional<NameId> known = trace_.symbols.find(raw)) return *known;
    char name[kMaxNameBytes];
    const NameId id = trace_.symbols.intern({name, escape_text(raw, name)});
    if (id > kMaxFunctionId) {
      throw Error(fmt::format("{} names more functions than the limit of {}", trace_.name,
                              kMaxFunctionId + 1 - kFirstFunctionName));
    }
    return id;
  }

  ThreadEncoder& encoder_for(const ParsedLine& line) {
    const auto [thread, is_new] =
        threads_.try_emplace(uint64_t{line.pid} << 32 | line.tid, encoders_.size());
    if (is_new) {
      Process*& process = processes_[line.pid];
      if (process == nullptr) process = &trace_.processes.emplace_back(Process{.pid = line.pid});
      trace_.threads.push_back({.process = process, .tid = line.tid});
      encoders_.emplace_back();
    }
    return encoders_[thread->second];
  }

  void flush() {
    for (size_t i = 0; i < encoders_.size(); i++) {
      encoders_[i].flush(trace_.spool, trace_.threads[i]);
    }
    pending_bytes_ = 0;
  }

  Trace& trace_;
  std::string unfinished_;  // the end of a line that the last chunk began
  std::string scratch_;
  std::unordered_set<NameId> system_calls_;
  std::unordered_map<uint64_t, size_t> drops_;  // by pid and function
  std::map<NameId, Samples> samples_;
  std::unordered_map<uint32_t, Process*> processes_;
  std::unordered_map<uint64_t, size_t> threads_;  // by pid and tid
  std::vector<ThreadEncoder> encoders_;           // one for each of the trace's threads
  size_t pending_bytes_ = 0;
};

}  // namespace

void import_call_log(InputStream& input, Trace& trace) {
  trace.is_call_log = true;
  trace.time = TimeBase(0, TimeBase::kNanosecondScale);
  const std::string foreign = trace.name + " is neither an ftrace recording nor a call log: ";
  Importer importer(trace);
  for (uint64_t bytes = 0; !input.chunk().empty(); input.next()) {
    importer.add_text(input.chunk());
    bytes += input.chunk().size();
    if (!importer.found_any() && bytes >> 20 >= kMaxPreambleMebibytes) {
      throw Error(
          fmt::format("{}it has no FUN line in its first {} MiB", foreign, kMaxPreambleMebibytes));
    }
  }
  importer.finish();
  if (!importer.found_any()) throw Error(foreign + "it has no whole FUN line");
}

}  // namespace ftrace::reader
