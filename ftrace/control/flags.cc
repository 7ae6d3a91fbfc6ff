#include "ftrace/control/flags.h"

#include <csignal>

#include "ftrace/base/bytes.h"
#include "ftrace/control/flag_table.h"
#include "ftrace/format/units.h"

namespace ftrace {
namespace {

// A line for each flag: its spelling, a tab and its help. It is text, and not an array of pointers,
// because every program would pay for relocating those, tracing or not.
#define FTRACE_FLAG_LINE(usage, group, traits, action, help, more) usage "\t" help "\n"
constexpr char kFlagLines[] = FTRACE_FLAGS(FTRACE_FLAG_LINE);
#define FTRACE_FLAG_TRAITS(usage, group, traits, action, help, more) traits,
constexpr uint8_t kFlagTraits[] = {FTRACE_FLAGS(FTRACE_FLAG_TRAITS)};
constexpr int kFlagCount = std::size(kFlagTraits);

struct FlagRow {
  std::string_view name() const { return head(usage, usage.find_first_of("[=")); }
  bool may_lack_value() const { return usage.back() == ']'; }
  bool takes_value() const { return name().size() != usage.size(); }
  bool has(FlagTrait trait) const { return (kFlagTraits[index] & trait) != 0; }

  int index;
  std::string_view usage;
  std::string_view help;
};

FlagRow row_of(int index) {
  std::string_view table(kFlagLines, sizeof kFlagLines - 1);
  for (int i = 0; i < index; i++) take_field(table, '\n');
  std::string_view line = take_field(table, '\n');
  const std::string_view usage = take_field(line, '\t');
  return {index, usage, line};
}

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

template <typename T>
const char* set(T& field, T value) {
  field = value;
  return nullptr;
}

// `choices` is "A or B", and the field says whether the value is B.
const char* set_either(bool& field, std::string_view value, const char* choices) {
  std::string_view second = choices;
  const std::string_view first = take_field(second, ' ');
  take_field(second, ' ');
  field = value == second;
  return field || value == first ? nullptr : choices;
}

const char* set_number(uint64_t& field, std::optional<uint64_t> value, uint64_t least,
                       uint64_t most, const char* expected) {
  if (!value || *value < least || *value > most) return expected;
  field = *value;
  return nullptr;
}

const char* add_globs(GlobLists& globs, std::string_view list) {
  if (globs.count == GlobLists::kMax) return "at most 256 such flags; join globs with commas";
  if (list.find_first_not_of(',') == std::string_view::npos) return "at least one glob";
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

// A VALUE follows the last colon that is not part of a `::`. A CONDITION follows the first that has
// a comparison before the next colon. The tool reads the rest.
const char* add_value(Options& options, value_plan::FlagKind kind, std::string_view text) {
  using enum value_plan::FlagKind;
  if (options.value_count == value_plan::kMaxFlags) return "at most 64 flags about values";
  size_t globs = kind == kArgs ? text.size() : 0;
  size_t colon = 0;
  for (size_t at = 0; at < text.size() && (kind == kValue || (kind == kIf && globs == 0)); at++) {
    const char c = text[at];
    if (c == ':') colon = has_prefix(tail(text, at), "::") ? (at++, 0) : at;
    if (kind == kValue ? colon != 0 : c == '=' || c == '<' || c == '>' || c == '~') globs = colon;
  }
  if ((globs == 0 || globs + 1 == text.size()) && kind == kValue)
    return "GLOB:VALUE, like open_file:path";
  if (globs == 0 && kind == kIf) return "GLOB:CONDITION, like 'allocate:size>4096'";
  options.values[options.value_count++] = {kind, text, head(text, globs)};
  options.has_conditions |= kind == kIf;
  options.filters_sources |= globs == 0;
  options.shows_values |= kind == kArgs || kind == kValue;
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

const char* set_option(Options& options, int index, std::string_view value) {
  using enum value_plan::FlagKind;
#define FTRACE_FLAG_ACTION(usage, group, traits, action, help, more) \
  if (index-- == 0) return action;
  FTRACE_FLAGS(FTRACE_FLAG_ACTION)
  return nullptr;
}

bool check_needs(const FlagRow& row, const Options& options, bool has_strace, Text& error) {
  if (row.has(kNeedsMiniLibc) && !has_strace) {
    error << row.name() << " needs a program built with --libc=mini";
  } else if (row.has(kNeedsRecording) && options.record_path.empty()) {
    error << row.name() << " needs --ftrace-record=FILE";
  } else if (row.has(kNeedsSlow) && options.slow.empty()) {
    error << row.name() << " needs --ftrace-slow=GLOB:DURATION";
  } else if (row.has(kNeedsClock) && options.clock == ClockChoice::kNone) {
    error << row.name() << " measures time, so it cannot go with --ftrace-clock=none";
  }
  return error.empty();
}

bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

}  // namespace

bool parse_options(std::string_view flags, bool has_strace, Options& options, Text& error) {
  bool given[kFlagCount] = {};
  while (!flags.empty()) {
    const std::string_view argument = take_field(flags, '\0');
    std::string_view value = argument;
    const std::string_view name = take_field(value, '=');
    const std::optional<FlagRow> row = find_flag(name, error);
    if (!row) return false;
    if (row->takes_value() && value.empty() && !(row->may_lack_value() && name == argument)) {
      error << name << " needs a value: " << row->usage;
      return false;
    }
    if (!row->takes_value() && name != argument) {
      error << name << " takes no value";
      if (name == "--ftrace") error << "; did you mean --ftrace-out=FILE?";
      return false;
    }
    if (const char* expected = set_option(options, row->index, value)) {
      error << "bad value in " << Escaped{argument} << ": expected " << expected;
      return false;
    }
    given[row->index] = true;
  }
  bool implies_log = false;
  for (int i = 0; i < kFlagCount; i++) {
    if (!given[i]) continue;
    const FlagRow row = row_of(i);
    if (!check_needs(row, options, has_strace, error)) return false;
    options.has_output |= row.has(kNamesOutput);
    implies_log |= row.has(kImpliesLog);
  }
  if (implies_log && !options.has_output) options.has_output = options.log_calls = true;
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
    if (row.help.empty() || (row.has(kNeedsMiniLibc) && !has_strace)) continue;
    out << "  " << row.usage << tail(kUsageColumn, row.usage.size()) << " " << row.help << "\n";
  }
  out << "\nGlobs know *, ? and \\. Durations are like 5us or 1.5ms, sizes like 64K or 4MiB.\n";
}

}  // namespace ftrace
