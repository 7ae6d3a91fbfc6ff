// The programs in programs/, each of which stands for a kind of fault, and what their traces hold.
#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace ftrace::test {

enum Toolchain : unsigned {
  kPie = 1,
  kNoPie = 2,
  kStatic = 4,
  kMini = 8,
  kClang = 16,
  kUnrebuilt = 32,
  kMusl = 64
};

// `callee` is called `times` times directly under any of `callers`, or anywhere if that is empty.
struct Calls {
  std::set<std::string> callers;
  std::string callee;
  size_t times;
};

struct Hazard {
  std::string source;
  // As CallLog::tree() spells it. Empty where timing or the compiler decides a part of it.
  std::string tree = {};
  std::vector<Calls> calls = {};
  // Where a recording holds more than a buffered log can.
  std::string recorded_tree = {};
  // The toolchains that lack what it needs.
  unsigned unfit = 0;
  // The one toolchain for which this entry is, or 0.
  unsigned needs = 0;
  // What it keeps from being written may be lost, if that is reported.
  bool may_lose_calls = false;
  // A call may be abandoned inside its sled, when one output has it and another not yet.
  bool cuts_calls_short = false;
  // The libraries plugin_1.so and so on, which are built from the same source.
  int plugins = 0;
  // The functions whose number of calls, or whose callers, differ from run to run.
  std::set<std::string> varying = {};
  // The real callers where `tree` has "?". For a function, it lists the calls that are open above
  // it.
  std::map<std::string, std::vector<std::string>> callers = {};
  // The first function of each thread that lives when the destructors run. None if they never do.
  std::vector<std::string> last_threads = {"main"};
  // What a child of vfork calls. It shares its parent's memory, so even an attach traces it.
  std::string in_vfork_child = {};
  // A function that runs before the constructors, and so before a test can attach.
  std::string before_constructors = {};
  // The start of the line that a ring has for a crash signal that the program survives.
  std::string survived_signal = {};
  // The functions without whose sleds the runtime cannot tell who the callers of the rest are.
  std::set<std::string> never_skipped = {};
  // How many calls are open when a fiber yields. --ftrace-min keeps them, however short they prove.
  size_t open_at_yields = 0;
};

const std::vector<Hazard>& hazards();

// The functions that its tree and its calls name.
std::set<std::string> expected_names(const Hazard& hazard);
// Whether every run calls the function equally often.
bool is_counted(const Hazard& hazard, const std::string& name);

}  // namespace ftrace::test
