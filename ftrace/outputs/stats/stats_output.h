// --ftrace-stats: merges the threads' statistics by function when the trace ends, and prints
// them as `ftrace report` would.
#pragma once

#include "ftrace/base/sort.h"
#include "ftrace/outputs/output.h"
#include "ftrace/outputs/stats/stats_writer.h"

namespace ftrace {

class StatsOutput : public Output<StatsWriter> {
 public:
  using Output::Output;

  bool is_wanted() const { return trace_.options.stats; }
  bool follows_vfork_child() const { return false; }
  bool prints_on_console() const { return true; }

  bool begin_in_child(Text& /*error*/) {
    has_printed_ = false;
    return true;
  }
  void add_module(const Module& module);
  bool start(StatsWriter& writer, ThreadCalls& thread) {
    writer.start(trace_, thread, enlist(writer));
    return true;
  }
  void end(const Ending& ending);
  // After end(), and while no other thread is traced: the next end() has only the later calls.
  void count_anew(bool joins_earlier) {
    for_each_writer([&](StatsWriter& writer) { writer.count_anew(joins_earlier); });
    has_printed_ = false;
  }

  // If it is set, this gets each FunctionStats by its function's key, in place of the table. It
  // returns false to have the table printed all the same.
  bool (*share)(Trace& trace, const Scratch<Keyed>& rows) = nullptr;

 private:
  uint64_t key_of(const Function& function) const;
  void print_table(size_t most_rows);

  bool has_printed_ = false;
};

}  // namespace ftrace
