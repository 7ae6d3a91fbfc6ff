#include "test/random/thread_calls.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>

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
  const char* const fixed[] = {"on_signal_0", "on_thread_1", "main"};
  return function < std::size(fixed) ? fixed[function] : "random_" + std::to_string(function);
}

bool is_called_back(const TracedCall& call) {
  return call.name.starts_with("on_") || call.name == "main";
}

std::string excerpt(const Calls& calls, size_t around) {
  constexpr size_t kBefore = 8;
  const char* const fates[] = {"", "", " (unwound)"};
  std::string text;
  for (size_t i = around - std::min(around, kBefore); i < std::min(around + 3, calls.size()); i++) {
    text += fmt::format("{} {:3} {}{}\n", i == around ? '>' : ' ', calls[i].depth, calls[i].name,
                        fates[static_cast<int>(calls[i].fate)]);
  }
  return text;
}

}  // namespace

bool is_own(const TracedCall& call) {
  return is_called_back(call) || call.name.starts_with("random_");
}

bool is_tick(const TracedCall& call) { return call.name.starts_with("tick_"); }

Account read_account(const std::string& bytes) {
  Account threads;
  for (const char* next = bytes.data(); next < bytes.data() + bytes.size();) {
    const auto header = take<ThreadHeader>(next);
    Calls& calls = threads.emplace_back(header.tid, Calls()).second;
    std::vector<size_t> open;
    for (uint32_t i = 0; i < header.notes; i++) {
      const auto note = take<Note>(next);
      for (size_t level = 0; level < note.abandoned; level++) {
        calls[open[note.depth + level]].fate = Fate::kUnwound;
      }
      if (note.abandoned != 0) continue;
      open.resize(note.depth);
      open.push_back(calls.size());
      calls.push_back({name_of(note.function), note.depth, Fate::kReturned, note.is_long != 0});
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
    depths.resize(call.depth + 1, UINT16_MAX);
    levels.resize(call.depth + 1, UINT16_MAX);
    if (is_own(call) || is_tick(call)) {
      call.depth = is_called_back(call) ? depths.back() : levels.back();
      own.push_back(call);
      depths.push_back(call.depth + 1);
      levels.push_back(call.depth + 1);
    } else {
      depths.push_back(depths.back());
      levels.push_back(levels.back() + 1);
    }
  }
  return own;
}

void expect_same(const Calls& expected, const Calls& traced, bool has_fates) {
  const auto differs = std::ranges::mismatch(expected, traced, [&](auto& a, auto& b) {
    return a.name == b.name && a.depth == b.depth && (!has_fates || a.fate == b.fate);
  });
  if (differs.in1 == expected.end() && differs.in2 == traced.end()) return;
  const size_t at = differs.in1 - expected.begin();
  ADD_FAILURE() << "at call " << at << " of a thread, the program made\n"
                << excerpt(expected, at) << "and the trace has\n"
                << excerpt(traced, at);
}

}  // namespace ftrace::test
