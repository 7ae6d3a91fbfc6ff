#include "ftrace/format/units.h"

#include <span>

namespace ftrace {
namespace {

struct Unit {
  char name[4];
  uint64_t scale;
};

constexpr uint64_t kSecond = 1'000'000'000;
constexpr Unit kDurationUnits[] = {
    {"ns", 1},      {"us", 1'000},       {"\xc2\xb5s", 1'000},  {"ms", 1'000'000},
    {"s", kSecond}, {"m", 60 * kSecond}, {"min", 60 * kSecond}, {"h", 3'600 * kSecond},
};
constexpr Unit kSizeUnits[] = {
    {"", 1},          {"b", 1},        {"k", 1 << 10},   {"kb", 1 << 10},
    {"kib", 1 << 10}, {"m", 1 << 20},  {"mb", 1 << 20},  {"mib", 1 << 20},
    {"g", 1 << 30},   {"gb", 1 << 30}, {"gib", 1 << 30},
};
constexpr Unit kPercentUnits[] = {{"", 10'000}, {"%", 10'000}};

constexpr char kSignalNames[][7] = {
    "",     "HUP",  "INT",  "QUIT", "ILL",    "TRAP",   "ABRT",  "BUS",  "FPE",  "KILL", "USR1",
    "SEGV", "USR2", "PIPE", "ALRM", "TERM",   "STKFLT", "CHLD",  "CONT", "STOP", "TSTP", "TTIN",
    "TTOU", "URG",  "XCPU", "XFSZ", "VTALRM", "PROF",   "WINCH", "IO",   "PWR",  "SYS",
};
// As the shell's `kill -l` numbers them: the libc keeps 32 and 33 for itself.
constexpr int kFirstRealTimeSignal = 34;
constexpr int kLastSignal = 64;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

// Removes `word` from the front of `text`, if it is there in either case.
bool take(std::string_view& text, std::string_view word) {
  if (text.size() < word.size()) return false;
  for (size_t i = 0; i < word.size(); i++) {
    if (lower(text[i]) != lower(word[i])) return false;
  }
  text.remove_prefix(word.size());
  return true;
}

bool same(std::string_view text, std::string_view word) { return take(text, word) && text.empty(); }

std::string_view take_digits(std::string_view& text) {
  size_t size = 0;
  while (size < text.size() && is_digit(text[size])) size++;
  const std::string_view digits(text.data(), size);
  text.remove_prefix(size);
  return digits;
}

std::optional<uint64_t> parse_scaled(std::string_view text, std::span<const Unit> units) {
  const std::string_view whole = take_digits(text);
  const std::string_view fraction = take(text, ".") ? take_digits(text) : std::string_view();
  const std::optional<uint64_t> count = whole.empty() && !fraction.empty() ? 0 : parse_count(whole);
  for (const Unit& unit : units) {
    if (!count || !same(text, unit.name)) continue;
    uint64_t part = 0;
    for (size_t i = fraction.size(); i-- > 0;)
      part = (part + (fraction[i] - '0') * unit.scale) / 10;
    uint64_t value = 0;
    if (__builtin_mul_overflow(*count, unit.scale, &value)) break;
    if (__builtin_add_overflow(value, part, &value)) break;
    return value;
  }
  return std::nullopt;
}

}  // namespace

std::optional<uint64_t> parse_count(std::string_view text) {
  if (text.empty()) return std::nullopt;
  uint64_t value = 0;
  for (const char c : text) {
    if (!is_digit(c) || __builtin_mul_overflow(value, 10, &value) ||
        __builtin_add_overflow(value, c - '0', &value)) {
      return std::nullopt;
    }
  }
  return value;
}

std::optional<uint64_t> parse_duration(std::string_view text) {
  return text == "0" ? 0 : parse_scaled(text, kDurationUnits);
}

std::optional<uint64_t> parse_size(std::string_view text) { return parse_scaled(text, kSizeUnits); }

std::optional<uint64_t> parse_millionths(std::string_view text) {
  return parse_scaled(text, kPercentUnits);
}

std::optional<int> parse_signal(std::string_view text) {
  const auto within = [](std::optional<uint64_t> n, uint64_t most) { return n && *n <= most; };
  if (const auto number = parse_count(text)) {
    if (*number == 0 || !within(number, kLastSignal)) return std::nullopt;
    return static_cast<int>(*number);
  }
  take(text, "SIG");
  for (size_t number = 1; number < std::size(kSignalNames); number++) {
    if (same(text, kSignalNames[number])) return static_cast<int>(number);
  }
  if (same(text, "RTMIN")) return kFirstRealTimeSignal;
  if (same(text, "RTMAX")) return kLastSignal;
  const bool upwards = take(text, "RTMIN+");
  if (!upwards && !take(text, "RTMAX-")) return std::nullopt;
  const std::optional<uint64_t> steps = parse_count(text);
  if (!within(steps, kLastSignal - kFirstRealTimeSignal)) return std::nullopt;
  return static_cast<int>(upwards ? kFirstRealTimeSignal + *steps : kLastSignal - *steps);
}

std::string_view signal_name(int signal) {
  return signal > 0 && signal < static_cast<int>(std::size(kSignalNames)) ? kSignalNames[signal]
                                                                          : "";
}

}  // namespace ftrace
