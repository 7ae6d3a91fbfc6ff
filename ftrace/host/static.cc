// The host for a static executable on the system's libc. The flags leave argv before there is TLS,
// or in a static PIE even relocation, and tracing starts later, before the constructors.

#include "ftrace/host/static.h"

#include <cerrno>
#include <utility>

#include "ftrace/control/startup.h"
#include "ftrace/host/executable.h"
#include "ftrace/host/glibc.h"
#include "ftrace/host/interposed.h"
#include "ftrace/host/libc_start.h"

#define FTRACE_DECLARE_REAL(name, kind) extern "C" void __real_##name();
FTRACE_INTERPOSED(FTRACE_DECLARE_REAL)

// libstdc++ takes these for a sign of threads where they are in libpthread, so they are not asked
// for.
#pragma weak pthread_key_create
#pragma weak pthread_setspecific

namespace ftrace {
namespace {

size_t flag_count;
char** programs_argv;

void preinit(int /*argc*/, char** /*argv*/, char** environment) {
  start_static_program(environment);
}

[[gnu::section(".preinit_array"), gnu::used]] Preinit* preinit_entry = preinit;

}  // namespace

void start_static_program(char** environment) {
  char** const argv = std::exchange(programs_argv, nullptr);
  if (argv == nullptr) return;
  glibc::thread_keys = {pthread_key_create, pthread_setspecific};
  glibc::connect();
  char** original = argv - flag_count;
  start_executable({original, flag_count}, original, environment);
  if (argv[0] != nullptr) {
    // The strings may have moved since the libc took the name from them.
    program_invocation_short_name =
        argv[0] + (program_invocation_short_name - program_invocation_name);
    program_invocation_name = argv[0];
  }
  program_is_loaded();
  cover_flags(original, flag_count);
}

void* glibc::real_function(size_t index) {
#define FTRACE_REAL(name, kind) __real_##name,
  static constexpr void (*kReal[])() = {FTRACE_INTERPOSED(FTRACE_REAL)};
  return index < kDefined ? reinterpret_cast<void*>(kReal[index]) : nullptr;
}

}  // namespace ftrace

int __wrap___libc_start_main(void* main, int argc, char** argv, void* init, void* fini,
                             void* rtld_fini, void* stack_end) {
  const size_t flags = ftrace::take_flags({argv, argv + argc}, argv + argc + 1, false);
  ftrace::flag_count = flags;
  ftrace::programs_argv = argv + flags;
  return __real___libc_start_main(main, argc - static_cast<int>(flags), argv + flags, init, fini,
                                  rtld_fini, stack_end);
}
