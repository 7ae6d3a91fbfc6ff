// The host in a libftrace.so that `ftrace attach` has mapped into a running process. The loader
// does not know of it, and the thread that starts it was stopped anywhere, perhaps inside malloc or
// with one of the libc's locks. So our hooks are registered with the libc only later, at places
// where the program could have done so too.

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "ftrace/abi/join.h"
#include "ftrace/base/bytes.h"
#include "ftrace/base/host.h"
#include "ftrace/base/pages.h"
#include "ftrace/base/system.h"
#include "ftrace/control/attach.h"
#include "ftrace/host/foreign.h"
#include "ftrace/host/glibc.h"
#include "ftrace/host/interposed.h"
#include "ftrace/host/rebind.h"
#include "ftrace/host/this_module.h"
#include "ftrace/patch/code_writer.h"
#include "ftrace/session/thread_life.h"

namespace ftrace {

extern "C" [[gnu::visibility("default")]] const JoinBlock ftrace_join_block;

namespace {

[[gnu::section(".bss.anonymous")]] JoinRequest request;
[[gnu::section(".bss.anonymous")]] alignas(16) char stack[16 << 10];

void (*first_destructor)();
pid_t (*real_fork)();
int (*real_daemon)(int, int);

// exit() also runs a handler that is registered while it runs the destructors, and gives that the
// status.
void on_first_destructor() {
  glibc::watch_exit();
  first_destructor();
}

pid_t on_fork() {
  before_fork();
  return real_fork();
}

int on_daemon(int keeps_directory, int keeps_descriptors) {
  glibc::watch_forks();
  return real_daemon(keeps_directory, keeps_descriptors);
}

// A module's destructors run from the last to the first.
void hook_destructor(const Image& image) {
  const std::string_view table =
      head(image.dynamic_table(DT_FINI_ARRAY), image.dynamic_value(DT_FINI_ARRAYSZ));
  if (first_destructor != nullptr || table.size() < sizeof first_destructor) return;
  const uintptr_t slot = address_of(table.end()) - sizeof first_destructor;
  first_destructor = load<void (*)()>(slot);
  write_slot(image, slot, address_of(on_first_destructor));
}

// The tool could only map anonymous memory, which a program may test by overwriting. What would
// have come from the library's file moves to pages of the runtime's own.
void shelter_data() {
  const Image image(__ehdr_start);
  for (const Elf64_Phdr& segment : image.segments()) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) continue;
    const uintptr_t start = round_down(image.bias() + segment.p_vaddr, arch::kPageBytes);
    const size_t bytes =
        round_up(image.bias() + segment.p_vaddr + segment.p_filesz, arch::kPageBytes) - start;
    char* pages = sys::map(bytes);
    if (pages == nullptr) return;
    memcpy(pages, reinterpret_cast<char*>(start), bytes);
    if (sys::call(SYS_mremap, pages, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, start) < 0) {
      sys::unmap(pages, bytes);
    }
  }
}

void join() {
  if (ftrace_control_block.join == 0) {
    shelter_data();
    static_assert(std::size(kJoinedFunctions) == glibc::kInterposed + 4);
    real_fork = load<decltype(real_fork)>(&request.definitions[glibc::kInterposed]);
    real_daemon = load<decltype(real_daemon)>(&request.definitions[glibc::kInterposed + 1]);
    glibc::thread_keys = load<glibc::ThreadKeys>(&request.definitions[glibc::kInterposed + 2]);
    ftrace_control_block.join = address_of(&ftrace_join_block);
    start_joined_runtime(request.definitions);
  }
  const glibc::StandIn stand_ins[] = {{"fork", address_of(real_fork), address_of(on_fork)},
                                      {"daemon", address_of(real_daemon), address_of(on_daemon)}};
  for (const uint64_t address : std::span(request.modules, request.module_count)) {
    const Image image(reinterpret_cast<const Elf64_Ehdr*>(address));
    hook_destructor(image);
    glibc::rebind_calls(image, stand_ins);
  }
}

}  // namespace

constinit const JoinBlock ftrace_join_block = {join, &request, std::end(stack),
                                               ftrace_call_and_return, ftrace_finish_call};

}  // namespace ftrace
