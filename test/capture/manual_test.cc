// Runs the commands of docs/values.md, and holds their output against the page's.

#include <filesystem>
#include <regex>
#include <sstream>

#include "test/capture/capture_test.h"

namespace ftrace::test {
namespace {

// Times, ids and addresses differ between runs, and so does the columns' width.
std::string without_numbers(const std::string& text) {
  static const std::regex kNumber("0x[0-9a-f]+|[0-9][0-9.,']*([num]?s\\b)?");
  static const std::regex kSpaces(" +");
  return std::regex_replace(std::regex_replace(" " + text, kNumber, "N"), kSpaces, " ");
}

using ValuesPage = Traced;

TEST_F(ValuesPage, ShowsWhatItsCommandsPrint) {
  std::filesystem::create_directory(path("o"));
  std::filesystem::create_directory_symlink(built_path(""), path("o/opt"));
  std::istringstream page(read_file(source_path("docs/values.md")));
  std::string output;
  int commands = 0;
  bool is_output = false;
  for (std::string line; std::getline(page, line);) {
    if (line.starts_with("$ ")) {
      const Launch launch = {
          .environment = {"PATH=" + built_path("bin") + ":/usr/bin:/bin", "LC_ALL=C"}};
      output.clear();
      std::istringstream printed(shell("exec 2>&1; " + line.substr(2), launch).out);
      for (std::string each; std::getline(printed, each);) output += without_numbers(each) + "\n";
      commands++;
      is_output = true;
    } else if (line == "```") {
      is_output = false;
    } else if (is_output && line != "..." && line.find("went to") == std::string::npos) {
      // On a busy machine, the slowest request may be one that was only preempted.
      EXPECT_THAT(output, testing::HasSubstr(without_numbers(line) + "\n"));
    }
  }
  EXPECT_EQ(commands, 6);
}

}  // namespace
}  // namespace ftrace::test
