// The host in libftrace.so, which an instrumented library loads into a program that we did not
// build. It comes too late to interpose, so it puts its interposers into the GOT of each loaded
// module.

#include "ftrace/host/foreign.h"

#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "ftrace/base/bytes.h"
#include "ftrace/base/host.h"
#include "ftrace/control/services.h"
#include "ftrace/control/startup.h"
#include "ftrace/host/definitions.h"
#include "ftrace/host/glibc.h"
#include "ftrace/host/interposed.h"
#include "ftrace/host/rebind.h"

extern "C" void* __libc_stack_end;

namespace ftrace {
namespace {

void* definitions[glibc::kInterposed];
// Where the program's calls lead until its GOT is rebound.
void* first_definitions[glibc::kInterposed];
bool has_definitions;
std::atomic<bool> has_started;

int rebind_module(dl_phdr_info* info, size_t /*size*/, void* /*unused*/) {
  glibc::rebind_all(Image(info->dlpi_addr, {info->dlpi_phdr, info->dlpi_phnum}));
  return 0;
}

// The loader lists the link namespace of its caller, so this must not be a tail call.
void rebind_modules() {
  dl_iterate_phdr(rebind_module, nullptr);
  asm volatile("");
}

void start(std::span<char*> argv) {
  glibc::connect();
  glibc::connect_plans(nullptr);
  host.is_foreign = true;
  host.library_read = glibc::rebind_library;
  host.vdso = reinterpret_cast<Elf64_Ehdr*>(getauxval(AT_SYSINFO_EHDR));
  host.main_stack_top = address_of(__libc_stack_end);
  // The flags of a runtime that has been attached are the tool's alone.
  char* no_variables[] = {nullptr};
  start_runtime({argv, {}, host.is_unlisted ? no_variables : environ, getauxval(AT_SECURE) != 0},
                nullptr);
}

}  // namespace

void find_next_definitions() {
  for (size_t index = 0; index < glibc::kInterposed; index++) {
    // A library that was loaded after the libc has nothing after it.
    first_definitions[index] = find_definition(glibc::interposed_name(index), Search::kOthers);
    definitions[index] = glibc::next_definition(index);
    if (definitions[index] == nullptr && index < glibc::kDefined)
      definitions[index] = first_definitions[index];
  }
  glibc::find_thread_keys();
  has_definitions = true;
}

void start_preloaded_runtime(std::span<char*> argv) {
  has_started = true;
  start(argv);
}

void start_joined_runtime(const uint64_t* real_functions) {
  has_started = host.is_unlisted = host.traces_executable = true;
  for (size_t index = 0; index < glibc::kInterposed; index++) {
    definitions[index] = reinterpret_cast<void*>(real_functions[index]);
  }
  start({});
}

// The loader runs only one library's constructor first, and that may not be ours. So another
// constructor may call this before ours has run.
void* glibc::real_function(size_t index) {
  if (definitions[index] == nullptr && !has_definitions && !has_started) find_next_definitions();
  return definitions[index];
}

extern "C" [[gnu::visibility("default")]] const Services* ftrace_load_runtime() {
  if (has_started.exchange(true)) return &runtime_services;
  std::ranges::copy(first_definitions, definitions);
  host.library_added = rebind_modules;
  start({});
  return &runtime_services;
}

}  // namespace ftrace
