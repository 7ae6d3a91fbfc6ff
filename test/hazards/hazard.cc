#include "test/hazards/hazard.h"

#include <algorithm>
#include <utility>

namespace ftrace::test {
namespace {

// `inside`, within `levels` of `opening`, which leaves `open` parentheses to close.
std::string nested(const std::string& opening, size_t open, size_t levels,
                   const std::string& inside) {
  std::string text;
  for (size_t i = 0; i < levels; i++) text += opening;
  return text + inside + std::string(open * levels, ')');
}

}  // namespace

const std::vector<Hazard>& hazards() {
  static const std::vector<Hazard> all = {
      {.source = "abrupt_exit.c",
       .tree = "main(finish(leave))",
       .recorded_tree = "?(doomed(last_words)) | main(finish(leave))",
       .callers = {{"doomed", {"main"}}},
       .last_threads = {}},
      {.source = "all_registers.c",
       .tree = "?(leaf) | leaf | main(hop(leaf)*10000)",
       .callers = {{"leaf", {"main"}}}},
      {.source = "alternate_stacks.c",
       .tree = "main(use_stack(interrupted(on_signal(note) carry_on) interrupted(on_signal(note)) "
               "landed)*3)"},
      {.source = "before_libc.c",
       .calls = {{{"early"}, "step", 1}, {{"main"}, "chosen", 1}},
       .unfit = kMusl,
       .before_constructors = "earliest"},
      {.source = "cancellation.c",
       .calls = {{{"main"}, "cancel", 21},
                 {{"sleeper"}, "wait_for_ever", 1},
                 {{"sleeper"}, "clean_up", 1},
                 {{"spinner"}, "clean_up", 20}},
       .unfit = kMini | kMusl,
       .cuts_calls_short = true,
       .varying = {"spin"}},
      // musl does not unwind: it runs the handlers from where the thread was cancelled.
      {.source = "cancellation.c",
       .calls = {{{"main"}, "cancel", 21},
                 {{"sleeper"}, "wait_for_ever", 1},
                 {{"wait_for_ever"}, "clean_up", 1},
                 {{"spinner", "spin"}, "clean_up", 20}},
       .needs = kMusl,
       .cuts_calls_short = true,
       .varying = {"spin", "clean_up"}},
      {"close_all_fds.c", "main(shed_descriptors serve*50000 stray_bytes)"},
      {"cold_and_clones.c",
       "main([screen weigh]*4 screen(complain) [weigh screen]*4 weigh "
       "screen(complain) weigh)"},
      {"conditional_tail_calls.c", "main([choose choose(leaf) unless_zero unless_zero(leaf)]*3)"},
      {.source = "context_switch.c",
       .tree =
           "main(resume(fiber(produce yield))*2 resume(?(produce yield))*4 resume*2 afterwards)",
       .unfit = kMusl,
       .callers = {{"produce", {"main", "resume", "fiber"}}},
       .open_at_yields = 16},
      {.source = "coroutines.cpp",
       .calls = {{{"main"}, "resume", 3},
                 {{"^"}, "resume", 1},
                 {{"count_to.actor", "count_to.resume"}, "produce", 3},
                 {{"main"}, "afterwards", 1}}},
      {"deep_recursion.c", "main(" + nested("dive(", 1, 3000, "bottom") + " afterwards)"},
      {.source = "every_instruction.c",
       .calls = {{{"main"}, "attempt", 250},
                 {{"attempt"}, "victim", 125},
                 {{"attempt", "victim", "doomed"}, "intruder", 250},
                 {{"intruder"}, "inner", 250},
                 {{"attempt"}, "afterwards", 250}},
       .cuts_calls_short = true,
       .varying = {"doomed", "intruder", "inner"}},
      {"exception_unwind.cpp", "main(attempt(relay(fail release) recover)*3 afterwards)"},
      {.source = "fork_among_threads.c",
       .tree = "20 x ?(?(in_child)) | 2 x busy(work*30000) | forker(split*20) | main",
       .callers = {{"in_child", {"forker", "split"}}}},
      {.source = "fork_and_vfork.c",
       .tree = "?(?(child_leave)) | ?(?(child_work)) | main(prepare via_fork via_vfork afterwards)",
       .callers = {{"child_leave", {"main", "via_vfork"}}, {"child_work", {"main", "via_fork"}}},
       .in_vfork_child = "child_leave"},
      {"live_scratch_registers.c", "main(juggle(bump*30000))"},
      {.source = "log_cannot_grow.c",
       .calls = {{{"main", "?"}, "afterwards", 1}},
       .may_lose_calls = true,
       .varying = {"step"}},
      {"long_template_name.cpp", "main(count_all<...> measure<...> afterwards)"},
      {"longjmp_depth.c", "main(guarded(descend(bail) landed)*50 afterwards)"},
      {"odd_frames.c",
       "main(huge(touch*2) growing(touch*5) shrinking(touch*5) sort(compare) distance_to)"},
      {.source = "outside_main.cpp",
       .calls = {{{"early"}, "mark", 1},
                 {{"worker"}, "mark", 1},
                 {{"^"}, "key_cleanup", 1},
                 {{"key_cleanup"}, "mark", 1},
                 {{"^"}, "at_exit", 1},
                 {{"at_exit"}, "mark", 1},
                 {{"Global::~Global"}, "mark", 1},
                 {{"^"}, "late", 1},
                 {{"late"}, "mark", 1}}},
      {.source = "own_allocator.c", .calls = {{{"worker"}, "work", 5000}}},
      {.source = "own_state.c",
       .tree = "main(show_signals*2 on_signal*2 show_signals)",
       .survived_signal = "SIGABRT "},
      {.source = "plugin_reload.c",
       .tree = "main(run_plugin(plugin_entry(apple)) run_plugin(plugin_entry(melon)) "
               "run_plugin(plugin_entry(apple)))",
       .unfit = kStatic | kMini,
       .plugins = 2},
      {"return_registers.c", "main([extended extended_pair wide two_doubles big total]*20000)"},
      {.source = "signal_storm.c",
       .calls = {{{"main"}, "step", 100000},
                 {{"main", "step"}, "on_tick", 200},
                 {{"on_tick"}, "count_tick", 200}},
       .varying = {"on_tick", "count_tick"}},
      {"small_thread_stack.c", "main | worker(near_limit(leaf*20000))"},
      // `ftrace run` goes on into the programs that it starts. test/run checks that.
      {.source = "spawn_and_exec.c",
       .tree = "2 x ?(?(become)) | main(via_spawn*2 via_system via_vfork*2 fail_to_exec hand_over)",
       .unfit = kUnrebuilt,
       .callers = {{"become", {"main", "via_vfork"}}},
       .last_threads = {},
       .in_vfork_child = "become"},
      // A chain of tail calls nests for 32 levels, and then each takes the place of the last.
      {.source = "tail_calls.c",
       .tree = "main(" + nested("ping(pong(", 2, 15, "ping([pong ping]*984 pong)") + " afterwards)",
       .never_skipped = {"ping", "pong"}},
      {.source = "thread_endings.c",
       .tree = "heir(work) | main | 100 x quitter(quit) | 100 x returner(work) | sleeper(work)",
       .last_threads = {"heir", "sleeper"}},
      {"vector_args.c", __builtin_cpu_supports("avx") ? "main(drive(blend*50000))" : "main"},
  };
  return all;
}

std::set<std::string> expected_names(const Hazard& hazard) {
  std::set<std::string> names = {"main"};
  std::string name;
  for (const char c : hazard.tree + " " + hazard.recorded_tree + " ") {
    if (std::string_view(" ()[]*").find(c) == std::string_view::npos) {
      name += c;
    } else {
      names.insert(std::exchange(name, ""));
    }
  }
  for (const Calls& calls : hazard.calls) {
    names.insert(calls.callers.begin(), calls.callers.end());
    names.insert(calls.callee);
  }
  return names;
}

bool is_counted(const Hazard& hazard, const std::string& name) {
  return !hazard.tree.empty() || std::ranges::count(hazard.calls, name, &Calls::callee) != 0;
}

}  // namespace ftrace::test
