// The files in COMMIT/ are shell sessions with that release. Today's tools must print the same.
//
// A line that starts with "$ " is a command, and the lines after it are its stdout and stderr.
// Empty lines and those that start with "#" are comments. transcript-tools has the helpers.

#include <algorithm>
#include <sstream>

#include "test/release/toolset.h"

namespace ftrace::test {
namespace {

namespace fs = std::filesystem;

struct Transcript {
  Release release;
  fs::path file;
};

void PrintTo(const Transcript& transcript, std::ostream* out) {
  *out << transcript.release.commit << "_" << transcript.file.stem().string();
}

std::vector<Transcript> transcripts() {
  std::vector<Transcript> all;
  for (const Release& release : releases()) {
    std::error_code has_none;
    for (const auto& file :
         fs::directory_iterator(source_path("test/release/" + release.commit), has_none)) {
      all.push_back({release, file});
    }
  }
  std::ranges::sort(all, {}, &Transcript::file);
  return all;
}

class Transcripts : public testing::TestWithParam<Transcript> {
 protected:
  static void replay(const Toolset& tools) {
    std::string script = ". \"$SOURCE/test/release/transcript-tools\"\n";
    std::string expected;
    std::istringstream lines(read_file(GetParam().file));
    for (std::string line; std::getline(lines, line);) {
      if (line.empty() || line.starts_with('#')) continue;
      expected += line + "\n";
      if (line.starts_with("$ "))
        script += "cat <<'END'\n" + line + "\nEND\n" + line.substr(2) + "\n";
    }
    const Launch launch = {
        .environment = {"SOURCE=" + source_path(""), "TOOLS=" + tools.prefix.string()}};
    EXPECT_EQ(Workspace().shell(script, launch).out, expected);
  }
};

TEST_P(Transcripts, HoldToday) { replay(todays_tools()); }

// This keeps anyone from editing a transcript to suit a change.
TEST_P(Transcripts, AreTrueOfTheirRelease) {
  const Release& release = GetParam().release;
  if (!release.is_built()) GTEST_SKIP() << release.reason_to_skip();
  replay(release.tools());
}

INSTANTIATE_TEST_SUITE_P(, Transcripts, testing::ValuesIn(transcripts()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace ftrace::test
