// The manual's list of system calls is the runtime's.

#include <regex>
#include <set>

#include "test/runtime/traced.h"

namespace ftrace::test {
namespace {

void add_matches(const std::string& text, const std::regex& pattern, std::set<std::string>& names) {
  for (std::sregex_iterator match(text.begin(), text.end(), pattern), end; match != end; ++match) {
    names.insert((*match)[1]);
  }
}

TEST(SystemCalls, TheManualListsEachThatTheRuntimeMakes) {
  std::set<std::string> made;
  add_matches(shell("grep -rho 'SYS_[a-z0-9_]*' " + source_path("ftrace")).out,
              std::regex("SYS_(\\w+)"), made);
  const std::string manual = read_file(source_path("docs/sandboxes.md"));
  std::set<std::string> listed;
  add_matches(manual.substr(manual.find("| When | System calls |")), std::regex("`(\\w+)`"),
              listed);
  EXPECT_EQ(listed, made);
}

}  // namespace
}  // namespace ftrace::test
