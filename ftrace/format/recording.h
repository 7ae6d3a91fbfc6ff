// The layout of a recording, shared by the runtime that writes it and the tool that reads it.
// docs/recording-format.md specifies it. All numbers are little-endian.
//
// A file is a FileHeader, then blocks, each at a multiple of 8 bytes. Writers reserve a range and
// then fill it, so a killed writer or page alignment leaves zeros between blocks: a reader skips
// every zero 8-byte word where it expects a block, and skips blocks of a type it does not know.
// Blocks come in no promised order.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ftrace::recording {

inline constexpr char kMagic[8] = {'\x89', 'F', 'T', 'R', 'A', 'C', 'E', '\n'};
inline constexpr uint32_t kVersion = 1;
inline constexpr uint32_t kHeaderBytes = 4096;
inline constexpr uint32_t kBlockAlignment = 8;

// Limits that writers keep to and readers enforce.
inline constexpr uint32_t kMaxFunctionId = (1U << 22) - 1;  // ids start at 1
inline constexpr uint32_t kMaxDepth = 1U << 24;
inline constexpr uint32_t kMaxEventsBlockBytes = 1U << 24;

enum class Clock : uint16_t { kNone = 0, kTsc = 1, kMonotonic = 2 };

// FileHeader::selection: which calls were kept. None set means all.
inline constexpr uint32_t kSelectMin = 1;
inline constexpr uint32_t kSelectRing = 2;
inline constexpr uint32_t kSelectSlow = 4;
// It comes with kSelectRing. The rings' blocks from the time of a slow call were kept.
inline constexpr uint32_t kSelectMeanwhile = 8;

inline constexpr int kTickScaleBits = 40;

// Writers update the header in place while they run.
struct FileHeader {
  char magic[8];
  uint32_t version;
  uint32_t header_bytes;  // where the first block is
  uint16_t machine;       // ELF e_machine
  Clock clock;
  uint32_t selection;
  uint64_t origin_ticks;         // time zero: ns = (ticks - origin_ticks) * tick_scale >> 40
  uint64_t origin_monotonic_ns;  // CLOCK_MONOTONIC at time zero
  uint64_t origin_realtime_ns;   // CLOCK_REALTIME at time zero
  uint64_t tick_scale;           // nanoseconds per tick, with kTickScaleBits fraction bits
  uint64_t reserved_bytes;       // the end of the last range that a writer reserved
  // The end of the furthest block that was written whole. A shorter file has been truncated. A
  // block that is cut short beyond this offset is no loss: its writer was killed while copying it.
  uint64_t written_bytes;
  uint64_t lost_calls;  // calls that happened but could not be written, in all
  uint32_t processes;   // serial numbers handed out
  uint32_t streams;
  uint64_t clock_cost;  // the ticks that 16 readings of the clock take; 0 if not known
};

enum class BlockType : uint32_t {
  kProcess = 0x434f5250,  // "PROC"
  kModule = 0x4c444f4d,   // "MODL"
  kEvents = 0x544e5645,   // "EVNT"
  kTally = 0x594c4154,    // "TALY"
  kBudget = 0x47445542,   // "BUDG"; see budget_record.h
};

struct BlockHeader {
  BlockType type;
  uint32_t bytes;  // this header and padding included; a multiple of kBlockAlignment
};

enum class Ending : uint32_t {
  kUnknown = 0,   // still running, or killed with no chance to say so
  kExit = 1,      // `status` is the exit status
  kSignal = 2,    // `status` is the signal
  kExec = 3,      // replaced by another program
  kDetached = 4,  // tracing ended while the program went on
  kSnapshot = 5,  // it was running when this copy was made
};

inline constexpr int32_t kUnknownStatus = -1;

struct ProcessEnd {
  Ending how;
  int32_t status;  // kUnknownStatus for an exit that gave none
  uint64_t ticks;
};

// One program image in one process: fork and exec each start a new one.
// Followed by `flags_bytes` of the runtime's flags, then `command_bytes` of NUL-ended arguments.
struct ProcessBlock {
  BlockHeader block;
  uint32_t process;  // serial number, from 1
  // After fork, the parent's serial number, which is always smaller; else 0. Function ids up to
  // `inherited_functions` mean what they mean in the parent.
  uint32_t forked_from;
  uint32_t inherited_functions;
  uint32_t pid;
  uint32_t parent_pid;
  uint32_t flags_bytes;
  uint32_t command_bytes;
  uint32_t was_paused;  // 1 if tracing was off at its end; then end.ticks says since when
  uint64_t start_ticks;
  ProcessEnd end;  // updated in place
};

// Names the functions first_function .. first_function + functions - 1 of one process.
// Followed by the path, the build id, and then, unaligned, for each function: a u64 address as
// linked, a u16 length and the name as the log prints it.
struct ModuleBlock {
  BlockHeader block;
  uint32_t process;
  uint32_t first_function;
  uint32_t functions;
  uint16_t path_bytes;
  uint16_t build_id_bytes;
};

// These follow a module's functions, each with its text: " [or on_close]". After one that is all
// zeros, more may follow, each with the description of its function's values (call_values.h).
struct AliasNote {
  uint32_t function;
  uint32_t bytes;
};

// For --ftrace-slow: how often each watched function was called, kept or not. Followed by
// `entries` TallyEntry, which are updated in place, by forked children too.
struct TallyBlock {
  BlockHeader block;
  uint32_t process;  // whose function ids these are
  uint32_t entries;
};

struct TallyEntry {
  uint32_t function;
  uint32_t unused;
  uint64_t threshold_ns;
  uint64_t calls;
};

// EventsBlock::flags. A live block is a thread's buffer, mapped into the file and rewritten in
// place. Its writer sets `sequence` to 0 before it changes anything else but the events' end, so a
// reader copies the block and then checks that `stream` and `sequence` still stand.
inline constexpr uint32_t kLiveBlock = 1;
// The stream has wait records, so time that they do not cover was spent running.
inline constexpr uint32_t kMeasuresWaits = 2;
// The stream has had a resume record by the end of this block.
inline constexpr uint32_t kHasResumed = 32;
inline constexpr uint32_t kStreamFlags = kMeasuresWaits | kHasResumed;
// The rest are for the writers alone. This block of a ring is to be appended before it is reused.
inline constexpr uint32_t kKeptBlock = 4;
// It is in the same ring as the block before it in the file.
inline constexpr uint32_t kContinuesRing = 8;
// It is an earlier block of a watched call, which has yet to prove slow.
inline constexpr uint32_t kHeldBlock = 16;

// A piece of one thread's events. A stream is its blocks in order of `sequence`. Where a live block
// and another have the same stream and sequence, they hold the same events and the live one counts.
// Followed by events, up to the block's end or a zero unit.
struct EventsBlock {
  BlockHeader block;
  uint32_t process;
  uint32_t stream;  // serial number of the thread, from 1, unique in the file
  uint32_t tid;
  uint32_t flags;
  uint64_t sequence;     // from 1; 0 means that the block holds nothing
  uint64_t start_ticks;  // the first event's time is relative to this
  char thread_name[16];  // NUL-padded; the stream's last block has the latest
};

// Events are made of 16-bit units. The low bits of the first say what follows:
//
//   ddddddddddddddd1          exit of the innermost call, d ticks after the last event
//   dddddddddddddd10  u32     entry, d ticks after it. The u32 is function << 10 | gap, and the
//                             call uses 8 * gap more bytes of stack than its caller (or than 0)
//   kkkkkkkkkkkkkk00  u16 n   control record of kind k, then n bytes (n is even). A reader skips
//                             kinds that it does not know, and bytes past those it knows
//   0000000000000000          no more events in this block
inline constexpr int kExitDeltaBits = 15;
inline constexpr int kEntryDeltaBits = 14;
inline constexpr int kGapBits = 10;
inline constexpr int kGapUnit = 8;
inline constexpr size_t kExitBytes = 2;
inline constexpr size_t kEntryBytes = 6;
inline constexpr size_t kControlHeadBytes = 4;

constexpr uint16_t exit_event(uint32_t delta) { return static_cast<uint16_t>(delta << 1 | 1); }

// In the low 48 bits.
constexpr uint64_t entry_event(uint32_t delta, uint32_t function, uint32_t gap) {
  return uint64_t{function << kGapBits | gap} << 16 | delta << 2 | 2;
}

// Controls happen at the time of the last event, unless kAdvance moves it first.
enum class Control : uint16_t {
  kAdvance = 1,     // u64: ticks to add to the time
  kStackBytes = 2,  // u64: the stack in use at the next entry, in place of what its gap gives
  // u32: that many innermost calls were left with no return seen: by an exception, a longjmp or
  // a switch to another stack. In the last case a u32 follows, with kSuspended in it, and
  // perhaps the innermost call's CallTag.
  kUnwind = 3,
  // ResumeRecord: a call that kUnwind closed goes on, as its coroutine runs again. It opens a
  // frame, but is not a new call. The u64 ticks at the call's entry may follow, then its CallTag.
  kResume = 4,
  kStack = 5,  // StackRecord, then StackFrames to the record's end, outermost first
  // u16 length and the name; then to the record's end, arguments: a MarkerArgument byte and a
  // 64-bit value, or for kString a u16 length and the bytes. A zero byte pads. Text is raw.
  kMarker = 6,
  kWait = 7,    // See wait_record.h.
  kSignal = 8,  // As kMarker, with a name that describes a signal which reports a crash.
  kValues = 9,  // Values of the innermost open call. See values.h.
  // The data of the innermost open call, after its entry and before its exit. See call_values.h.
  kArguments = 10,
  kResults = 11,
};

inline constexpr uint32_t kSuspended = 1;
// It tells apart calls of one function that began at the same time in different threads. 0 is none.
using CallTag = uint16_t;

constexpr uint16_t control_event(Control kind) { return static_cast<uint16_t>(kind) << 2; }

enum class MarkerArgument : uint8_t { kSigned = 1, kUnsigned = 2, kString = 3 };

enum class StackReason : uint16_t {
  // Opens each block of a ring. Ignore it if the block before it in the stream was read.
  kCheckpoint = 1,
  kFork = 2,      // the stream begins inside these calls, which its parent made
  kLoss = 3,      // events are missing before this point
  kRestart = 4,   // tracing was off for a while, or a signal handler jumped out of the tracer
  kSlowCall = 5,  // the next entry is a call kept by --ftrace-slow; these are its callers
};

#pragma pack(push, 2)

// Says which calls are open from here on. Open calls that it does not list, by function and start,
// ended unseen. Those that it adds are context: their entries are not in the recording.
struct StackRecord {
  StackReason reason;
  uint16_t omitted_at;  // `omitted` frames of unknown name belong before this frame of the list
  uint32_t omitted;
  uint64_t lost_calls;  // for kLoss
};

struct StackFrame {
  uint32_t function;
  uint32_t stack_bytes;
  uint64_t start_ticks;
};

struct ResumeRecord {
  uint32_t function;
  uint32_t stack_bytes;
};

#pragma pack(pop)

}  // namespace ftrace::recording
