#include "tool/reader/analysis/process_tree.h"

#include <algorithm>
#include <map>

namespace ftrace::reader {
namespace {

// One process id's life, through its execs.
struct Life {
  std::vector<const Process*> programs;
  std::vector<std::vector<size_t>> children;  // of each program
};

}  // namespace

bool has_several_programs(const Trace& trace) {
  const auto is_program = [](const Process& each) { return !each.forked && !each.command.empty(); };
  return std::ranges::count_if(trace.processes, is_program) > 1;
}

// The processes are in the order in which they began, so a parent is the latest with its id.
std::vector<PlacedProcess> arrange_processes(const Trace& trace) {
  std::vector<Life> lives;
  std::vector<size_t> roots;
  std::map<std::pair<uint32_t, uint32_t>, size_t> by_identity;
  std::map<uint32_t, size_t> latest;
  for (const Process& process : trace.processes) {
    const auto [known, is_new] =
        by_identity.try_emplace({process.pid, process.namesakes}, lives.size());
    if (is_new) {
      const auto parent = latest.find(process.parent_pid);
      (parent != latest.end() ? lives[parent->second].children.back() : roots)
          .push_back(lives.size());
      lives.emplace_back();
    }
    lives[known->second].programs.push_back(&process);
    lives[known->second].children.emplace_back();
    latest[process.pid] = known->second;
  }

  struct Visit {
    size_t life;
    size_t program;
    size_t depth;
  };
  std::vector<Visit> pending;
  const auto add = [&](const std::vector<size_t>& children, size_t depth) {
    for (size_t i = children.size(); i-- > 0;) pending.push_back({children[i], 0, depth});
  };
  add(roots, 0);
  std::vector<PlacedProcess> placed;
  while (!pending.empty()) {
    const auto [index, program, depth] = pending.back();
    pending.pop_back();
    const Life& life = lives[index];
    const bool is_replaced = program + 1 < life.programs.size();
    if (!is_replaced || !life.programs[program]->forked || !life.children[program].empty()) {
      placed.push_back({life.programs[program], depth});
    }
    if (is_replaced) pending.push_back({index, program + 1, depth});
    add(life.children[program], depth + 1);
  }
  return placed;
}

}  // namespace ftrace::reader
