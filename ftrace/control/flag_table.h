// The runtime's flags. A row is all that the parser, --ftrace-help and the page ftrace(7) know of
// one:
//
//   FLAG(spelling, group, traits, action, help, more for the man page)
//
// The group is the section of the man page: kOutput, kFilter, kRecording or kControl.
// The action is an expression in flags.cc, where `options` and `value` are in scope. It gives null
// if it has taken the value, and otherwise what it expected. A flag with no help is not listed.
#pragma once

#include <cstdint>

namespace ftrace {

enum FlagTrait : uint8_t {
  kNoTraits = 0,
  kNamesOutput = 1,
  kImpliesLog = 2,  // It only shapes a trace, so it asks for the log unless an output is named.
  kNeedsRecording = 4,
  kNeedsClock = 8,
  kNeedsMiniLibc = 16,
  kNeedsSlow = 32,
};

}  // namespace ftrace

// clang-format off
#define FTRACE_FLAGS(FLAG)                                                                          \
  FLAG("--ftrace", kOutput, kNamesOutput, set(options.log_calls, true),                             \
       "log every call on stderr", "")                                                              \
  FLAG("--ftrace-out=FILE", kOutput, kNamesOutput,                                                  \
       (options.log_calls = true, set(options.log_path, value)),                                    \
       "log to FILE; %p in it stands for the process id", "")                                       \
  FLAG("--ftrace-sync", kOutput, kImpliesLog, set(options.sync, true),                              \
       "write each line at once (the default on a terminal)", "The log then outlives SIGKILL.")     \
  FLAG("--ftrace-names=short|full", kOutput, kImpliesLog,                                           \
       set_either(options.full_names, value, "short or full"),                                      \
       "full names have parameters and template arguments", "Filters still go by short names.")     \
  FLAG("--ftrace-syscalls", kFilter, kImpliesLog, set(options.traces_syscalls, true),               \
       "also trace system calls, with their arguments and results",                                 \
       "Filters and reports know them as functions, like SYS_openat.")                              \
  FLAG("--ftrace-only=GLOB,...", kFilter, kImpliesLog, add_globs(options.only, value),              \
       "trace only the functions with these names", "")                                             \
  FLAG("--ftrace-skip=GLOB,...", kFilter, kImpliesLog, add_globs(options.skip, value),              \
       "never trace these", "What they call is judged by its own name.")                            \
  FLAG("--ftrace-under=GLOB,...", kFilter, kImpliesLog, add_globs(options.under, value),            \
       "trace only these and what they call", "")                                                   \
  FLAG("--ftrace-module=GLOB,...", kFilter, kImpliesLog, add_globs(options.modules, value),         \
       "trace the modules with these file names, sleds or not",                                     \
       "The default is the executable and each module with sleds.")                                 \
  FLAG("--ftrace-libcalls[=GLOB,...]", kFilter, kImpliesLog,                                        \
       add_globs(options.library_calls, value.empty() ? "*" : value),                               \
       "also trace calls into the modules that are not traced",                                     \
       "The globs choose among them, by the names that the callers use.")                           \
  FLAG("--ftrace-source=GLOB,...", kFilter, kImpliesLog, add_value(options, kSource, value),        \
       "trace only functions defined in these files", "A glob matches the end of the path.")        \
  FLAG("--ftrace-skip-source=GLOB,...", kFilter, kImpliesLog,                                       \
       add_value(options, kSkipSource, value), "never trace those", "")                             \
  FLAG("--ftrace-if=GLOB:CONDITION", kFilter, kImpliesLog, add_value(options, kIf, value),          \
       "as --ftrace-under, for calls that meet it, like size>4096",                                 \
       "A CONDITION is a VALUE, one of == != < <= > >= and ~ (a glob), and a constant.")            \
  FLAG("--ftrace-args=GLOB,...", kOutput, kImpliesLog, add_value(options, kArgs, value),            \
       "show these functions' arguments and results",                                               \
       "It needs debug information, but for the libc's functions. Values may be secrets.")          \
  FLAG("--ftrace-value=GLOB:VALUE", kOutput, kImpliesLog, add_value(options, kValue, value),        \
       "show one more value, like arg2/x or c->argv[1]->ptr/s",                                     \
       "A VALUE is a parameter, argN, result or caller; then any of ->field, .field and [N]; "      \
       "then perhaps one of the formats /d, /u, /x, /c, /f and /s.")                                \
  FLAG("--ftrace-depth=N", kFilter, kImpliesLog,                                                    \
       set_number(options.max_depth, parse_count(value), 1, UINT32_MAX, "a number from 1 up"),      \
       "trace only the top N levels", "They count from an --ftrace-under match if there is one.")   \
  FLAG("--ftrace-budget=PERCENT", kFilter, kImpliesLog | kNeedsClock,                               \
       set_number(options.budget, parse_millionths(value), 1, 10'000'000,                           \
                  "a percentage like 10%"),                                                         \
       "drop the hottest functions until tracing costs this much",                                  \
       "It is a share of the program's own CPU time, from 0.0001% to 1000%. The trace says what was dropped, and estimates it.") \
  FLAG("--ftrace-record=FILE", kOutput, kNamesOutput, set(options.record_path, value),              \
       "record entries and exits, for the ftrace tool", "")                                         \
  FLAG("--ftrace-min=DURATION", kRecording, kNeedsRecording | kNeedsClock,                          \
       set_number(options.min_ns, parse_duration(value), 0, UINT64_MAX,                             \
                  "a duration like 5us, 1.5ms or 2s"),                                              \
       "record only calls that last this long", "")                                                 \
  FLAG("--ftrace-ring=SIZE", kRecording, kNeedsRecording,                                           \
       set_number(options.ring_bytes, parse_size(value), Options::kSmallestRing,                    \
                  Options::kLargestRing, "a size from 4K to 4G, like 64K or 4MiB"),                 \
       "record only each thread's latest SIZE bytes", "SIZE is from 4K to 4G.")                     \
  FLAG("--ftrace-slow=GLOB:DURATION", kRecording, kNeedsRecording | kNeedsClock,                    \
       add_slow(options, value),                                                                    \
       "record only matching calls that last this long, whole",                                     \
       "Each comes with everything inside it.")                                                     \
  FLAG("--ftrace-meanwhile", kRecording, kNeedsSlow, set(options.meanwhile, true),                  \
       "also keep what other threads did during each slow call",                                    \
       "Each thread has a ring of 1M for that, or of the SIZE of --ftrace-ring.")                   \
  FLAG("--ftrace-waits=on|off", kRecording, kNoTraits,                                              \
       set_either(options.ignores_waits, value, "on or off"),                                       \
       "tell running from waiting (on by default)", "This is for recordings and --ftrace-stats.")   \
  FLAG("--ftrace-last=N", kOutput, kNamesOutput,                                                    \
       set_number(options.last_calls, parse_count(value), 1, Options::kMostLastCalls,               \
                  "a number from 1 to 1000000"),                                                    \
       "on a fatal signal, print the open calls and the last N", "N is at most a million.")         \
  FLAG("--ftrace-stats", kOutput, kNamesOutput | kNeedsClock, set(options.stats, true),             \
       "at exit, print each function's calls and times",                                            \
       "The times are total, self, p50, p99 and maximum.")                                          \
  FLAG("--ftrace-signal=SIG", kControl, kImpliesLog, set_signal(options, value),                    \
       "start paused; this signal turns tracing on and off", "")                                    \
  FLAG("--ftrace-paused", kControl, kImpliesLog, set(options.paused, true),                         \
       "start paused, until the program calls ftrace_start()", "See ftrace(3).")                    \
  FLAG("--ftrace-clock=CLOCK", kControl, kImpliesLog, set_clock(options, value),                    \
       "auto, tsc, monotonic or none",                                                              \
       "This is the source of times. The default, auto, uses the TSC only where it is reliable.")   \
  FLAG("--ftrace-off", kControl, kNoTraits, set(options.off, true),                                 \
       "no tracing, whatever FTRACE or the program asks for", "")                                   \
  FLAG("--ftrace-help", kControl, kNoTraits, set(options.help, true),                               \
       "print this and exit", "It lists these flags.")                                              \
  FLAG("--strace", kOutput, kNamesOutput | kNeedsMiniLibc, set(options.log_syscalls, true),         \
       "log every system call that the libc makes", "")                                             \
  FLAG("--ftrace-inherit=NS,TICKS,DIRECTORY", kControl, kNoTraits, set_inheritance(options, value), \
       "", "")
// clang-format on
