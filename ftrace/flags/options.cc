#include "ftrace/flags/options.h"

#include <csignal>

#include "ftrace/base/bytes.h"
#include "ftrace/format/units.h"

namespace ftrace {
namespace {

enum class Flag : uint8_t {
  kLog,
  kOut,
  kSync,
  kOnly,
  kSkip,
  kUnder,
  kDepth,
  kRecord,
  kMin,
  kRing,
  kSlow,
  kLast,
  kStats,
  kSignal,
  kPaused,
  kClock,
  kOff,
  kHelp,
  kStrace,
  kInherit,
  kCount,
};

// A line for each Flag, in order: its spelling, a tab and its help. Text, not an array of pointers,
// because every program would pay for relocating those, tracing or not.
constexpr std::string_view kFlagTable =
    "--ftrace\tlog every call on stderr\n"
    "--ftrace-out=FILE\tlog to FILE; %p in it stands for the process id\n"
    "--ftrace-sync\twrite each line at once (the default on a terminal)\n"
    "--ftrace-only=GLOB,...\ttrace only the functions with these names\n"
    "--ftrace-skip=GLOB,...\tnever trace these\n"
    "--ftrace-under=GLOB,...\ttrace only these and what they call\n"
    "--ftrace-depth=N\ttrace only the top N levels\n"
    "--ftrace-record=FILE\trecord entries and exits, for the ftrace tool\n"
    "--ftrace-min=DURATION\trecord only calls that last this long\n"
    "--ftrace-ring=SIZE\trecord only each thread's latest SIZE bytes\n"
    "--ftrace-slow=GLOB:DURATION\trecord only matching calls that last this long, whole\n"
    "--ftrace-last=N\ton a fatal signal, print the open calls and the last N\n"
    "--ftrace-stats\tat exit, print each function's calls and times\n"
    "--ftrace-signal=SIG\tstart paused; this signal turns tracing on and off\n"
    "--ftrace-paused\tstart paused, until the program calls ftrace_start()\n"
    "--ftrace-clock=CLOCK\tauto, tsc, monotonic or none\n"
    "--ftrace-off\tno tracing, whatever FTRACE or the program asks for\n"
    "--ftrace-help\tprint this and exit\n"
    "--strace\tlog every system call that the libc makes\n"
    "--ftrace-inherit=NS,TICKS,DIRECTORY\t\n";

struct FlagRow {
  std::string_view name() const { return head(usage, usage.find('=')); }
  bool takes_value() const { return name().size() != usage.size(); }

  Flag flag;
  std::string_view usage;
  std::string_view help;  // none for a flag that only the runtime writes
};

FlagRow row_of(int index) {
  std::string_view table = kFlagTable;
  for (int i = 0; i < index; i++) take_field(table, '\n');
  std::string_view line = take_field(table, '\n');
  const std::string_view usage = take_field(line, '\t');
  return {static_cast<Flag>(index), usage, line};
}

constexpr int kFlagCount = static_cast<int>(Flag::kCount);

size_t edit_distance(std::string_view a, std::string_view b) {
  constexpr size_t kLongest = 32;
  b = head(b, kLongest);
  size_t row[kLongest + 1];
  for (size_t j = 0; j <= b.size(); j++) row[j] = j;
  for (const char c : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); j++) {
      const size_t replaced = diagonal + (c != b[j - 1] ? 1 : 0);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row[b.size()];
}

std::optional<FlagRow> find_flag(std::string_view name, Text& error) {
  constexpr size_t kLikelyTypo = 2;
  std::string_view nearest;
  size_t least = kLikelyTypo + 1;
  for (int i = 0; i < kFlagCount; i++) {
    const FlagRow row = row_of(i);
    const size_t distance = edit_distance(name, row.name());
    if (distance == 0) return row;
    if (distance < least) {
      least = distance;
      nearest = row.usage;
    }
  }
  error << "unknown flag " << Escaped{name};
  if (nearest.empty()) {
    error << "; --ftrace-help lists the flags";
  } else {
    error << "; did you mean " << nearest << "?";
  }
  return std::nullopt;
}

// Each of the setters below returns what it expected, or null if it took the value.

const char* set_number(uint64_t& field, std::optional<uint64_t> value, uint64_t least,
                       uint64_t most, const char* expected) {
  if (!value || *value < least || *value > most) return expected;
  field = *value;
  return nullptr;
}

const char* add_globs(GlobLists& globs, std::string_view list) {
  if (globs.count == GlobLists::kMax) return "at most 256 such flags; join globs with commas";
  globs.lists[globs.count++] = list;
  return nullptr;
}

const char* add_slow(Options& options, std::string_view value) {
  const size_t colon = value.rfind(':');
  const bool split = colon != 0 && colon != std::string_view::npos;
  const std::optional<uint64_t> ns = split ? parse_duration(tail(value, colon + 1)) : std::nullopt;
  if (!ns) return "a glob, a colon and a duration, like handle_request:2ms";
  if (const char* expected = add_globs(options.slow, head(value, colon))) return expected;
  options.slow_ns[options.slow.count - 1] = *ns;
  return nullptr;
}

const char* set_signal(Options& options, std::string_view value) {
  const int signal = parse_signal(value).value_or(0);
  constexpr uint8_t kUnfit[] = {0,      SIGKILL, SIGSTOP, SIGSEGV, SIGBUS,
                                SIGILL, SIGFPE,  SIGABRT, 32,      33};
  if (std::count(std::begin(kUnfit), std::end(kUnfit), signal) != 0) {
    return "a signal that can be caught and is not a crash, like USR1";
  }
  options.toggle_signal = signal;
  options.paused = true;
  return nullptr;
}

const char* set_clock(Options& options, std::string_view value) {
  std::string_view names = "auto tsc monotonic none";
  for (int i = 0; !names.empty(); i++) {
    if (take_field(names, ' ') != value) continue;
    options.clock = static_cast<ClockChoice>(i);
    return nullptr;
  }
  return "auto, tsc, monotonic or none";
}

const char* set_inheritance(Options& options, std::string_view value) {
  const std::optional<uint64_t> ns = parse_count(take_field(value, ','));
  const std::optional<uint64_t> ticks = parse_count(take_field(value, ','));
  if (!ns || !ticks) return "what a traced parent wrote there";
  options.inherited = Inheritance{*ns, *ticks, value};
  return nullptr;
}

const char* set_option(Options& options, Flag flag, std::string_view value) {
  switch (flag) {
    case Flag::kLog:
      options.log_calls = true;
      break;
    case Flag::kOut:
      options.log_path = value;
      break;
    case Flag::kSync:
      options.sync = true;
      break;
    case Flag::kOnly:
      return add_globs(options.only, value);
    case Flag::kSkip:
      return add_globs(options.skip, value);
    case Flag::kUnder:
      return add_globs(options.under, value);
    case Flag::kDepth:
      return set_number(options.max_depth, parse_count(value), 1, UINT32_MAX, "a number from 1 up");
    case Flag::kRecord:
      options.record_path = value;
      break;
    case Flag::kMin:
      return set_number(options.min_ns, parse_duration(value), 0, UINT64_MAX,
                        "a duration like 5us, 1.5ms or 2s");
    case Flag::kRing:
      return set_number(options.ring_bytes, parse_size(value), Options::kSmallestRing,
                        Options::kLargestRing, "a size from 4K to 4G, like 64K or 4MiB");
    case Flag::kSlow:
      return add_slow(options, value);
    case Flag::kLast:
      return set_number(options.last_calls, parse_count(value), 1, Options::kMostLastCalls,
                        "a number from 1 to 1000000");
    case Flag::kStats:
      options.stats = true;
      break;
    case Flag::kSignal:
      return set_signal(options, value);
    case Flag::kPaused:
      options.paused = true;
      break;
    case Flag::kClock:
      return set_clock(options, value);
    case Flag::kOff:
      options.off = true;
      break;
    case Flag::kHelp:
      options.help = true;
      break;
    case Flag::kStrace:
      options.log_syscalls = true;
      break;
    case Flag::kInherit:
      return set_inheritance(options, value);
    case Flag::kCount:
      break;
  }
  return nullptr;
}

constexpr uint32_t bit(Flag flag) { return 1U << static_cast<int>(flag); }

// `given` has a bit for each flag that was there.
bool check_combination(const Options& options, uint32_t given, bool has_strace, Text& error) {
  if (options.log_syscalls && !has_strace) {
    error << "--strace needs a program built with --libc=mini";
    return false;
  }
  for (const Flag flag : {Flag::kMin, Flag::kRing, Flag::kSlow, Flag::kStats}) {
    if ((given & bit(flag)) == 0) continue;
    const std::string_view name = row_of(static_cast<int>(flag)).name();
    if (flag != Flag::kStats && options.record_path.empty()) {
      error << name << " needs --ftrace-record=FILE";
      return false;
    }
    if (flag != Flag::kRing && options.clock == ClockChoice::kNone) {
      error << name << " measures time, so it cannot go with --ftrace-clock=none";
      return false;
    }
  }
  return true;
}

bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

}  // namespace

bool parse_options(std::string_view flags, bool has_strace, Options& options, Text& error) {
  uint32_t given = 0;
  while (!flags.empty()) {
    const std::string_view argument = take_field(flags, '\0');
    std::string_view value = argument;
    const std::string_view name = take_field(value, '=');
    const std::optional<FlagRow> row = find_flag(name, error);
    if (!row) return false;
    if (row->takes_value() && value.empty()) {
      error << name << " needs a value: " << row->usage;
      return false;
    }
    if (!row->takes_value() && name != argument) {
      error << name << " takes no value";
      if (row->flag == Flag::kLog) error << "; did you mean --ftrace-out=FILE?";
      return false;
    }
    if (const char* expected = set_option(options, row->flag, value)) {
      error << "bad value in " << Escaped{argument} << ": expected " << expected;
      return false;
    }
    given |= bit(row->flag);
  }
  if (!check_combination(options, given, has_strace, error)) return false;

  // A flag that only shapes a trace asks for the log, unless another output is named.
  constexpr uint32_t kImplyTheLog = bit(Flag::kSync) | bit(Flag::kOnly) | bit(Flag::kSkip) |
                                    bit(Flag::kUnder) | bit(Flag::kDepth) | bit(Flag::kSignal) |
                                    bit(Flag::kPaused) | bit(Flag::kClock);
  if (!options.log_path.empty()) options.log_calls = true;
  if (!options.has_output() && (given & kImplyTheLog) != 0) options.log_calls = true;
  return true;
}

std::string_view split_flags(std::string_view text, char* out) {
  size_t size = 0;
  const auto end_flag = [&] {
    if (size != 0 && out[size - 1] != '\0') out[size++] = '\0';
  };
  for (size_t i = 0; i < text.size(); i++) {
    if (is_space(text[i])) {
      end_flag();
      continue;
    }
    // Any other backslash belongs to a glob, and keeps the character after it.
    if (text[i] == '\\' && i + 1 < text.size() && !is_space(text[++i])) out[size++] = '\\';
    out[size++] = text[i];
  }
  end_flag();
  return {out, size};
}

void describe_inheritance(const Inheritance& inheritance, Text& out) {
  out << "--ftrace-inherit=" << inheritance.origin_ns << "," << inheritance.origin_ticks << ",";
  for (const char& c : inheritance.directory) {
    out << (is_space(c) || c == '\\' ? "\\" : "") << std::string_view(&c, 1);
  }
}

std::string_view inherited_directory(const Inheritance& parsed, std::span<char> out) {
  size_t size = 0;
  for (size_t i = 0; i < parsed.directory.size() && size < out.size(); i++) {
    out[size++] = parsed.directory[i];
    if (parsed.directory[i] == '\\') i++;
  }
  return {out.data(), size};
}

void describe_flags(bool has_strace, Text& out) {
  constexpr std::string_view kUsageColumn = "                             ";
  out << "This program was built with ftrace " FTRACE_VERSION
         ". It takes these flags on its command line,\n"
         "before any \"--\", or in the environment variable FTRACE, which reaches its children "
         "too.\n\n";
  for (int i = 0; i < kFlagCount; i++) {
    const FlagRow row = row_of(i);
    if (row.help.empty() || (row.flag == Flag::kStrace && !has_strace)) continue;
    out << "  " << row.usage << tail(kUsageColumn, row.usage.size()) << row.help << "\n";
  }
  out << "\nGlobs know *, ? and \\. Durations are like 5us or 1.5ms, sizes like 64K or 4MiB.\n";
}

}  // namespace ftrace
