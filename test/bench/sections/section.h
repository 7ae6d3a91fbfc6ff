// The parts of the benchmark. Making one offers its rows to the plan, and runs nothing.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "test/bench/harness/chart.h"
#include "test/bench/harness/plan.h"
#include "test/bench/harness/table.h"
#include "test/bench/harness/workloads.h"

namespace ftrace::bench {

struct Results {
  std::string markdown;
  std::vector<Panel> chart = {};
};

using Section = std::function<Results()>;

Section plan_machine(const Plan& plan);
Section plan_whole_programs(Plan& plan);
Section plan_call_cost(Plan& plan, const Workload& workload);
Section plan_python_hello(Plan& plan);
Section plan_waits(Plan& plan);
Section plan_system_calls(Plan& plan);
Section plan_values(Plan& plan);
Section plan_tracing_off(Plan& plan);
Section plan_fixed_costs(Plan& plan);
Section plan_unrebuilt(Plan& plan);
Section plan_reading(Plan& plan);
Section plan_mini_libc(Plan& plan);
Section plan_viewing(Plan& plan);

// Measures something, and adds its rows.
using Figures = std::function<void(RatioTable&)>;

inline Section ratio_section(const std::string& title, const std::vector<Figures>& figures) {
  return [title, figures] {
    RatioTable table(title);
    for (const Figures& measure : figures) measure(table);
    return Results{table.markdown()};
  };
}

// For memory that must not grow: the peak varies a little with where things are mapped.
inline const Target kFlat = at_most(1.1);

}  // namespace ftrace::bench
