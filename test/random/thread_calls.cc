#include "test/random/thread_calls.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "test/random/account.h"

namespace ftrace::test {
namespace {

template <typename T>
T take(const char*& next) {
  T value;
  std::memcpy(&value, next, sizeof value);
  next += sizeof value;
  return value;
}

std::string name_of(uint16_t function) {
  const char* const fixed[] = {"on_signal_0", "on_thread_1", "on_doomed_thread", "main",
                               "fiber_main",  "run_fibers",  "fiber_yield",      "plugin_pass_on"};
  static_assert(std::size(fixed) == kFirstGenerated);
  return function < std::size(fixed) ? fixed[function] : "random_" + std::to_string(function);
}

bool is_called_back(const TracedCall& call) {
  return call.name.starts_with("on_") || call.name == "main";
}

std::string excerpt(const Calls& calls, size_t around) {
  constexpr size_t kBefore = 8;
  const char* const fates[] = {"", "", " (unwound)", " (suspended)"};
  std::string text;
  for (size_t i = around - std::min(around, kBefore); i < std::min(around + 3, calls.size()); i++) {
    text +=
        fmt::format("{} {:3} {}{}\n", i == around ? '>' : ' ', calls[i].depth, calls[i].name,
                    calls[i].is_resumed ? " (resumed)" : fates[static_cast<int>(calls[i].fate)]);
  }
  return text;
}

}  // namespace

bool is_own(const TracedCall& call) {
  return is_called_back(call) || call.name.starts_with("random_") ||
         call.name.starts_with("fiber_") || call.name == "run_fibers" ||
         call.name == "plugin_pass_on";
}

bool is_tick(const TracedCall& call) { return call.name.starts_with("tick_"); }

Account read_account(const std::string& bytes) {
  Account threads;
  for (const char* next = bytes.data(); next < bytes.data() + bytes.size();) {
    const auto header = take<ThreadHeader>(next);
    Calls& calls = threads.emplace_back(ThreadAccount{header.tid, {}, header.cut}).calls;
    for (uint32_t i = 0; i < header.notes; i++) {
      const auto note = take<Note>(next);
      calls.push_back({name_of(note.function), note.depth, note.fate, note.is_long, note.is_resumed,
                       note.period});
    }
  }
  return threads;
}

size_t take_out_ticks(Calls& calls) {
  Calls rest;
  size_t ticks = 0;
  for (size_t i = 0; i < calls.size(); i++) {
    const auto is_leaf = [&](size_t at) {
      return at < calls.size() && calls[at].name == "tick_leaf" &&
             calls[at].depth == calls[i].depth + 1;
    };
    if (calls[i].name == "tick_handler" && is_leaf(i + 1) && is_leaf(i + 2)) {
      ticks++;
      i += 2;
    } else {
      rest.push_back(calls[i]);
    }
  }
  calls = rest;
  return ticks;
}

// Foreign calls may stand only above a function that the libc calls. Any other keeps a level for
// each, and so fails to match.
Calls own_calls(const Calls& calls) {
  Calls own;
  std::vector<uint32_t> depths = {0};  // for the callees of each open call, among our own
  std::vector<uint32_t> levels = {0};  // the same, counting foreign calls since the last own one
  for (TracedCall call : calls) {
    // A log has no lines for the calls that are resumed or inherited.
    while (depths.size() <= call.depth) {
      depths.push_back(levels.back() + 1);
      levels.push_back(depths.back());
    }
    depths.resize(call.depth + 1);
    levels.resize(call.depth + 1);
    if (is_own(call) || is_tick(call)) {
      call.depth = is_called_back(call) ? depths.back() : levels.back();
      own.push_back(call);
      depths.push_back(call.depth + 1);
      levels.push_back(call.depth + 1);
    } else {
      // Our own code raises signals by this, so a foreign call above it is one that a fiber switch
      // has left behind in a log.
      depths.push_back(call.name == "syscall" ? levels.back() : depths.back());
      levels.push_back(levels.back() + 1);
    }
  }
  return own;
}

void excuse_guesses(const Calls& traced, Calls& made) {
  size_t guesses = 0;
  bool is_guess = false;
  std::optional<uint32_t> guessed_depth;
  auto next = made.begin();
  for (const TracedCall& call : traced) {
    is_guess |= call.name == "ftrace: these callers are uncertain";
    if (!is_own(call) || call.is_resumed) continue;
    next = std::find_if_not(next, made.end(), [](auto& own) { return own.is_resumed; });
    if (next == made.end()) break;
    if (guessed_depth && next->depth < *guessed_depth) guessed_depth.reset();
    if (std::exchange(is_guess, false) && next->depth != call.depth && !guessed_depth) {
      guessed_depth = next->depth;
      guesses++;
    }
    if (guessed_depth) next->depth = call.depth;
    ++next;
  }
  EXPECT_LE(guesses, 3 + made.size() / 200);
}

Calls without_resumed(Calls calls) {
  std::erase_if(calls, [](const TracedCall& call) { return call.is_resumed; });
  return calls;
}

void expect_same(const Calls& made, const Calls& traced, bool is_recording) {
  const Calls expected = is_recording ? made : without_resumed(made);
  const auto differs = std::ranges::mismatch(expected, traced, [&](auto& a, auto& b) {
    return a.name == b.name && a.depth == b.depth && a.is_resumed == b.is_resumed &&
           (!is_recording || a.fate == b.fate);
  });
  if (differs.in1 == expected.end() && differs.in2 == traced.end()) return;
  const size_t at = differs.in1 - expected.begin();
  ADD_FAILURE() << "at call " << at << " of a thread, the program made\n"
                << excerpt(expected, at) << "and the trace has\n"
                << excerpt(traced, at);
}

}  // namespace ftrace::test
