// The benchmark that Cosmopolitan gives its figure for: Python's hello world, logged to /dev/null.

#include <algorithm>
#include <stdexcept>

#include "test/bench/harness/trial.h"
#include "test/bench/sections/section.h"

namespace ftrace::bench {

Section plan_python_hello(Plan& plan) {
  if (!plan.wants({"python"})) return [] { return Results(); };
  const Words hello = {plan.product("bench/sources/python3.11/python"), "-c", "print('hello')"};
  const Figures figures = [hello, round_count = plan.rounds()](RatioTable& table) {
    // Its first run also leaves the compiled modules for the others.
    if (run({hello}).out != "hello\n") throw std::runtime_error("Python did not say hello");
    const Words logged = hello + Words{"--ftrace"};
    const double calls = std::ranges::count(run({logged}).err, '\n');
    Rounds rounds;
    const Trial& on = rounds.add({.words = logged, .err = Sink::kNull});
    const Trial& off = rounds.add({.words = hello, .err = Sink::kNull});
    // It ends as soon as it has read its options.
    const Words version = {hello[0], "--version"};
    const Trial& start_on = rounds.add({.words = version + Words{"--ftrace"}, .err = Sink::kNull});
    const Trial& start_off = rounds.add({.words = version, .err = Sink::kNull});
    rounds.run(3 * round_count);
    table.add("the whole process, over its " + number_text(calls) + " calls / 35 ns",
              on.wall_ns / calls, 35, "wall ns", at_most(1));
    table.add("logged / untraced", on.wall_ns / 1e6, off.wall_ns / 1e6, "wall ms", {});
    table.add("the tracer's start-up / the untraced run",
              (start_on.wall_ns - start_off.wall_ns) / 1e6, off.wall_ns / 1e6, "wall ms", {});
  };
  return ratio_section("Python's hello world on the mini libc, logged to /dev/null", {figures});
}

}  // namespace ftrace::bench
