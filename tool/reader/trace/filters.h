// CallSinks that pass on only some calls, as the runtime's flags of the same names would have.
// What a hidden call calls moves up a level, and its own time goes to its caller.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "ftrace/format/filter_rule.h"
#include "tool/reader/trace/call_sink.h"
#include "tool/reader/trace/trace.h"

namespace ftrace::reader {

// The filters that go by a function: its name, source and module; --depth; and --where.
class ScopeFilter final : public CallSink {
 public:
  // It is asked about every entry, in order.
  using Condition = std::function<bool(const Frame&)>;

  // With a `condition`, nothing shows outside the calls for which that holds.
  // `verdicts` are by SymbolId. With `needs_scope`, nothing shows outside the names that open one.
  ScopeFilter(const std::vector<NameVerdict>& verdicts, bool needs_scope, uint64_t max_depth,
              Condition condition, CallSink& next);

  void enter(const Frame& frame) override;
  void leave(const Frame& frame, uint64_t end_ns, Exit exit) override;
  void mark(const Marker& marker) override;
  void gap(const Gap& gap) override;
  void wait(const Wait& wait) override;
  void slow_call() override { next_.slow_call(); }

 private:
  struct Level {
    bool is_inside() const { return in_scope && in_match; }

    uint32_t depth;
    uint32_t shown_depth;
    bool in_scope;
    bool in_match;
    bool counts;  // It takes a level, and is shown unless that is too deep.
  };

  uint32_t shown_depth_of(uint32_t depth) const;

  const std::vector<NameVerdict>& verdicts_;
  uint64_t max_depth_;
  Condition condition_;
  CallSink& next_;
  std::vector<Level> levels_;  // the first stands for the thread
};

// --min. An entry is held back until its call has lasted long enough.
class DurationFilter final : public CallSink {
 public:
  DurationFilter(const Trace& trace, uint64_t min_ns, CallSink& next)
      : trace_(trace), min_ns_(min_ns), next_(next) {}

  void enter(const Frame& frame) override;
  void leave(const Frame& frame, uint64_t end_ns, Exit exit) override;
  void mark(const Marker& marker) override;
  void gap(const Gap& gap) override;
  void wait(const Wait& wait) override;
  void slow_call() override { next_.slow_call(); }

 private:
  struct HeldMarker {
    Marker marker;
    std::string payload;
  };
  struct HeldFrame {
    Frame frame;
    uint64_t left_out_before_ns;
    std::vector<std::variant<HeldMarker, Wait>> notes = {};
  };

  bool has_lasted(const HeldFrame& held, uint64_t now_ns) const;
  // Passes on all held frames if the innermost has lasted, since the others then have too.
  void release_by(uint64_t now_ns);
  void release();

  const Trace& trace_;
  uint64_t min_ns_;
  CallSink& next_;
  uint64_t left_out_ns_ = 0;
  std::vector<HeldFrame> held_;  // the innermost open frames
};

}  // namespace ftrace::reader
