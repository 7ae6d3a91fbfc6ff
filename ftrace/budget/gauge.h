// What --ftrace-budget knows of one function that it may drop. Only the holder of the Controller
// changes a gauge, except where a field says otherwise.
#pragma once

#include <atomic>
#include <cstdint>

#include "ftrace/budget/timing.h"
#include "ftrace/format/budget_record.h"
#include "ftrace/program/function.h"

namespace ftrace {

// A function is dropped at any level but the first.
enum class Level : uint8_t {
  kTraced,
  kCounted,  // Its sleds only count its calls, and time a few in a hundred.
  kResting,  // Its sleds are NOPs. For the length of a spell, it is counted.
};

// These only grow, and wrap around.
struct Counts {
  uint32_t calls() const { return hidden + shown; }

  uint32_t hidden;  // Calls that were counted and not traced.
  uint32_t shown;
  // The samples, and the calls of the function that they hold.
  uint32_t samples;
  uint32_t timed;
  // Their time without that of the passes, which is only a guess. So these two may also shrink.
  uint32_t ticks;
  uint32_t brief_ticks;  // The part that no StackSample can see.
};

struct Gauge {
  static constexpr uint64_t kOff = UINT64_MAX;

  bool is_dropped() const { return level != Level::kTraced; }
  bool is_quiet() const { return !is_dropped() && heat == 0 && rate == 0; }
  // How many of these entries begin a call. The rest continue a call of its head.
  uint64_t calls_among(uint64_t entries) const {
    const uint64_t others = continuing_samples;
    return others != 0 ? entries - entries * others / (others + own_samples) : entries;
  }
  bool mostly_continues() const { return continuing_samples > own_samples; }

  // Any thread reads these five.
  Level level;
  bool is_long;
  bool is_off;  // Its sleds are to be NOPs.
  // It handles a signal. Its entry tells which calls the thread has left, so it
  // is never dropped. Any thread sets this too.
  bool is_root;
  // A call that was last seen open before these ticks may have ended unseen. It is kOff for as long
  // as the sleds are NOPs.
  std::atomic<uint64_t> on_since;

  // Any thread changes these eight. The first two count the sampled entries of a .part piece.
  std::atomic<uint32_t> own_samples;
  std::atomic<uint32_t> continuing_samples;
  // Since the last review: the time of the stack samples that it was on, and its calls in those.
  std::atomic<int64_t> stack_ticks;
  std::atomic<uint64_t> stack_calls;
  std::atomic<uint64_t> callee_ticks;  // What the CalleeSamples beneath it come to.
  std::atomic<uint64_t> long_ticks;    // The time of its HiddenCalls.
  std::atomic<uint64_t> known_until;   // Its time before these ticks is in the trace, or in those.
  std::atomic<uint64_t> slow_ticks;    // What its traced calls have taken in the generic path.

  // The thread that first calls the function sets these four.
  std::atomic<bool> is_listed;
  Gauge* head;  // For a .part piece, that of the function which it was split from.
  const Function* function;
  Gauge* next;

  // The caller of Budget::review() sets these three.
  bool has_callees;  // A sample of it has held passes.
  bool is_open;      // A traced call of it is, in some thread.
  Counts counts;     // Of all threads.

  bool is_said_to_be_dropped;
  bool was_timed;
  bool is_estimate_final;  // It was given back before its estimate was last made.
  bool is_rate_in_doubt;  // It was taken while the tracer slowed the program by who knows how much.
  Counts reviewed;
  uint64_t calls_seen;
  uint64_t calls_traced;
  uint64_t rested_ns;    // The program's own time since its sleds went off.
  uint64_t blind_calls;  // Those of the estimate that no spell bears out.
  // Calls in a nanosecond of the program's own time, with Budget::kShareBits fraction bits. The
  // heat is a rate that follows the true one up at once, and down slowly.
  uint64_t rate;
  uint64_t heat;
  recording::BudgetEntry entry;  // Its `drops` are 0 if it has never been dropped.
  // Of the samples since it was first dropped, and of those among them that had every sled on.
  Timing timing;
  Timing brief_timing;
  // Of the stack samples since then.
  bool has_stack_share;
  uint64_t stack_share;    // The latest, with Budget::kShareBits.
  uint64_t stack_ns;       // What the shares come to.
  uint64_t unsampled_ns;   // The program's own time that they have yet to be applied to.
  uint64_t watched_calls;  // Its calls in the periods that have had stack samples.
  uint64_t inner_calls;    // And how many of those have lain inside a long call of its own.
};

}  // namespace ftrace
