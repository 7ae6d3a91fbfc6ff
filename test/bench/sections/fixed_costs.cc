// What does not depend on how many calls a program makes: start-up, memory, size and compiling.

#include <filesystem>

#include "test/bench/harness/table.h"
#include "test/bench/harness/trial.h"
#include "test/bench/sections/section.h"
#include "test/support/workspace.h"

namespace ftrace::bench {
namespace {

// The program returns from main at once, so this bounds the time that it takes to get there.
Figures plan_start(Plan& plan, const std::string& figure, const std::string& program, int exit_code,
                   double allowed_ms) {
  return [=, path = plan.program(program), round_count = plan.rounds()](RatioTable& table) {
    Rounds rounds;
    const Trial& on =
        rounds.add({.words = {path, "--ftrace"}, .err = Sink::kNull, .exit_code = exit_code});
    const Trial& off = rounds.add({.words = {path}, .err = Sink::kNull, .exit_code = exit_code});
    const Finished logged = run({.words = {path, "--ftrace"}, .exit_code = exit_code});
    if (logged.err.find(" main\n") == std::string::npos) {
      throw std::runtime_error(program + " was not traced: " + logged.err);
    }
    rounds.run(3 * round_count);
    table.add(figure, (on.wall_ns - off.wall_ns) / 1e6, allowed_ms, "wall ms", at_most(1));
  };
}

Figures plan_memory(Plan& plan, const std::string& flag) {
  return [flag, program = plan.program("duktape-sleds")](RatioTable& table) {
    const auto peak_kib = [&](double calls) {
      const Words words = Words{program, flag} + kDuktape.arguments(kDuktape.requests_for(calls));
      return run({.words = words, .err = Sink::kNull}).peak_kib;
    };
    table.add("Duktape's memory with `" + flag + "`: 100 million calls / 1 million", peak_kib(1e8),
              peak_kib(1e6), "KiB", kFlat);
  };
}

Figures plan_size(Plan& plan) {
  return [hello = plan.program("hello-stripped")](RatioTable& table) {
    table.add("stripped hello world on the mini libc / 224 KiB",
              static_cast<double>(std::filesystem::file_size(hello)), 224 << 10, "bytes",
              at_most(1));
  };
}

Figures plan_compiling(Plan& plan) {
  plan.product("obj/toolchain.stamp");
  return [driver = test::built_path("bin/ftrace-cc"), source = plan.program("stb_image_write.c"),
          round_count = plan.rounds()](RatioTable& table) {
    const Words options = {"-O2", "-c", "-DSTB_IMAGE_WRITE_IMPLEMENTATION", source};
    Rounds rounds;
    const Trial& ours = rounds.add(Command{Words{driver} + options, {"FTRACE_CC=gcc"}});
    const Trial& plain = rounds.add(Command{Words{"gcc"} + options});
    rounds.run((round_count + 1) / 2);
    table.add("compiling stb's image writer: `ftrace-cc` / `gcc`", ours.cpu_ns / 1e6,
              plain.cpu_ns / 1e6, "CPU ms", at_most(1.1));
  };
}

}  // namespace

Section plan_fixed_costs(Plan& plan) {
  std::vector<Figures> figures;
  if (plan.wants({"fixed", "start"})) {
    constexpr int kUsage = 2;  // Duktape's shell, given no script
    figures = {
        plan_start(plan, "`--ftrace` delays Duktape, mini libc / 3 ms", "duktape-mini", kUsage, 3),
        plan_start(plan, "`--ftrace` delays Duktape, glibc / 3 ms", "duktape-sleds", kUsage, 3),
    };
  }
  if (plan.wants({"fixed", "functions"})) {
    figures.push_back(plan_start(plan, "`--ftrace` delays 100,000 C++ functions / 100 ms",
                                 "many-functions", 0, 100));
  }
  if (plan.wants({"fixed", "memory"})) {
    figures.push_back(plan_memory(plan, "--ftrace"));
    figures.push_back(plan_memory(plan, "--ftrace-stats"));
  }
  if (plan.wants({"fixed", "size"})) figures.push_back(plan_size(plan));
  if (plan.wants({"fixed", "compile"})) figures.push_back(plan_compiling(plan));
  return ratio_section("Start-up, memory, size and compiling", figures);
}

}  // namespace ftrace::bench
