// The assembler wrapper. A compiler finds it as `as` through the drivers' -B option. It puts the
// sleds into the compiler's output and hands that to the real assembler.

#include <unistd.h>

#include <cstdio>
#include <exception>
#include <stdexcept>

#include "tool/assembler/clang_assembler.h"
#include "tool/assembler/real_assembler.h"
#include "tool/assembler/rewrite.h"
#include "tool/system/files.h"
#include "tool/system/programs.h"

namespace ftrace::assembler {
namespace {

using system::Words;

void replace_standard_input(std::string_view text) {
  const int descriptor = system::memory_file(text);
  dup2(descriptor, STDIN_FILENO);
  close(descriptor);
}

// GCC ends the command with `-o OBJECT`, then the input unless that comes through a pipe.
void rewrite_input(Words& command) {
  const size_t size = command.size();
  const bool has_operand = size >= 4 && command[size - 3] == "-o";
  if (has_operand && command.back() != "-") {
    // Anything but a plain file can be read only once, and the assembler reports what is missing.
    if (!std::filesystem::is_regular_file(command.back())) return;
    if (const auto rewritten = add_sleds(system::read_file(command.back()))) {
      replace_standard_input(*rewritten);
      command.pop_back();
    }
  } else if (has_operand || (size >= 3 && command[size - 2] == "-o")) {
    const std::string input = system::read_all(STDIN_FILENO, "the compiler's output");
    const auto rewritten = add_sleds(input);
    replace_standard_input(rewritten ? *rewritten : input);
  }
}

// clang ends the command with `-o OBJECT INPUT`.
Words rewrite_for_clang(const std::string& clang, const Words& command) {
  std::string assembly = add_return_sites(system::read_file(command.back()));
  if (leaves_intel_syntax_on(assembly)) throw std::runtime_error(".intel_syntax is left on");
  drop_partial_checksums(assembly);
  replace_standard_input(assembly);
  return clang_assembler_command(clang, {command.begin() + 1, command.end() - 3}, command.end()[-2],
                                 assembly);
}

Words real_command(Words command) {
  const std::string clang = system::environment(kClangVariable);
  // clang 19 puts its -g options last. Its text has the debug information already.
  Words shorter = command;
  while (shorter.size() > 4 && shorter.back().starts_with("-g")) shorter.pop_back();
  if (!clang.empty() && shorter.size() >= 4 && shorter.end()[-3] == "-o") {
    return rewrite_for_clang(clang, shorter);
  }
  command.at(0) = find_real_assembler();
  rewrite_input(command);
  return command;
}

}  // namespace
}  // namespace ftrace::assembler

int main(int argc, char** argv) {
  try {
    ftrace::system::become(ftrace::assembler::real_command({argv, argv + argc}));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "ftrace's assembler wrapper: error: %s\n", error.what());
    return 1;
  }
}
