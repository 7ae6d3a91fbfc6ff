// What the tarball holds: its libraries, their notices, and a manual whose links all lead
// somewhere.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cctype>
#include <filesystem>
#include <set>
#include <sstream>
#include <vector>

#include "test/driver/terminal.h"

namespace ftrace::test {
namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Lines = std::vector<std::string>;

// Has the tarball unpacked in tree/.
struct Unpacked : Terminal {
  Unpacked() {
    type("mkdir tree; tar -C tree --strip-components=1 -xzf '" +
         built_path("ftrace-" FTRACE_VERSION "-linux-x86_64.tar.gz") + "'");
  }
};

const Terminal& unpacked() {
  static const Unpacked terminal;
  return terminal;
}

Lines lines_of(const std::string& text) {
  std::istringstream stream(text);
  Lines lines;
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

Lines lines_from(const std::string& command) { return lines_of(unpacked().type(command)); }

constexpr char kPrograms[] = "find tree -type f -perm -u+x -exec grep -L '^#!/bin/' {} +";

TEST(Contents, OnlyGlibcIsTakenFromTheSystem) {
  const Lines outside = lines_from(
      "ldd tree/lib/ftrace/ftrace-* | awk '$2 == \"=>\" && $3 !~ /\\/tree\\// { print $1 }'");
  EXPECT_THAT(outside, Contains("libc.so.6"));
  EXPECT_THAT(outside, testing::Each(testing::AnyOf("libc.so.6", "libm.so.6")));
  EXPECT_FALSE(fs::exists(unpacked().path("tree/lib/ftrace/libs/libc.so.6")));
  EXPECT_THAT(unpacked().type("LD_DEBUG=libs tree/bin/ftrace --version 2>&1"),
              testing::AllOf(HasSubstr("/libc.so.6"), testing::Not(HasSubstr("ftrace/glibc"))));
}

TEST(Contents, TheDebuginfodClientIsLoadedFromTheTree) {
  // The server is an empty folder.
  unpacked().type("gcc -s -Wl,--build-id calls.c -o stripped; mkdir server");
  const Outcome outcome = unpacked().attempt(
      "LD_DEBUG=libs DEBUGINFOD_CACHE_PATH=$PWD/cache DEBUGINFOD_URLS=file://$PWD/server "
      "tree/bin/ftrace functions stripped 2>&1 | sed -n 's/.*calling init: //p'");
  const Lines loaded = lines_of(outcome.out);
  EXPECT_THAT(loaded, Contains(testing::EndsWith("tree/lib/ftrace/libs/libdebuginfod.so.1")));
  EXPECT_THAT(loaded,
              testing::Each(testing::ContainsRegex("/tree/|/(ld-linux|libc|libm|libresolv)[.-]")));
}

TEST(Contents, NoProgramHasGlibcInIt) {
  // Every static link with glibc has the names of its tunables.
  const std::string search = "grep -l glibc.malloc ";
  ASSERT_EQ(unpacked().type("gcc -static -s calls.c -o static; " + search + "static"), "static\n");
  EXPECT_THAT(lines_from(kPrograms), Contains("tree/lib/ftrace/gcc/as"));
  EXPECT_THAT(lines_from(search + "$(" + kPrograms + ")"),
              testing::Each(testing::StartsWith("tree/lib/ftrace/glibc/")));
}

TEST(Contents, TheStaticProgramsHaveNoTracer) {
  EXPECT_EQ(unpacked().type("FTRACE=--ftrace tree/bin/ftrace-cc -c calls.c"), "");
  unpacked().type("gcc calls.c; tree/bin/ftrace run --ftrace-out=log --ftrace-under=main ./a.out");
  EXPECT_EQ(call_tree(unpacked().read("log")), kCallsTree);
}

TEST(Contents, EachPartOfOthersHasItsNotice) {
  const std::string enter = "cd tree/share/doc/ftrace/notices; ";
  EXPECT_EQ(lines_from(enter + "awk '$1 ~ /[.]so/ { print $1 }' index.txt | sort"),
            lines_from("cd tree/lib/ftrace; { ls libs; ls glibc; } | sort"));
  EXPECT_THAT(lines_from(enter + "awk '$1 == \"built-in\" { print $3 }' index.txt"),
              testing::IsSupersetOf({"musl", "cli11", "protozero", "nlohmann-json3", "libiberty"}));
  for (const std::string& package : lines_from(enter + "awk 'NR > 1 { print $2 }' index.txt")) {
    EXPECT_THAT(unpacked().read("tree/share/doc/ftrace/notices/" + package + ".txt"),
                testing::ContainsRegex("[Cc]opyright"));
  }
  EXPECT_THAT(lines_from(enter + "ls common-licenses"),
              testing::IsSupersetOf({"Apache-2.0", "GPL-3", "LGPL-2.1", "LGPL-3"}));
}

// The lines of a page that are not in a block of code.
Lines prose_of(const fs::path& page) {
  Lines prose;
  bool is_code = false;
  for (const std::string& line : lines_of(read_file(page))) {
    if (line.starts_with("```")) is_code = !is_code;
    if (!is_code) prose.push_back(line);
  }
  return prose;
}

std::set<std::string> anchors_in(const fs::path& page) {
  std::set<std::string> anchors;
  for (const std::string& line : prose_of(page)) {
    if (!line.starts_with('#')) continue;
    std::string anchor;
    for (const unsigned char c : line.substr(line.find(' ') + 1)) {
      if (c == ' ') anchor += '-';
      if (isalnum(c) != 0 || c == '-' || c == '_') anchor += static_cast<char>(tolower(c));
    }
    anchors.insert(anchor);
  }
  return anchors;
}

Lines dead_links_in(const fs::path& page) {
  Lines dead;
  for (const std::string& line : prose_of(page)) {
    bool is_code = false;
    for (size_t at = 0; at < line.size(); at++) {
      if (line[at] == '`') is_code = !is_code;
      if (is_code || line.compare(at, 2, "](") != 0) continue;
      const std::string link = line.substr(at + 2, line.find(')', at) - at - 2);
      if (link.starts_with("https://")) continue;
      const size_t hash = link.find('#');
      const fs::path target = hash == 0 ? page : page.parent_path() / link.substr(0, hash);
      const bool has_anchor = hash != std::string::npos;
      if (!fs::exists(target) ||
          (has_anchor && !anchors_in(target).contains(link.substr(hash + 1))))
        dead.push_back(link);
    }
  }
  return dead;
}

TEST(Links, AMissingFileOrHeadingIsDead) {
  const Workspace space;
  space.write("other.md", "## The `--libc` flag\n```\n# Comment\n```\n");
  EXPECT_THAT(dead_links_in(space.write(
                  "page.md",
                  "# Top\n[a](#top) [b](other.md#the---libc-flag) `f[0](x)` [c](gone.md)\n"
                  "[d](other.md#comment) [e](#bottom)\n")),
              ElementsAre("gone.md", "other.md#comment", "#bottom"));
}

TEST(Links, NoneIsDeadInTheInstalledManual) {
  const Lines pages = lines_from("find tree -name '*.md'");
  EXPECT_THAT(pages, Contains("tree/share/doc/ftrace/docs/tracing.md"));
  for (const std::string& page : pages)
    EXPECT_THAT(dead_links_in(unpacked().path(page)), IsEmpty()) << page;
}

TEST(Links, TheManPagesNameFilesThatAreInstalled) {
  const Lines files =
      lines_from("grep -rhoE 'share/doc/[a-z/\\-]*[.]md' tree/share/man | tr -d '\\\\'");
  EXPECT_THAT(files, Contains("share/doc/ftrace/docs/api.md"));
  for (const std::string& file : files)
    EXPECT_TRUE(fs::exists(unpacked().path("tree/" + file))) << file;
}

}  // namespace
}  // namespace ftrace::test
