// The man pages name everything that the programs and the header offer.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>
#include <sstream>

#include "test/driver/terminal.h"

namespace ftrace::test {
namespace {

using testing::Contains;
using testing::IsSupersetOf;

using Names = std::set<std::string>;

constexpr char kOption[] = "--[a-z]+(-[a-z]+)*";

// The matches of an extended regular expression in a command's output.
Names matches(const Terminal& terminal, const std::string& command, const std::string& pattern) {
  std::istringstream lines(
      terminal.type("set -o pipefail; { " + command + "; } | grep -oE -e '" + pattern + "'"));
  Names names;
  for (std::string line; std::getline(lines, line);) names.insert(line);
  return names;
}

// The command that prints a page as plain text, and warns of any fault in it.
std::string render(const std::string& page) {
  const std::string path =
      page == "ftrace.7" ? built_path("share/man/man7/" + page) : source_path("docs/man/" + page);
  return "groff -ww -man -Tascii -P-cbou -rLL=500n -rHY=0 '" + path + "'";
}

void expect_page_covers(const Terminal& terminal, const std::string& page,
                        const std::string& command, const std::string& pattern,
                        const std::string& example) {
  const Names offered = matches(terminal, command, pattern);
  EXPECT_THAT(offered, Contains(example));
  EXPECT_THAT(matches(terminal, render(page), pattern), IsSupersetOf(offered));
}

TEST(ManPages, NameEveryOptionOfTheDrivers) {
  expect_page_covers(Terminal(), "ftrace-cc.1", "FTRACE_CC=true ftrace-cc --help",
                     "--libc=[a-z]+|FTRACE_[A-Z]+", "--libc=mini");
}

TEST(ManPages, DescribeExactlyTheRunTimeFlags) {
  const Terminal terminal;
  const Names flags =
      matches(terminal, "ftrace-cc --libc=mini calls.c; ./a.out --ftrace-help 2>&1", kOption);
  EXPECT_THAT(flags, IsSupersetOf({"--ftrace-record", "--strace"}));
  EXPECT_EQ(matches(terminal, render("ftrace.7") + " | grep '^ *--'", kOption), flags);
}

TEST(ManPages, NameEveryCommandAndOptionOfTheReader) {
  const Terminal terminal;
  const std::string list = "ftrace --help | sed -nE '/^Subcommands/,/^$/s/^  ([a-z]+) .*/\\1/p'";
  expect_page_covers(terminal, "ftrace.1", list + " | sed 's/^/ftrace /'", "ftrace [a-z]+",
                     "ftrace tree");
  expect_page_covers(terminal, "ftrace.1",
                     "for command in $(" + list + "); do ftrace $command --help; done", kOption,
                     "--lines");
}

TEST(ManPages, NameAllOfTheApi) {
  expect_page_covers(Terminal(), "ftrace.3",
                     "grep -v '^#include' '" + built_path("include/ftrace.h") + "'",
                     "\\<(ftrace|FTRACE)_[A-Za-z_]*[A-Za-z]\\>", "FTRACE_MARK");
}

}  // namespace
}  // namespace ftrace::test
