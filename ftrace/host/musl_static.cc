// What a static executable needs on musl, beside static.cc.

#include <unistd.h>

#include "ftrace/host/musl.h"
#include "ftrace/host/static.h"

extern "C" pid_t __real_fork();

namespace ftrace {
namespace {

void construct() { start_static_program(environ); }

// musl runs no .preinit_array, and gives a constructor no arguments.
[[gnu::section(".init_array.00000"), gnu::used]] void (*first_constructor)() = construct;

}  // namespace
}  // namespace ftrace

extern "C" [[gnu::visibility("default")]] pid_t __wrap_fork() {
  return ftrace::musl::fork_with(__real_fork);
}
