#include "tool/reader/trace/load_recording.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "ftrace/format/log_line.h"
#include "ftrace/format/names/aliases.h"
#include "ftrace/format/values.h"
#include "tool/reader/io/cursor.h"
#include "tool/reader/io/messages.h"
#include "tool/reader/io/text.h"
#include "tool/reader/trace/block_scan.h"
#include "tool/reader/trace/decoder.h"
#include "tool/reader/trace/late_names.h"
#include "tool/reader/trace/live_blocks.h"

namespace ftrace::reader {
namespace {

using namespace recording;

constexpr size_t kWindowBytes = 64 << 10;
// Of a process's flags, and of its command line.
constexpr uint32_t kMaxTextBytes = 64 << 10;
constexpr uint32_t kMaxDescriptionBytes = 16 << 20;

FileHeader read_header(const Trace& trace) {
  FileHeader header = {};
  const size_t bytes = trace.file->read(0, {reinterpret_cast<char*>(&header), sizeof header});
  if (header.version > kVersion) {
    throw Error(fmt::format(
        "{} is a recording of format version {}, and this ftrace reads up to version {}: "
        "use a newer ftrace",
        trace.name, header.version, kVersion));
  }
  if (bytes < sizeof header) throw Error(trace.name + " is truncated within its header");
  if (header.clock == Clock::kNone) header.tick_scale = 0;
  if (header.version == 0 || header.header_bytes < sizeof header ||
      header.header_bytes % kBlockAlignment != 0 || header.tick_scale > TimeBase::kMaxScale) {
    throw Error(trace.name + " is a recording with a damaged header");
  }
  return header;
}

bool may_be_running(const BlockIndex& index, const StreamBlocks& stream) {
  const auto process = index.processes.find(stream.latest.process);
  return process == index.processes.end() || process->second.fields.end.how == Ending::kUnknown;
}

// In order, and one for each sequence number: the live one if there is a choice.
void put_in_order(std::vector<Segment>& segments) {
  std::erase_if(segments, [](const Segment& segment) { return segment.sequence == 0; });
  std::ranges::sort(segments, {}, [](const Segment& segment) {
    return std::pair(segment.sequence, !segment.live);
  });
  const auto same = [](const Segment& a, const Segment& b) { return a.sequence == b.sequence; };
  segments.erase(std::unique(segments.begin(), segments.end(), same), segments.end());
}

class Loader {
 public:
  explicit Loader(Trace& trace) : trace_(trace) {}

  void load() {
    scan();
    copy_running_streams();
    const FileHeader& header = trace_.header;
    trace_.has_durations = header.tick_scale != 0;
    if (trace_.has_durations) trace_.time = TimeBase(header.origin_ticks, header.tick_scale);

    for (const auto& [serial, block] : index_.processes) load_process(block);
    count_namesakes();
    late_names_.emplace(header.origin_realtime_ns);
    for (const auto& block : index_.modules) load_module(block);
    trace_.symbols.identify(header.origin_realtime_ns);
    for (const auto& [serial, block] : index_.processes) inherit_functions(block.fields);
    for (const auto& block : index_.tallies) load_tallies(block);
    for (const auto& [serial, block] : index_.budgets) load_budget(block);
    report_flaws();
    trace_.has_waits = trace_.has_durations;
    for (auto& [serial, stream] : index_.streams) load_thread(stream);
  }

 private:
  void scan() {
    // The header comes first: the file only grows, so it is then at least as long as that says.
    trace_.header = read_header(trace_);
    trace_.truncated = trace_.file->size() <
                       std::max<uint64_t>(trace_.header.written_bytes, trace_.header.header_bytes);
    index_ = scan_blocks(*trace_.file, trace_.header);
  }

  // Each running stream ends with its live blocks as they are now. All that it wrote before them
  // is in the file by then, and a second scan finds it.
  void copy_running_streams() {
    std::map<uint32_t, std::vector<Segment>> copies;
    for (const auto& [serial, stream] : index_.streams) {
      if (may_be_running(index_, stream)) {
        copies[serial] = copy_live_blocks(serial, stream.segments, trace_.spool);
      }
    }
    if (copies.empty()) return;
    scan();
    for (auto& [serial, stream] : index_.streams) {
      if (!may_be_running(index_, stream)) continue;
      const std::vector<Segment>& copied = copies[serial];
      std::erase_if(stream.segments, [&](const Segment& segment) {
        return segment.live || (!copied.empty() && segment.sequence > copied.front().sequence);
      });
      stream.segments.insert(stream.segments.end(), copied.begin(), copied.end());
    }
  }

  template <typename Fields>
  void open(const Block<Fields>& block) {
    cursor_.open(*trace_.file, block.body, block.end);
  }

  // Notes damage: the block holds less than its fields say.
  template <typename Fields>
  void note_short(const Block<Fields>& block) {
    const uint64_t start = block.body - sizeof(Fields);
    const bool whole = block.end - start == block.fields.block.bytes;
    if (whole && !index_.first_damage) index_.first_damage = start;
  }

  std::string take_text(uint32_t bytes) {
    const uint32_t kept = std::min(bytes, kMaxTextBytes);
    std::string text(cursor_.peek(kept).substr(0, kept));
    cursor_.skip(bytes);
    return text;
  }

  // A process whose own block is gone still has its threads.
  Process& process_numbered(uint32_t serial) {
    Process*& process = processes_[serial];
    if (process == nullptr) process = &trace_.processes.emplace_back();
    return *process;
  }

  void load_process(const Block<ProcessBlock>& block) {
    const ProcessBlock& fields = block.fields;
    Process& process = process_numbered(fields.process);
    process = {.pid = fields.pid,
               .parent_pid = fields.parent_pid,
               .forked = fields.forked_from != 0,
               .start_ns = trace_.time.nanoseconds_at(fields.start_ticks),
               .ending = fields.end.how,
               .status = fields.end.status,
               .was_paused = fields.was_paused != 0};
    if (process.ending != Ending::kUnknown) {
      process.end_ns = trace_.time.nanoseconds_at(fields.end.ticks);
    }
    if (uint64_t{fields.flags_bytes} + fields.command_bytes > block.end - block.body) {
      note_short(block);
    }
    open(block);
    std::string flags = take_text(fields.flags_bytes);
    std::ranges::replace(flags, '\0', ' ');
    process.flags = printable(flags.substr(0, flags.find_last_not_of(' ') + 1));
    const std::string command = take_text(fields.command_bytes);
    for (size_t start = 0; start < command.size();) {
      const std::string_view argument = &command[start];
      process.command.push_back(printable(argument));
      start += argument.size() + 1;
    }
  }

  // A process that was not forked goes on from one with its pid that has called exec. If none is
  // known to have, it may have done so by a system call of its own.
  void count_namesakes() {
    struct Pid {
      uint32_t processes = 0;
      std::vector<const Process*> replaced;
      const Process* latest = nullptr;
    };
    std::map<uint32_t, Pid> pids;
    for (Process& process : trace_.processes) {
      Pid& pid = pids[process.pid];
      if (!process.forked && !pid.replaced.empty()) {
        process.namesakes = pid.replaced.back()->namesakes;
        pid.replaced.pop_back();
      } else if (!process.forked && pid.latest != nullptr &&
                 pid.latest->ending == Ending::kUnknown &&
                 pid.latest->parent_pid == process.parent_pid && process.parent_pid != 0) {
        process.namesakes = pid.latest->namesakes;
      } else {
        process.namesakes = pid.processes++;
      }
      if (process.ending == Ending::kExec) pid.replaced.push_back(&process);
      pid.latest = &process;
    }
  }

  std::optional<Symbol> take_symbol(const Module& module) {
    const std::optional<uint64_t> address = cursor_.take<uint64_t>();
    const std::optional<uint16_t> length = address ? cursor_.take<uint16_t>() : std::nullopt;
    const std::optional<std::string_view> raw = length ? cursor_.take(*length) : std::nullopt;
    if (!raw) return std::nullopt;
    if (raw->empty()) return Symbol{.name = kUnnamedFunction, .address = *address};
    char name[kMaxNameBytes];
    std::string_view text(name, escape_text(*raw, name));
    if (is_place_name(text, *address)) {
      const std::string& found = late_names_->of(module).at(*address);
      if (!found.empty()) text = found;
    }
    Symbol symbol = trace_.symbols.intern_symbol(text);
    symbol.address = *address;
    return symbol;
  }

  void take_descriptions(uint32_t first_function, std::span<Symbol> symbols) {
    while (const std::optional<AliasNote> note = cursor_.take<AliasNote>()) {
      const uint32_t index = note->function - first_function;
      if (index >= symbols.size() || note->bytes > kMaxDescriptionBytes) return;
      const std::string_view description = cursor_.take(note->bytes).value_or("");
      if (description.empty()) continue;
      trace_.symbols.describe_values(symbols[index], description);
      trace_.has_values = true;
    }
  }

  void take_alias_notes(uint32_t first_function, std::span<Symbol> symbols) {
    while (const std::optional<AliasNote> note = cursor_.take<AliasNote>()) {
      if (note->function == 0 && note->bytes == 0)
        return take_descriptions(first_function, symbols);
      const uint32_t index = note->function - first_function;
      if (index >= symbols.size() || note->bytes > kMaxNameBytes) return;
      char text[kMaxNameBytes];
      const std::string_view escaped(text,
                                     escape_text(cursor_.take(note->bytes).value_or(""), text));
      if (escaped.starts_with(kAliasesStart)) trace_.symbols.note_aliases(symbols[index], escaped);
    }
  }

  void load_module(const Block<ModuleBlock>& block) {
    const ModuleBlock& fields = block.fields;
    if (uint64_t{fields.first_function} + fields.functions > uint64_t{kMaxFunctionId} + 1) {
      throw Error(fmt::format("{} is damaged: it names functions past the limit of {} a process",
                              trace_.name, kMaxFunctionId));
    }
    open(block);
    Module module = {take_text(fields.path_bytes), take_text(fields.build_id_bytes)};
    // Copies of one program, such as /usr/bin/git and /usr/lib/git-core/git, count as one.
    if (fields.first_function == 1 && !module.build_id.empty()) {
      const Module name = {module.path.substr(module.path.rfind('/') + 1), module.build_id};
      module = programs_.try_emplace(name, module).first->second;
    }
    std::vector<Symbol> symbols;
    while (symbols.size() < fields.functions) {
      const std::optional<Symbol> symbol = take_symbol(module);
      if (!symbol) {
        note_short(block);
        break;
      }
      symbols.push_back(*symbol);
    }
    if (symbols.empty()) return;
    if (module.path == kSystemCallModule) {
      trace_.has_values = true;
      for (Symbol& symbol : symbols) symbol.is_system_call = true;
    }
    if (symbols.size() == fields.functions) take_alias_notes(fields.first_function, symbols);
    const auto count = static_cast<uint32_t>(symbols.size());
    const SymbolId first = trace_.symbols.add_module(module, std::move(symbols));
    process_numbered(fields.process).functions.add({fields.first_function, count, first});
  }

  void inherit_functions(const ProcessBlock& fields) {
    const auto parent = processes_.find(fields.forked_from);
    if (parent == processes_.end() || fields.forked_from >= fields.process) return;
    processes_[fields.process]->functions.inherit(parent->second->functions,
                                                  fields.inherited_functions);
  }

  void load_tallies(const Block<TallyBlock>& block) {
    const IdSpace& functions = process_numbered(block.fields.process).functions;
    open(block);
    for (uint32_t i = 0; i < block.fields.entries; i++) {
      const std::optional<TallyEntry> entry = cursor_.take<TallyEntry>();
      if (!entry) return note_short(block);
      const SymbolId symbol = functions.find(entry->function).symbol_of(entry->function);
      Tally& tally = trace_.tallies[trace_.symbols.symbol(symbol).name];
      tally.threshold_ns = entry->threshold_ns;
      tally.calls += entry->calls;
    }
  }

  void load_budget(const Block<BudgetBlock>& block) {
    const BudgetBlock& fields = block.fields;
    trace_.budget_cpu_ns += fields.cpu_ns;
    trace_.budget_cost_ns += fields.cost_ns;
    open(block);
    for (uint32_t i = 0; i < fields.entries; i++) {
      const std::optional<BudgetEntry> entry = cursor_.take<BudgetEntry>();
      if (!entry) return note_short(block);
      const bool is_back = entry->until_ticks != BudgetEntry::kStillDropped;
      const uint64_t from_ns = trace_.time.nanoseconds_at(entry->from_ticks);
      const uint64_t until_ns =
          trace_.time.nanoseconds_at(is_back ? entry->until_ticks : fields.ticks);
      LeftOut left_out = entry->left_out;
      // The process has no recorded end, and stopped before anything could be estimated.
      if (!is_back && !left_out.is_partial() &&
          process_numbered(fields.process).was_still_running())
        left_out = {1, LeftOut::kUnknown};
      trace_.drops.push_back({&process_numbered(fields.process), entry->function, entry->drops,
                              from_ns, std::max(from_ns, until_ns), is_back, left_out});
    }
  }

  void load_thread(StreamBlocks& stream) {
    put_in_order(stream.segments);
    if (stream.segments.empty()) return;
    const EventsBlock& latest = stream.latest;
    if ((latest.flags & kMeasuresWaits) == 0) trace_.has_waits = false;
    if ((latest.flags & kHasResumed) != 0) trace_.has_resumed_calls = true;
    const size_t name_bytes = strnlen(latest.thread_name, sizeof latest.thread_name);
    const Thread& thread =
        trace_.threads.emplace_back(Thread{.process = &process_numbered(latest.process),
                                           .tid = latest.tid,
                                           .name = printable({latest.thread_name, name_bytes}),
                                           .segments = std::move(stream.segments)});
    Process& process = *thread.process;
    if (process.ending == Ending::kUnknown) {
      process.end_ns = std::max(process.end_ns, Decoder::last_event_ns(trace_, thread));
    }
  }

  void report_flaws() {
    const std::string& name = trace_.name;
    if (trace_.truncated && index_.processes.empty()) {
      throw Error(name + " is truncated, and ends before its first process");
    }
    if (trace_.truncated) {
      warn(fmt::format("{} is truncated: it has {} of its {} bytes; reading all that is whole",
                       name, trace_.file->size(), trace_.header.written_bytes));
    }
    trace_.damaged = index_.first_damage.has_value();
    if (trace_.damaged) {
      const std::string damage =
          fmt::format("{} is damaged at byte {}", name, *index_.first_damage);
      if (index_.processes.empty()) throw Error(damage + ", and no process in it can be read");
      warn(damage + "; reading all that is whole");
    }
    if (trace_.header.lost_calls != 0) {
      warn(fmt::format("{} lacks {}, lost while recording", name,
                       counted(trace_.header.lost_calls, "call")));
    }
  }

  Trace& trace_;
  BlockIndex index_;
  std::map<uint32_t, Process*> processes_;  // by serial number
  std::map<Module, Module> programs_;       // by file name
  std::optional<LateNames> late_names_;
  Cursor cursor_{kWindowBytes};
};

}  // namespace

void load_recording(Trace& trace) { Loader(trace).load(); }

}  // namespace ftrace::reader
