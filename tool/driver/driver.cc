#include "tool/driver/driver.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <exception>

#include "tool/driver/assembly_output.h"
#include "tool/driver/clang_route.h"
#include "tool/driver/compile_options.h"
#include "tool/driver/link_options.h"
#include "tool/driver/mini_libc.h"
#include "tool/driver/vocabulary.h"
#include "tool/system/files.h"

namespace ftrace::driver {
namespace {

constexpr char kHelp[] =
    R"(ftrace-cc and ftrace-c++ )" FTRACE_VERSION R"( stand in for the C and the C++ compiler.
ftrace-clang and ftrace-clang++ do so for clang, whatever the environment says.
The programs that they build log their function calls when run with --ftrace.

  ftrace-cc -O2 hello.c -o hello && ./hello --ftrace
  make CC=ftrace-cc CXX=ftrace-c++

  --libc=system       use the system's libc (the default)
  --libc=mini         use ftrace's own libc: a static program, traced down to its system calls
  --compiler=COMMAND  before all else: the compiler underneath
  --launcher=WORD     before all else: a word of what runs that compiler, such as ccache
  FTRACE_CC=COMMAND   in the environment: the C compiler underneath (gcc)
  FTRACE_CXX=COMMAND  in the environment: the C++ compiler underneath (g++)

Every other argument is the compiler's. See ftrace-cc(1), and PROGRAM --ftrace-help.

)";

// The arguments go in a response file if they may be too many for the kernel.
Words command_line(const Compiler& compiler, const Words& arguments) {
  constexpr size_t kMostBytes = size_t{64} << 10;
  const std::string text = system::join_words(arguments);
  Words command = compiler.command;
  if (text.size() <= kMostBytes) {
    system::append(command, arguments);
  } else {
    command.push_back("@" + system::descriptor_path(system::memory_file(text)));
  }
  return command;
}

Additions additions_for(const Job& job) {
  Additions additions;
  add_compile_options(job, additions);
  const Request& request = job.request;
  if (request.libc == Libc::kMini && request.preprocesses) add_mini_libc_headers(job, additions);
  if (request.stage != Stage::kLink) return additions;
  if (request.link_kind == LinkKind::kRelocatable) {
    add_partial_link_options(job, additions);
  } else if (request.libc == Libc::kMini) {
    add_mini_link_options(job, additions);
  } else {
    add_system_link_options(job, additions);
  }
  return additions;
}

Words traced_command(const Job& job, const Additions& additions) {
  Words arguments = additions.before;
  std::string_view previous;
  for (const std::string& argument : job.request.arguments) {
    // libtool learns the objects of a link from -v, and names them itself from then on.
    const bool is_repeated = job.request.stage == Stage::kLink && !takes_separate_value(previous) &&
                             job.installation.is_runtime_object(argument);
    if (!is_repeated) arguments.push_back(argument);
    previous = argument;
  }
  system::append(arguments, additions.after);
  system::append(arguments, additions.last);
  return command_line(job.compiler, arguments);
}

[[noreturn]] void run_traced(Job job) {
  const Additions additions = additions_for(job);
  if (job.family == Family::kGcc && job.request.stage == Stage::kAssembly) {
    const AssemblyOutput output(job.request);
    output.produce(traced_command(job, additions));
  }
  std::optional<system::Finished> finished;
  if (const std::optional<Additions> more = through_wrapper(job, additions)) {
    finished = try_through_wrapper(job, traced_command(job, *more));
  }
  const std::string& dependency_file = job.request.linker_dependency_file;
  const bool lists_temporary = !dependency_file.empty() && !additions.temporary_input.empty();
  if (!finished) {
    const Words command = traced_command(job, additions);
    if (!lists_temporary) system::become(command);
    finished = system::run(command);
  }
  system::write_all(STDOUT_FILENO, finished->output, "the standard output");
  if (lists_temporary) forget_dependency(dependency_file, additions.temporary_input);
  system::exit_as(finished->status);
}

void report_untraceable(const Driver& driver, const Request& request) {
  const char* option = request.untraceable_option.c_str();
  if (request.libc == Libc::kMini) {
    throw std::runtime_error("--libc=mini cannot be used with " + request.untraceable_option);
  }
  if (request.stage < Stage::kAssembly) return;
  std::fprintf(stderr, "%s: warning: code built with %s cannot be traced; building it as it is\n",
               driver.name, option);
}

// A project may have a driver for its compiler, and use ftrace_enable() too.
Invocation innermost(Invocation invocation, const Installation& installation) {
  while (const Driver* driver = installation.driver_at(invocation.compiler)) {
    Words command = {invocation.compiler};
    system::append(command, invocation.arguments);
    const Words launcher = invocation.launcher;
    invocation = parse_invocation(*driver, command);
    invocation.launcher.insert(invocation.launcher.begin(), launcher.begin(), launcher.end());
  }
  return invocation;
}

[[noreturn]] void run(const Driver& driver, const Words& command) {
  const Installation installation(system::own_path());
  const Invocation invocation = innermost(parse_invocation(driver, command), installation);
  const Words& user_arguments = invocation.arguments;
  const int drivers_above = enter_driver();
  const Compiler compiler = find_compiler(invocation, installation, drivers_above);
  // The driver above has made its additions already.
  if (drivers_above > 0) system::become(command_line(compiler, user_arguments));

  Words arguments = compiler.options;
  system::append(arguments, user_arguments);
  Request request = parse_request(arguments);
  if (request.wants_help) {
    std::fputs(kHelp, stdout);
    std::fflush(stdout);
  }
  if (!request.untraceable_option.empty()) report_untraceable(invocation.driver, request);
  if (request.stage == Stage::kQuery || !request.untraceable_option.empty()) {
    system::become(command_line(compiler, request.arguments));
  }

  run_traced({installation, compiler, identify(compiler), std::move(request)});
}

}  // namespace

int drive(std::string_view name, int argc, char** argv) {
  const Driver& driver = *std::ranges::find(kDrivers, name, &Driver::name);
  try {
    run(driver, Words(argv, argv + argc));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: error: %s\n", driver.name, error.what());
    return 1;
  }
}

}  // namespace ftrace::driver
