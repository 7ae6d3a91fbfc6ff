// The host for a dynamic executable on musl. Its loader runs no .preinit_array, and leaves the
// libraries' constructors to __libc_start_main. So tracing starts just before that.

#include <sys/auxv.h>
#include <unistd.h>

#include <utility>

#include "ftrace/arch/code.h"
#include "ftrace/arch/detours.h"
#include "ftrace/base/bytes.h"
#include "ftrace/base/host.h"
#include "ftrace/control/signals.h"
#include "ftrace/control/startup.h"
#include "ftrace/host/code_note.h"
#include "ftrace/host/definitions.h"
#include "ftrace/host/executable.h"
#include "ftrace/host/glibc.h"
#include "ftrace/host/interposed.h"
#include "ftrace/host/libc_start.h"
#include "ftrace/host/musl.h"
#include "ftrace/host/rebind.h"
#include "ftrace/patch/code_writer.h"
#include "ftrace/plans/loader.h"
#include "ftrace/session/controller.h"
#include "ftrace/session/endings.h"
#include "ftrace/session/registry.h"

namespace ftrace {
namespace {

void* next_definitions[glibc::kInterposed];
pid_t (*next_fork)();
// Set while the start is put off.
char** waiting_argv;

[[noreturn]] void on_exit_of_libc(int status) {
  process_exits(status);
  sys::call(SYS_exit_group, status);
  __builtin_trap();
}

// musl tells no handler the status of exit(), and its own calls of _Exit pass no interposer. So
// once there is a trace, that function's first instruction leads here. musl is its own loader.
void divert_exit() {
  static bool has_tried;
  if (!Registry::has_sessions() || std::exchange(has_tried, true)) return;
  const Elf64_Ehdr* header = plans::loader_header();
  if (header == nullptr) return;
  const Image libc(header);
  const std::optional<ElfSymbol> symbol = libc.dynamic_symbols().find("_Exit");
  if (!symbol) return;
  const uintptr_t start = libc.bias() + symbol->address;
  const size_t marker = branch_marker_bytes(libc.code_from(start));
  const auto jump = arch::far_jump_to(address_of(on_exit_of_libc));
  if (symbol->size >= marker + jump.size()) CodeWriter(libc).write(start + marker, bytes_of(jump));
}

void follow_sessions() {
  signals::follow_sessions();
  divert_exit();
}

// The program is free to use the names that we do not define for functions of its own.
void forget_foreign_definitions() {
  const Elf64_Ehdr* libc = plans::loader_header();
  for (size_t index = 0; index < glibc::kInterposed; index++) {
    // musl leaves this one to libucontext.
    if (glibc::defines_name(index) ||
        glibc::interposed_name(index) == std::string_view("makecontext"))
      continue;
    if (libc == nullptr || Image(libc).code_from(address_of(next_definitions[index])).empty())
      next_definitions[index] = nullptr;
  }
}

void start(std::span<char* const> arguments, char** argv, char** environment) {
  glibc::connect();
  glibc::connect_plans(environment);
  glibc::libc_has_versions = false;
  forget_foreign_definitions();
  host.library_read = glibc::rebind_library;
  start_executable(arguments, argv, environment);
  Controller::set_observer(follow_sessions);
  if (!Registry::has_sessions()) return;
  run_session_work([] { divert_exit(); });
  glibc::rebind_undefined_names();
}

void construct() {
  if (waiting_argv != nullptr) start({}, waiting_argv, environ);
  program_is_loaded();
}

[[gnu::section(".init_array.00000"), gnu::used]] void (*first_constructor)() = construct;

}  // namespace

void* glibc::real_function(size_t index) { return next_definitions[index]; }

}  // namespace ftrace

extern "C" [[gnu::weak, gnu::visibility("default")]] pid_t fork() noexcept {
  return ftrace::musl::fork_with(ftrace::next_fork);
}

int __wrap___libc_start_main(void* main, int argc, char** argv, void* init, void* fini,
                             void* rtld_fini, void* stack_end) {
  using namespace ftrace;
  for (size_t index = 0; index < glibc::kInterposed; index++)
    next_definitions[index] = glibc::next_definition(index);
  next_fork = reinterpret_cast<pid_t (*)()>(find_definition("fork", Search::kNext));
  glibc::find_thread_keys();
  char** const environment = argv + argc + 1;
  // A set-uid program loses its FTRACE, and musl has yet to look past the environment's end.
  if (getauxval(AT_SECURE) != 0) {
    waiting_argv = argv;
  } else {
    start({argv + 1, argv + std::max(argc, 1)}, argv, environment);
  }
  const size_t flags = take_flags({argv, argv + argc}, environment, false);
  cover_flags(argv, flags);
  return __real___libc_start_main(main, argc - static_cast<int>(flags), argv + flags, init, fini,
                                  rtld_fini, stack_end);
}
