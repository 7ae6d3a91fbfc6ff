#include "ftrace/control/run/statistics.h"

#include <fcntl.h>

#include "ftrace/base/bytes.h"
#include "ftrace/control/run/member.h"
#include "ftrace/control/run/messages.h"
#include "ftrace/control/run/shared_rows.h"
#include "ftrace/outputs/stats/row_labels.h"
#include "ftrace/session/budgeting.h"

namespace ftrace::run {
namespace {

// The next program in this process will print the table.
bool is_handing_over;
// This process's rows are in a table that is yet to be printed.
bool has_shared_rows;

// `rows` has each FunctionStats by its function's key.
bool add_rows(const Trace& trace, const Scratch<Keyed>& rows, SharedRows& shared) {
  Scratch<RowLabel> labels(rows.size());
  if (!labels) return false;
  const auto stats_of = [](const Keyed& item) {
    return reinterpret_cast<const FunctionStats*>(item.value);
  };
  const auto is_new = [&](const Keyed& item) {
    return &item == rows.begin() || item.key != (&item)[-1].key;
  };
  for (const Keyed& item : rows) {
    if (is_new(item)) labels.push({stats_of(item)->function, {}});
  }
  Arena texts = {};
  choose_labels(trace, {labels.begin(), labels.size()}, texts);
  bool has_all = true;
  const RowLabel* label = labels.begin() - 1;
  for (const Keyed& item : rows) {
    if (is_new(item)) label++;
    const Identity* identity = trace.probes.of(*label->function).identity;
    has_all = has_all && identity != nullptr && shared.add(*identity, label->text, *stats_of(item));
  }
  texts.free_all();
  return has_all;
}

// False if the process is to print its own table.
bool share(Trace& trace, const Scratch<Keyed>& rows) {
  Board& board = *member.board;
  SharedRows shared(member.settings.files[Settings::kBoard], board);
  const bool prints = member.is_root() && !is_handing_over;
  if (!shared.is_locked() || board.collects_stats == 0) {
    if (member.is_root() || rows.size() == 0) return false;
    Notice(&trace.console) << "process " << sys::pid() << ", " << Escaped{program_name()}
                           << ", has a table of its own:";
    return false;
  }
  if (prints) board.collects_stats = 0;
  if (prints && shared.is_empty()) return false;
  if (!add_rows(trace, rows, shared)) {
    Notice(&trace.console) << "there is no memory to add process " << sys::pid()
                           << " to the table of --ftrace-stats";
  }
  board.tick_scale = trace.clock.scale(trace.clock.ticks());
  if (prints) shared.print(trace.console);
  has_shared_rows = !prints;
  return true;
}

StatsOutput& statistics_of(Session& session) { return session.outputs().get<StatsOutput>(); }

}  // namespace

void share_statistics(Session& session) {
  statistics_of(session).share = share;
  if (member.is_root()) member.board->collects_stats = 1;
}

void stop_collecting_statistics() {
  if (!member.is_root() || member.board == nullptr) return;
  SharedRows shared(member.settings.files[Settings::kBoard], *member.board);
  if (member.board->collects_stats.exchange(0) == 0 || !shared.is_locked()) return;
  Console console;
  console.relay = relay;
  shared.print(console);
}

bool end_statistics(bool is_followed) {
  if (Registry::is_borrowed_memory() || Registry::has_forked()) return false;
  const SessionRef own = Sessions().own();
  if (!own || statistics_of(*own).share == nullptr) return false;
  {
    Controller controller;
    settle_budget(controller, *own);
    controller.process_is_ending();
  }
  is_handing_over = is_followed;
  statistics_of(*own).end({recording::Ending::kExec});
  own->console().flush();
  return true;
}

void resume_statistics() {
  if (const SessionRef own = Sessions().own())
    statistics_of(*own).count_anew(std::exchange(has_shared_rows, false));
  Registry().set_survivor(0);
  Controller().update();
  if (!std::exchange(is_handing_over, false) && member.is_root())
    tell("an exec has failed, so --ftrace-stats has a second table for the later calls");
}

}  // namespace ftrace::run
