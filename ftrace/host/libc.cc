// The parts of glibc.h that serve glibc and musl alike.

#include <sys/auxv.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "ftrace/base/bytes.h"
#include "ftrace/base/host.h"
#include "ftrace/base/system.h"
#include "ftrace/control/system_call_sleds.h"
#include "ftrace/host/attached.h"
#include "ftrace/host/definitions.h"
#include "ftrace/host/glibc.h"
#include "ftrace/host/interposed.h"
#include "ftrace/plans/loader.h"
#include "ftrace/plans/plans.h"
#include "ftrace/session/thread_life.h"

namespace ftrace::glibc {
namespace {

// Null in a static program.
void (*find_keys_again)();

void watch_thread(void* thread) {
  // For later keys glibc calls the allocator. Such a thread's end is noticed late instead.
  constexpr pthread_key_t kKeysWithoutAllocation = 32;
  static pthread_key_t key;
  static bool has_key;
  // A second thread shows that libpthread has come with some library since the start.
  if (thread_keys.create == nullptr && find_keys_again != nullptr && sys::tid() != sys::pid())
    find_keys_again();
  if (thread_keys.create == nullptr || thread_keys.set == nullptr) return;
  if (!has_key) has_key = thread_keys.create(&key, [](void*) { thread_ends(); }) == 0;
  if (has_key && key < kKeysWithoutAllocation) thread_keys.set(key, thread);
}

// The runtime calls makecontext for itself, and any other only for the program.
bool is_interposed(uintptr_t function) {
  for (size_t index = 0; index < kInterposed; index++) {
    if (address_of(real_function(index)) == function)
      return interposed_name(index) != std::string_view("makecontext");
  }
  return false;
}

}  // namespace

void find_thread_keys() {
  find_keys_again = [] {
    if (plans::loader_state() == plans::LoaderState::kSettled) find_thread_keys();
  };
  thread_keys = {reinterpret_cast<decltype(thread_keys.create)>(
                     find_definition("pthread_key_create", Search::kOthers)),
                 reinterpret_cast<decltype(thread_keys.set)>(
                     find_definition("pthread_setspecific", Search::kOthers))};
  host.is_single_threaded =
      static_cast<const char*>(find_definition("__libc_single_threaded", Search::kOthers));
}

void connect_any_libc() {
  host.errno_location = __errno_location;
  host.abort = address_of(abort);
  host.watch_thread = watch_thread;
  connect_system_call_sleds();
  connect_attach();
}

// Whoever starts a set-uid program chooses where its plans and its tool would come from. A
// runtime that has been attached has them from the tool that did so.
void connect_plans(char** environment) {
  if (getauxval(AT_SECURE) != 0 && !host.is_unlisted) return;
  plans::connect({reinterpret_cast<const Elf64_Phdr*>(getauxval(AT_PHDR)),
                  reinterpret_cast<const char*>(getauxval(AT_EXECFN)), environment, &environ,
                  ftrace_runtime_path, is_interposed});
}

}  // namespace ftrace::glibc
