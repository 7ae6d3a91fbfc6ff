// The program behind `make bench`.
//
//   bench needs ONLY ROUNDS RELEASE   lists the files that the run needs, in the build folder
//   bench run ONLY ROUNDS RELEASE     prints the tables, and saves them and the chart in its bench/

#include <fmt/format.h>
#include <malloc.h>

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

#include "test/bench/harness/trial.h"
#include "test/bench/sections/section.h"
#include "test/support/workspace.h"
#include "tool/system/files.h"

namespace ftrace::bench {
namespace {

int parse_rounds(const char* text) {
  char* end = nullptr;
  const long rounds = strtol(text, &end, 10);
  if (*end == '\0' && rounds >= 1 && rounds <= 10'000) return rounds;
  throw std::runtime_error(fmt::format("ROUNDS is \"{}\"; it must be from 1 to 10000", text));
}

std::vector<Section> plan_sections(Plan& plan) {
  std::vector<Section> sections = {
      plan_machine(plan),
      plan_whole_programs(plan),
      plan_call_cost(plan, kRecursion),
      plan_call_cost(plan, kDuktape),
      plan_python_hello(plan),
      plan_waits(plan),
      plan_system_calls(plan),
      plan_values(plan),
      plan_tracing_off(plan),
      plan_fixed_costs(plan),
      plan_unrebuilt(plan),
      plan_reading(plan),
      plan_viewing(plan),
      plan_mini_libc(plan),
  };
  plan.check_choices();
  return sections;
}

void save(const char* name, const std::string& contents) {
  const std::string path = test::built_path(name);
  system::write_file(path, contents);
  fmt::print("Wrote {}\n", path);
}

void run_sections(std::vector<Section>& sections) {
  catch_interrupts();
  unsetenv("FTRACE");
  const test::Workspace workspace;
  std::filesystem::current_path(workspace.directory());
  setenv("XDG_CACHE_HOME", workspace.path("cache").c_str(), 1);
  unsetenv("DEBUGINFOD_URLS");

  std::string markdown;
  std::vector<Panel> chart;
  for (Section& section : sections) {
    clear_output();
    const Results results = section();
    section = nullptr;  // which stops any daemon that it started
    malloc_trim(0);     // A child's peak memory is never less than what we have when it is forked.
    show_progress("");
    fmt::print("{}", results.markdown);
    fflush(stdout);
    markdown += results.markdown;
    chart.insert(chart.end(), results.chart.begin(), results.chart.end());
  }
  markdown.pop_back();  // the empty line after the last table
  save("bench/results.md", markdown);
  if (!chart.empty()) save("bench/performance.svg", chart_svg(chart));
}

}  // namespace
}  // namespace ftrace::bench

int main(int argc, char** argv) try {
  using namespace ftrace::bench;
  const std::string action = argc == 5 ? argv[1] : "";
  if (action != "needs" && action != "run") {
    throw std::runtime_error("usage: bench needs|run ONLY ROUNDS RELEASE");
  }
  Plan plan(argv[2], parse_rounds(argv[3]), argv[4]);
  std::vector<Section> sections = plan_sections(plan);
  if (action == "run") {
    run_sections(sections);
  } else {
    for (const std::string& file : plan.needed()) puts(file.c_str());
  }
  return 0;
} catch (const std::exception& error) {
  fprintf(stderr, "bench: %s\n", error.what());
  return 1;
} catch (const ftrace::bench::Interrupted&) {
  return 130;
}
