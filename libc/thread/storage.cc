// Thread-local storage. This runs before the main thread has any, so it may not touch errno.

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "libc/base/elf.h"
#include "libc/base/numbers.h"
#include "libc/base/program.h"
#include "libc/base/syscall.h"
#include "libc/thread/thread.h"

namespace libc {
namespace {

constexpr long kSetThreadPointer = 0x1002;

elf::Segment image;

// Most programs' variables fit here, which saves a system call.
char main_storage[2048];

size_t alignment() { return max<size_t>(image.alignment, 64); }

// The linker counts back from the thread pointer by this much.
size_t variables_size() {
  return round_up(image.address + image.memory_size, max<size_t>(image.alignment, 1)) -
         image.address;
}

// It is too early for abort, which needs a thread.
[[noreturn]] void refuse_to_start() {
  constexpr char kMessage[] = "no memory for the program's thread-local variables\n";
  raw_syscall(SYS_write, STDERR_FILENO, reinterpret_cast<long>(kMessage), sizeof kMessage - 1);
  for (;;) raw_syscall(SYS_exit_group, 127);
}

}  // namespace

Thread* all_threads;
int running_threads = 1;
int fork_depth;

size_t thread_storage_size() { return variables_size() + alignment() + sizeof(Thread); }

ThreadStorage place_thread_storage(char* top) {
  auto* thread = reinterpret_cast<Thread*>((reinterpret_cast<uintptr_t>(top) - sizeof(Thread)) &
                                           ~(alignment() - 1));
  char* variables = reinterpret_cast<char*>(thread) - variables_size();
  memcpy(variables, reinterpret_cast<const void*>(image.address), image.file_size);
  memset(variables + image.file_size, 0, image.memory_size - image.file_size);
  *thread = {};
  thread->self = thread;
  // Its zero byte stops string functions from reading or forging the canary.
  memcpy(&thread->canary, reinterpret_cast<void*>(auxiliary_value(AT_RANDOM)),
         sizeof thread->canary);
  thread->canary &= ~0xffUL;
  return {thread, variables};
}

void set_up_main_thread() {
  if (const elf::Segment* segment = elf::find_segment(elf::kTls)) image = *segment;
  const size_t size = thread_storage_size();
  char* memory = main_storage;
  if (size > sizeof main_storage) {
    const long mapped =
        raw_syscall(SYS_mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (failed(mapped)) refuse_to_start();
    memory = reinterpret_cast<char*>(mapped);
  }
  const Thread* thread = place_thread_storage(memory + size).thread;
  raw_syscall(SYS_arch_prctl, kSetThreadPointer, reinterpret_cast<long>(thread));
}

}  // namespace libc
