// The host in libftrace.so when `ftrace run` has preloaded it. The library asks the loader to run
// its constructor before every other, and its interposers have the libc's own names.

#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "ftrace/abi/control.h"
#include "ftrace/abi/run.h"
#include "ftrace/base/bytes.h"
#include "ftrace/base/host.h"
#include "ftrace/control/run/member.h"
#include "ftrace/control/run/prepare.h"
#include "ftrace/host/exec_hook.h"
#include "ftrace/host/foreign.h"
#include "ftrace/host/rebind.h"
#include "ftrace/program/image.h"

namespace ftrace {
namespace {

Image executable_image() {
  Image image;
  const auto take_first = [](dl_phdr_info* info, size_t /*size*/, void* result) {
    *static_cast<Image*>(result) = Image(info->dlpi_addr, {info->dlpi_phdr, info->dlpi_phnum});
    return 1;
  };
  dl_iterate_phdr(take_first, &image);
  return image;
}

#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wprio-ctor-dtor"  // we are part of the implementation
#endif

[[gnu::constructor(1)]] void start(int argc, char** argv, char** environment) {
  find_next_definitions();
  const Image executable = executable_image();
  if (executable.note(kNoteName, run::kNote) == bytes_of(run::kVersion)) return;
  // Another release's runtime traces the program, and this one only follows its execs.
  const bool has_runtime = executable.note(kNoteName, kControlBlockNote).has_value();
  const std::span arguments(argv, argc);
  if (getauxval(AT_SECURE) != 0 || !run::join(arguments, environment, !has_runtime)) return;
  if (!has_runtime) {
    // The libc's own constructor has yet to do this.
    environ = environment;
    start_preloaded_runtime(arguments);
    glibc::rebind_undefined_names();
    run::begin_trace(false);
  }
  glibc::follow_execs();
}

#pragma GCC diagnostic pop

}  // namespace

extern "C" [[gnu::visibility("default")]] run::Answer ftrace_prepare_run(run::Order* order) {
  const run::Answer answer = run::prepare(*order);
  if (!run::member.is_tool) return answer;
  Text error(order->message);
  const bool is_hooked = glibc::hook_execs(error);
  error.c_str();
  return is_hooked ? answer : run::Answer::kFailed;
}

}  // namespace ftrace
