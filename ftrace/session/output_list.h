// All the outputs. A new one is a folder in ftrace/outputs/, and its line in the list at the end.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "ftrace/outputs/handler/handler_output.h"
#include "ftrace/outputs/last/last_output.h"
#include "ftrace/outputs/log/log_output.h"
#include "ftrace/outputs/record/record_output.h"
#include "ftrace/outputs/stats/stats_output.h"

namespace ftrace {

// A set of outputs, with a bit for each in the list's order.
using OutputMask = uint32_t;
inline constexpr OutputMask kAllOutputs = ~OutputMask{0};

// One object of each type. With a constant mask, the loops compile to code for just those objects.
template <typename... Parts>
class PartSet : Parts... {
 public:
  PartSet() = default;
  explicit PartSet(Trace& trace) : Parts(trace)... {}

  template <typename Part>
  Part& get() {
    return *this;
  }

  // It stops at the first part that fails the test.
  template <typename Test>
  bool all_of(OutputMask mask, Test test) {
    return (((mask & bit_of<Parts>()) == 0 || __builtin_expect(test(get<Parts>()), 1)) && ...);
  }
  template <typename Visit>
  void for_each(OutputMask mask, Visit visit) {
    (((mask & bit_of<Parts>()) != 0 ? visit(get<Parts>()) : void()), ...);
  }
  // Asks each part for room. If all have some, it calls `commit`, and then gives each its answer.
  template <typename Ask, typename Commit, typename Put>
  bool all_or_none(OutputMask mask, Ask ask, Commit commit, Put put) {
    return [&](decltype(ask(std::declval<Parts&>()))... room) {
      if (!(((mask & bit_of<Parts>()) == 0 || (room = ask(get<Parts>()))) && ...)) return false;
      commit();
      (((mask & bit_of<Parts>()) != 0 ? put(get<Parts>(), room) : void()), ...);
      return true;
    }(decltype(ask(std::declval<Parts&>())){}...);
  }
  // Those of `mask` that pass the test.
  template <typename Test>
  OutputMask select(OutputMask mask, Test test) {
    OutputMask chosen = 0;
    ((chosen |= (mask & bit_of<Parts>()) != 0 && test(get<Parts>()) ? bit_of<Parts>() : 0), ...);
    return chosen;
  }

  template <typename Part>
  static constexpr size_t offset_of() {
    static_assert(sizeof(PartSet) == (sizeof(Parts) + ...), "the parts follow each other");
    return ((bit_of<Parts>() < bit_of<Part>() ? sizeof(Parts) : 0) + ...);
  }
  template <typename Part>
  static constexpr OutputMask bit_of() {
    OutputMask bit = 1;
    static_cast<void>(((std::is_same_v<Part, Parts> || (bit <<= 1) == 0) || ...));
    return bit;
  }
};

template <typename... Types>
struct OutputList {
  using Outputs = PartSet<Types...>;
  using Writers = PartSet<typename Types::Writer...>;

  template <typename... Some>
  static constexpr OutputMask kMask = (Outputs::template bit_of<Some>() | ...);
  static constexpr OutputMask kHearingExits =
      ((Types::Writer::kHearsExits ? kMask<Types> : 0) | ...);
};

// The outputs get events and endings in this order.
using AllOutputs = OutputList<  //
    LogOutput,                  //
    RecordOutput,               //
    StatsOutput,                //
    LastOutput,                 //
    HandlerOutput>;

// What a fast path needs to know of its session. In a Pipeline it is a constant.
struct TraceShape {
  bool operator==(const TraceShape&) const = default;
  constexpr bool hears_exits() const { return (outputs & AllOutputs::kHearingExits) != 0; }

  OutputMask outputs = 0;
  Clock::Kind clock = {};
  bool has_min = false;
  bool is_sync = false;  // The log is the only output, and writes each line at once.
};

}  // namespace ftrace
