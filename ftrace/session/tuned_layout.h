// Tells the hand-written stubs where the fields that they use are, so the two cannot drift apart.
#pragma once

#include <cstddef>

#include "ftrace/base/process_page.h"
#include "ftrace/session/thread.h"

namespace ftrace {

struct TunedLayout {
  static constexpr const ProcessPage* kKeys = &process_page;
  static constexpr long kSeal = ThreadPointer::kSeal;
  static constexpr long kHolder = offsetof(Thread, guard.holder_);
  static constexpr long kKey = offsetof(Thread, guard.key_);
  static constexpr long kDeferred = offsetof(Thread, guard.deferred_.end_);

  // These offsets are also from the Thread, which its resident ThreadTrace follows.
  static constexpr long kTop = sizeof(Thread) + offsetof(ThreadTrace, calls_.stack.top_);
  static constexpr long kFloor = sizeof(Thread) + offsetof(ThreadTrace, calls_.stack.floor_);
  static constexpr long kCeiling = sizeof(Thread) + offsetof(ThreadTrace, calls_.stack.ceiling_);
  static constexpr long kReadableGap =
      sizeof(Thread) + offsetof(ThreadTrace, calls_.stack.readable_gap_);
  static constexpr long kNearBytesInFiber = Frame::kNearBytesInFiber;
  static constexpr long kMaxTailChain = Frame::kMaxTailChain;
  static constexpr long kLeastRelayingTarget =
      sizeof(Thread) + offsetof(ThreadTrace, calls_.stack.least_relaying_target_);
  static constexpr long kDoubtsJumps =
      sizeof(Thread) + offsetof(ThreadTrace, calls_.stack.doubts_jumps_);
  static constexpr long kFrame = sizeof(Frame);
  static constexpr long kFrameStackPointer = offsetof(Frame, stack_pointer);
  static constexpr long kFrameReturn = offsetof(Frame, return_address);
  static constexpr long kFrameFunction = offsetof(Frame, function);
  static constexpr long kFrameTail = offsetof(Frame, tail_target);
  static constexpr long kFrameStack = offsetof(Frame, stack_bytes);
  static constexpr long kFrameStart = offsetof(Frame, start_ticks);
  static constexpr long kFrameRewind = offsetof(Frame, rewind_to);
  static constexpr long kDueAt = sizeof(Thread) + offsetof(ThreadTrace, calls_.waits.due_at_);

  static constexpr long kId = offsetof(Function, id);
  static constexpr long kAddress = offsetof(Function, address);
  static constexpr long kCodeBytes = offsetof(Function, code_bytes);
  static constexpr long kIsPart = offsetof(Function, is_part);
  static constexpr long kSymbolHash = offsetof(Function, symbol_hash);
  static constexpr long kNameBytes = offsetof(Function, name_bytes);
  static constexpr long kName = sizeof(Function);

  static constexpr long kLog = sizeof(Thread) + offsetof(ThreadTrace, writers_);
  static constexpr long kCursor = kLog + offsetof(LogWriter, cursor_);
  static constexpr long kLimit = kLog + offsetof(LogWriter, limit_);
  static constexpr long kTables = kLog + offsetof(LogWriter, tables_);
  static constexpr long kPrefix = kLog + offsetof(LogWriter, prefix_);
  static constexpr long kWindowStart = kLog + offsetof(LogWriter, window_.start_ticks_);
  static constexpr long kWindowTicks = kLog + offsetof(LogWriter, window_.fast_ticks_);
  static constexpr long kWindowScale = kLog + offsetof(LogWriter, window_.scale_);
  static constexpr long kWindowLast = kLog + offsetof(LogWriter, window_.last_offset_ns_);
  static constexpr long kScaleBits = recording::kTickScaleBits;
  static constexpr long kStackText = offsetof(LogTables, stack);
  static constexpr long kStackLimit = LogTables::kStackLimit;
  static constexpr long kTimeEnd = ftrace::kTimeEnd;
  static constexpr long kIndentStart = ftrace::kIndentStart;
  static constexpr long kMaxIndent = kMaxIndentLevels;

  static constexpr long kRecord = kLog + AllOutputs::Writers::offset_of<RecordWriter>();
  static constexpr long kEvents = kRecord + offsetof(RecordWriter, events_.cursor_);
  static constexpr long kLastTicks = kRecord + offsetof(RecordWriter, events_.last_ticks_);
  static constexpr long kEventsLimit = kRecord + offsetof(RecordWriter, limit_);
  static constexpr long kMinTicks = kRecord + offsetof(RecordWriter, min_ticks_);
  static constexpr long kWatched = kRecord + offsetof(RecordWriter, watched_stack_pointer_);
  static constexpr long kBlock = kRecord + offsetof(RecordWriter, blocks_.block_);
  static constexpr long kLatestWait = kRecord + offsetof(RecordWriter, waits_.offsets_);
  static constexpr long kAdvanceHead = EventEncoder::kAdvanceHead;

  static constexpr long kStats = kLog + AllOutputs::Writers::offset_of<StatsWriter>();
  static constexpr long kRows = kStats + offsetof(StatsWriter, rows_);
  static constexpr long kRowCount = kStats + offsetof(StatsWriter, row_count_);
  static constexpr long kTracerTicks = kStats + offsetof(StatsWriter, tracer_ticks_);
  static constexpr long kRowCalls = offsetof(FunctionStats, calls);
  static constexpr long kRowTotal = offsetof(FunctionStats, total_ticks);
  static constexpr long kRowSelf = offsetof(FunctionStats, self_ticks);
  static constexpr long kRowMax = offsetof(FunctionStats, max_ticks);
  static constexpr long kRowOctaves = offsetof(FunctionStats, octaves);
  static constexpr long kShortTicks = FunctionStats::kShortTicks;
  static constexpr long kFrameStatsStart = offsetof(Frame, stats_start);
  static constexpr long kFrameTotalBefore = offsetof(Frame, total_before);

  static constexpr long kProbes = sizeof(Thread) + offsetof(ThreadTrace, probes_);
  static constexpr long kProbePageBits = ProbeTable::kPageBits;
  static constexpr long kProbe = sizeof(Probe);
  static constexpr long kEntryPuts = offsetof(values::FunctionValues, entry_puts);
  static constexpr long kExitPuts = offsetof(values::FunctionValues, exit_puts);
  static constexpr long kArguments = recording::control_event(recording::Control::kArguments);
  static constexpr long kResults = recording::control_event(recording::Control::kResults);

  static constexpr long kLast = kLog + AllOutputs::Writers::offset_of<LastWriter>();
  static constexpr long kLastEntries = kLast + offsetof(LastWriter, entries_);
  static constexpr long kLastMask = kLast + offsetof(LastWriter, mask_);
  static constexpr long kLastCount = kLast + offsetof(LastWriter, count_);

  // The stubs hard-code these values.
  static_assert(offsetof(Probe, values) == 0 && offsetof(ProbeTable, pages_) == 0 &&
                offsetof(arch::RegisterPuts, record_bytes) == 0 &&
                offsetof(arch::RegisterPuts, head) == 4 &&
                offsetof(arch::RegisterPuts, puts) == 8 && sizeof(arch::RegisterPuts::Put) == 2 &&
                offsetof(arch::RegisterPuts::Put, place) == 1 && recording::kControlHeadBytes == 4);
  static_assert(recording::kEntryDeltaBits == 14 && recording::kExitDeltaBits == 15 &&
                recording::exit_event(3) == 7 && recording::entry_event(3, 1, 1) == 0x401'000e);
  static_assert(recording::kGapUnit == 8 && recording::kEntryBytes == 6 &&
                recording::kExitBytes == 2 && EventEncoder::kAdvanceBytes == 12);
  static_assert(sizeof(LastWriter::Entry) == 24 && offsetof(LastWriter::Entry, ticks) == 8 &&
                offsetof(LastWriter::Entry, stack_bytes) == 16 &&
                offsetof(LastWriter::Entry, depth) == 20);
  static_assert(offsetof(ProcessPage, fast_keys) == 0 && offsetof(LogTables, thousands) == 0);
  static_assert(AllOutputs::kMask<LogOutput> == 1, "the log's writer comes first");
  static_assert(StatsBuckets::kPerOctave == 16);
  static_assert(kFrame == 64 && Function::kNameChunk == 32 && ftrace::kTimeEnd >= 32);
};

}  // namespace ftrace
