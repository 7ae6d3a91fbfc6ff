#include "tool/driver/clang_route.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "tool/assembler/clang_assembler.h"
#include "tool/driver/compile_options.h"
#include "tool/driver/vocabulary.h"
#include "tool/system/files.h"

namespace ftrace::driver {
namespace {

// Whether the option chooses an assembler, or would mean something else if the code went as text.
bool needs_clangs_own_route(std::string_view option) {
  // clang-format off
  constexpr std::string_view kPrefixes[] = {
      // These are for the code that clang's assembler writes.
      "-masm=intel", "-mbranches-within", "-malign-branch", "-mpad-max-prefix-size", "-x86-align",
      "-x86-pad", "-x86-branches-within", "-mrelax-all", "-mno-relax-all", "-mincremental-linker",
      "-mno-incremental-linker", "-fembed-bitcode", "-fbasic-block-sections", "-gdwarf64",
      "-gsplit-dwarf=single",
      // These would name the temporary text, or write a file beside it.
      "-MJ", "-gen-cdb-fragment-path", "-ftime-trace", "-fproc-stat-report",
  };
  // clang-format on
  return option.ends_with("integrated-as") ||
         std::ranges::any_of(kPrefixes, [&](auto prefix) { return option.starts_with(prefix); });
}

bool can_be_repeated(const Request& request) {
  return std::ranges::none_of(request.sources, is_stream) &&
         !(request.output_index && is_stream(request.arguments[*request.output_index]));
}

}  // namespace

std::optional<Additions> through_wrapper(const Job& job, Additions additions) {
  const Request& request = job.request;
  if (job.family != Family::kClang || request.sources.empty() || request.stage < Stage::kObject ||
      request.uses_lto || request.has_assembly_source || !can_be_repeated(request) ||
      std::ranges::any_of(request.arguments, needs_clangs_own_route)) {
    return std::nullopt;
  }
  add_wrapper(job, additions);
  system::append(additions.before, {"-fno-integrated-as", "-faddrsig"});
  // clang will not see that its messages are for a terminal.
  if (isatty(STDERR_FILENO) != 0 && system::environment("TERM") != "dumb") {
    additions.before.emplace_back("-fcolor-diagnostics");
  }
  return additions;
}

std::optional<system::Finished> try_through_wrapper(const Job& job, const Words& command) {
  const Words clangs = system::find_programs(job.compiler.command.back());
  if (clangs.empty()) return std::nullopt;
  setenv(assembler::kClangVariable, clangs.front().c_str(), 1);
  const int messages = system::memory_file("");
  system::Finished finished = system::run(command, messages);
  unsetenv(assembler::kClangVariable);
  const std::string text = system::read_file(system::descriptor_path(messages));
  close(messages);
  // The assembler's diagnostics would point into the assembly text, and not into the user's source.
  if (WIFEXITED(finished.status) &&
      (finished.status != 0 || text.find("<stdin>:") != std::string::npos)) {
    return std::nullopt;
  }
  system::write_all(STDERR_FILENO, text, "the standard error");
  return finished;
}

}  // namespace ftrace::driver
