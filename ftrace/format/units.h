// Reads the values of flags: counts, durations, sizes and signals. Letter case does not matter.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace ftrace {

std::optional<uint64_t> parse_count(std::string_view text);

// "5us", "1.5ms", "2s"; also ns, m or min, and h. Returns nanoseconds.
std::optional<uint64_t> parse_duration(std::string_view text);

// "4096", "64K", "4M", "4MiB", "1.5GB". Every multiple is of 1,024. Returns bytes.
std::optional<uint64_t> parse_size(std::string_view text);

// A percentage, with or without its sign: "10%" and "10" are 100,000.
std::optional<uint64_t> parse_millionths(std::string_view text);

// "USR1", "SIGUSR1", "RTMIN+2" or "10".
std::optional<int> parse_signal(std::string_view text);

// "SEGV" for 11; empty for a real-time signal.
std::string_view signal_name(int signal);

}  // namespace ftrace
