#include "test/reader/builder.h"

#include <elf.h>

#include <algorithm>

namespace ftrace::test {

using namespace recording;

namespace {

constexpr uint32_t kFrameBytes = 16;

std::string with_length(std::string_view text) {
  return bytes_of(static_cast<uint16_t>(text.size())).append(text);
}

void pad(std::string& bytes, size_t multiple) {
  bytes.resize((bytes.size() + multiple - 1) / multiple * multiple);
}

}  // namespace

uint32_t Events::advance_to(uint64_t at, int bits) {
  const uint64_t delta = at - now_;
  now_ = at;
  if (delta >> bits == 0) return delta;
  control(Control::kAdvance, bytes_of(delta));
  return 0;
}

Events& Events::enter(uint32_t function, uint64_t at) {
  const uint32_t delta = advance_to(at, kEntryDeltaBits);
  return raw(bytes_of(entry_event(delta, function, kFrameBytes / kGapUnit)).substr(0, kEntryBytes));
}

Events& Events::exit(uint64_t at) {
  return raw(bytes_of(exit_event(advance_to(at, kExitDeltaBits))));
}

Events& Events::call(uint32_t function, uint64_t start, uint64_t end) {
  return enter(function, start).exit(end);
}

Events& Events::unwind(uint32_t calls, uint64_t at) {
  advance_to(at, 0);
  return control(Control::kUnwind, bytes_of(calls));
}

Events& Events::resume(uint32_t function, uint64_t at) {
  advance_to(at, 0);
  return control(Control::kResume, bytes_of(ResumeRecord{function, 1000}));
}

Events& Events::suspend(CallTag tag, uint64_t at) {
  advance_to(at, 0);
  return control(Control::kUnwind, bytes_of(uint32_t{1}) + bytes_of(kSuspended) + bytes_of(tag));
}

Events& Events::resume(uint32_t function, uint64_t entry, CallTag tag, uint64_t at) {
  advance_to(at, 0);
  return control(Control::kResume,
                 bytes_of(ResumeRecord{function, 1000}) + bytes_of(entry) + bytes_of(tag));
}

Events& Events::mark(std::string_view name, const std::vector<Argument>& arguments, uint64_t at) {
  advance_to(at, 0);
  return control(Control::kMarker, marker_payload(name, arguments));
}

Events& Events::stack(StackRecord record, const std::vector<StackFrame>& frames, uint64_t at) {
  advance_to(at, 0);
  std::string payload = bytes_of(record);
  for (const StackFrame& frame : frames) payload += bytes_of(frame);
  return control(Control::kStack, payload);
}

Events& Events::stack(StackReason reason, const std::vector<StackFrame>& frames, uint64_t at) {
  return stack(StackRecord{reason, 0, 0, 0}, frames, at);
}

Events& Events::wait(const WaitRecord& record, uint64_t at) {
  advance_to(at, 0);
  char payload[kMostWaitBytes];
  return control(Control::kWait, {payload, store_wait(payload, record)});
}

Events& Events::control(Control kind, std::string payload) {
  pad(payload, 2);
  return raw(bytes_of(control_event(kind)) + with_length(payload));
}

Events& Events::raw(std::string_view bytes) {
  bytes_ += bytes;
  return *this;
}

std::string marker_payload(std::string_view name, const std::vector<Events::Argument>& arguments) {
  std::string payload = with_length(name);
  for (const Events::Argument& argument : arguments) {
    if (const auto* text = std::get_if<std::string>(&argument)) {
      payload += bytes_of(MarkerArgument::kString) + with_length(*text);
    } else if (const auto* number = std::get_if<uint64_t>(&argument)) {
      payload += bytes_of(MarkerArgument::kUnsigned) + bytes_of(*number);
    } else {
      payload += bytes_of(MarkerArgument::kSigned) + bytes_of(std::get<int64_t>(argument));
    }
  }
  return payload;
}

Recording::Recording(const ProcessSpec& first_process, const ModuleSpec& first_module) {
  std::ranges::copy(kMagic, header.magic);
  header.version = kVersion;
  header.header_bytes = kHeaderBytes;
  header.machine = EM_X86_64;
  header.clock = Clock::kMonotonic;
  header.tick_scale = uint64_t{1} << kTickScaleBits;
  process(first_process).module(first_module);
}

template <typename Fields>
Recording& Recording::block(BlockType type, Fields fields, std::string body) {
  pad(body, kBlockAlignment);
  fields.block = {type, static_cast<uint32_t>(sizeof fields + body.size())};
  raw(bytes_of(fields) + body);
  header.reserved_bytes = header.written_bytes = size();
  return *this;
}

Recording& Recording::process(const ProcessSpec& spec) {
  const std::string flags = "--ftrace-record=run";
  std::string command;
  for (const std::string& argument : spec.command) command += argument + '\0';
  ProcessBlock fields = {};
  fields.process = spec.serial;
  fields.forked_from = spec.forked_from;
  fields.inherited_functions = spec.inherited_functions;
  fields.pid = 100 * spec.serial;
  fields.parent_pid = std::max(100 * spec.forked_from, 1U);
  fields.flags_bytes = flags.size();
  fields.command_bytes = command.size();
  fields.end = spec.end;
  return block(BlockType::kProcess, fields, flags + command);
}

Recording& Recording::module(const ModuleSpec& spec) {
  std::string body = spec.path + spec.build_id;
  for (const std::string& name : spec.names) body += bytes_of(spec.address) + with_length(name);
  ModuleBlock fields = {};
  fields.process = spec.process;
  fields.first_function = spec.first_function;
  fields.functions = spec.names.size();
  fields.path_bytes = spec.path.size();
  fields.build_id_bytes = spec.build_id.size();
  return block(BlockType::kModule, fields, body);
}

Recording& Recording::events(const Events& events, const BlockSpec& spec) {
  EventsBlock fields = {};
  fields.process = spec.process;
  fields.stream = spec.stream;
  fields.tid = 99 + spec.stream;
  fields.flags = spec.flags | (spec.live ? kLiveBlock : 0) | (measures_waits ? kMeasuresWaits : 0);
  fields.sequence = spec.sequence;
  fields.start_ticks = events.start();
  spec.thread_name.copy(fields.thread_name, sizeof fields.thread_name);
  // What a live block held before lies past its zero unit.
  const std::string stale = spec.live ? std::string(2, '\0') + std::string(30, '\x55') : "";
  return block(BlockType::kEvents, fields, events.bytes() + stale);
}

Recording& Recording::tally(uint32_t function, uint64_t threshold_ns, uint64_t calls) {
  header.selection |= kSelectSlow;
  return block(BlockType::kTally, TallyBlock{{}, 1, 1},
               bytes_of(TallyEntry{function, 0, threshold_ns, calls}));
}

Recording& Recording::raw(std::string_view bytes) {
  blocks_ += bytes;
  return *this;
}

std::string Recording::bytes() const {
  std::string start = bytes_of(header);
  start.resize(kHeaderBytes);
  return start + blocks_;
}

}  // namespace ftrace::test
