// From _start to main. It has no sleds, so constructors and main are at the top of the log.

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "ftrace/host/mini.h"
#include "libc/base/elf.h"
#include "libc/base/program.h"
#include "libc/thread/thread.h"

using Constructor = void (*)(int, char**, char**);

extern "C" {
// The program's main, under a name that C++ lets us call.
int program_main(int argc, char** argv, char** envp) asm("main");

// The linker defines these.
extern const Constructor __preinit_array_start[], __preinit_array_end[];
extern const Constructor __init_array_start[], __init_array_end[];
[[gnu::weak]] extern const libc::elf::Relocation __rela_iplt_start[], __rela_iplt_end[];

// The compiler passes this symbol's address to __cxa_atexit, to identify the module.
[[gnu::visibility("hidden")]] void* __dso_handle;
}

namespace {

void find_auxiliary_vector(char** envp) {
  while (*envp) envp++;
  libc::auxiliary_vector = reinterpret_cast<const unsigned long*>(envp + 1);
}

void name_program(char* path) {
  static char no_name[] = "";
  program_invocation_name = path ? path : no_name;
  program_invocation_short_name = program_invocation_name;
  // The tracer has started, so a call to strrchr here would be the first line of every log.
  for (char* at = program_invocation_name; *at; at++) {
    if (*at == '/') program_invocation_short_name = at + 1;
  }
}

// Functions with the ifunc or target_clones attribute choose their code now.
void resolve_indirect_functions() {
  for (const auto* entry = __rela_iplt_start; entry != __rela_iplt_end; entry++) {
    *reinterpret_cast<void**>(entry->address) = reinterpret_cast<void* (*)()>(entry->addend)();
  }
}

void construct(const Constructor* next, const Constructor* end, int argc, char** argv) {
  for (; next != end; next++) (*next)(argc, argv, environ);
}

}  // namespace

extern "C" [[noreturn]] void __start_program(int argc, char** argv) {
  environ = argv + argc + 1;
  find_auxiliary_vector(environ);
  libc::set_up_main_thread();
  resolve_indirect_functions();
  argc = ftrace_mini_start(argc, &argv, environ, __errno_location);
  name_program(argv[0]);
  construct(__preinit_array_start, __preinit_array_end, argc, argv);
  construct(__init_array_start, __init_array_end, argc, argv);
  exit(program_main(argc, argv, environ));
}
