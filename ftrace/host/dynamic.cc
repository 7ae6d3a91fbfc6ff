// The host for a dynamic executable. Tracing starts before any library's constructor, and the flags
// leave argv a little later, before the executable's own.

#include <link.h>
#include <sys/auxv.h>

#include "ftrace/abi/control.h"
#include "ftrace/abi/run.h"
#include "ftrace/base/host.h"
#include "ftrace/control/command_line.h"
#include "ftrace/control/run/member.h"
#include "ftrace/control/startup.h"
#include "ftrace/host/code_note.h"
#include "ftrace/host/exec_hook.h"
#include "ftrace/host/executable.h"
#include "ftrace/host/glibc.h"
#include "ftrace/host/interposed.h"
#include "ftrace/host/libc_start.h"
#include "ftrace/host/rebind.h"
#include "ftrace/session/registry.h"

namespace ftrace {
namespace {

void* next_definitions[glibc::kInterposed];

// See ftrace/abi/run.h.
struct RunNote {
  Elf64_Nhdr header;
  char owner[8];
  uint32_t version;
};
[[gnu::section(".note.ftrace"), gnu::used]] alignas(4) constexpr RunNote kRunNote = {
    {sizeof kNoteName, sizeof run::kVersion, run::kNote}, "ftrace", run::kVersion};

void preinit(int argc, char** argv, char** environment) {
  // A static link, in which our interposers would lead nowhere, fails for want of this symbol.
  asm volatile("" : : "r"(_DYNAMIC));
  // Now, because the loader's list may be changing when these are called.
  for (size_t index = 0; index < glibc::kInterposed; index++)
    next_definitions[index] = glibc::next_definition(index);
  glibc::find_thread_keys();
  glibc::connect();
  glibc::connect_plans(environment);
  host.library_read = glibc::rebind_library;
  const bool is_in_run =
      getauxval(AT_SECURE) == 0 && run::join({argv, argv + argc}, environment, true);
  const std::span arguments(argv + 1, argc > 0 ? argc - 1 : 0);
  start_executable(arguments, argv, environment);
  if (is_in_run || Registry::has_sessions()) glibc::rebind_undefined_names();
  if (!is_in_run) return;
  run::begin_trace(has_runtime_flag(before_double_dash(arguments), false));
  glibc::follow_execs();
}

[[gnu::section(".preinit_array"), gnu::used]] Preinit* preinit_entry = preinit;

}  // namespace

void* glibc::real_function(size_t index) {
  void*& next = next_definitions[index];
  if (next == nullptr && index < kDefined) next = next_definition(index);
  return next;
}

}  // namespace ftrace

int __wrap___libc_start_main(void* main, int argc, char** argv, void* init, void* fini,
                             void* rtld_fini, void* stack_end) {
  ftrace::program_is_loaded();
  const size_t flags = ftrace::take_flags({argv, argv + argc}, argv + argc + 1, false);
  ftrace::cover_flags(argv, flags);
  return __real___libc_start_main(main, argc - static_cast<int>(flags), argv + flags, init, fini,
                                  rtld_fini, stack_end);
}
