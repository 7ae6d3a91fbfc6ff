// The fixture of the tests that run the `ftrace` tool.
#pragma once

#include <gmock/gmock.h>

#include <sstream>
#include <string>
#include <vector>

#include "ftrace/format/log_line.h"
#include "test/reader/builder.h"
#include "test/support/workspace.h"

namespace ftrace::test {

using recording::Ending;
using recording::StackReason;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

using Lines = std::vector<std::string>;

inline Lines lines_of(const std::string& text) {
  Lines lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

// The indent and the name of each line of a call log.
inline Lines names_in(const std::string& log) {
  Lines names = lines_of(log);
  for (std::string& line : names) line.erase(0, kIndentStart);
  return names;
}

// main 0..1000
//   serve 100..900
//     handle 200..300 (parse 210..230), handle 400..800 (parse 410..440, lookup 500..700)
inline Events two_requests() {
  Events events;
  events.enter(kMain, 0).enter(kServe, 100);
  events.enter(kHandle, 200).call(kParse, 210, 230).exit(300);
  events.enter(kHandle, 400).call(kParse, 410, 440).call(kLookup, 500, 700).exit(800);
  return events.exit(900).exit(1000);
}

class ReaderTest : public testing::Test {
 protected:
  // Saves the file that the functions below read, as "run".
  void given(const Recording& recording) { given(recording.bytes()); }
  void given(const Events& events) { given(Recording().events(events)); }
  void given(const std::string& bytes) { work.write("run", bytes); }

  Outcome ftrace(const std::string& command, const Arguments& flags = {}) const {
    Arguments arguments = {built_path("bin/ftrace"), command, "run"};
    arguments.insert(arguments.end(), flags.begin(), flags.end());
    return work.run(arguments);
  }

  // A command line in which `ftrace` is the tool.
  Outcome shell(const std::string& command) const {
    return work.shell("PATH='" + built_path("bin") + "':$PATH; " + command);
  }

  void expect_no_warning(const Outcome& outcome) const {
    EXPECT_THAT(outcome.err,
                testing::MatchesRegex(has_many_calls ? "(ftrace: the tracer took [^\n]*\n)?" : ""));
  }

  // The output of a command that must succeed with no warning.
  std::string output(const std::string& command, const Arguments& flags = {}) const {
    const Outcome outcome = ftrace(command, flags);
    EXPECT_EQ(outcome.exit_code, 0);
    expect_no_warning(outcome);
    return outcome.out;
  }

  // Then the reader also says what share of the run was the tracer's.
  bool has_many_calls = false;

  Lines logged(const Arguments& flags = {}) const { return names_in(output("log", flags)); }

  // "function,calls,total,self,p50,p99,max", by name.
  Lines rows(Arguments flags = {}) const {
    flags.insert(flags.end(), {"--format=csv", "--sort=name"});
    Lines lines = lines_of(ftrace("report", flags).out);
    if (!lines.empty()) lines.erase(lines.begin());
    return lines;
  }

  Workspace work;
};

}  // namespace ftrace::test
