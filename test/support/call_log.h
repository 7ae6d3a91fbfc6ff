// Reads a call log strictly, sharing no code with what wrote it, and spells its calls as trees.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace ftrace::test {

struct CallLine {
  std::string kind;  // FUN, RET, MRK or SYS
  uint64_t pid = 0;
  uint64_t tid = 0;
  uint64_t nanoseconds = 0;
  uint64_t stack_bytes = 0;
  uint64_t depth = 0;
  std::string text;
};

class CallLog {
 public:
  // Throws at a line that is torn or misaligned, and where a thread's time runs backwards.
  explicit CallLog(std::string_view text);
  // A log of lines that a test has picked or changed.
  static CallLog of(std::vector<CallLine> lines);

  const std::vector<CallLine>& lines() const { return lines_; }
  // The lines that are not the log's, such as messages, each with its newline.
  const std::string& other_text() const { return other_text_; }

  // The first line with this text. Throws if there is none.
  const CallLine& first(std::string_view text) const;
  size_t count(std::string_view text) const;
  std::set<uint64_t> pids() const;
  // How often each {caller, callee} occurs. "^" calls the outermost, and "?" is a caller that has
  // no line, as in a forked child.
  std::map<std::pair<std::string, std::string>, size_t> edges() const;

  // Keeps only the calls of these functions. The callees of the others move up.
  CallLog only(const std::set<std::string>& names) const;

  // Callees follow their caller in parentheses, repeats are folded, and markers are in braces:
  //   main(load step*3 [send(pack) wait]*2 {done 7})
  // Threads are sorted by their trees, with " | " between them; equal ones are "2 x worker".
  std::string tree() const;

 private:
  CallLog() = default;

  std::vector<CallLine> lines_;
  std::string other_text_;
};

}  // namespace ftrace::test
