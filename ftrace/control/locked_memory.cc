#include "ftrace/control/locked_memory.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include "ftrace/base/critical_section.h"
#include "ftrace/base/memory_map.h"
#include "ftrace/base/seccomp.h"
#include "ftrace/session/registry.h"

namespace ftrace {
namespace {

bool is_ours(const Mapping& mapping, const Sessions& sessions) {
  bool is_recording = false;
  for (const SessionRef& session : sessions) {
    const OutputFile* file = session->outputs().get<RecordOutput>().file();
    is_recording |= mapping.is_shared && file != nullptr && file->inode() == mapping.inode;
  }
  return is_recording || sys::is_own_offset(mapping.offset);
}

// The kernel has refused because all the mappings together pass the limit.
long lock_one_by_one(int flags, const Sessions& sessions) {
  size_t bytes = 0;
  for (MemoryMap map; const Mapping* each = map.next();) {
    if (!is_ours(*each, sessions)) bytes += each->bytes;
  }
  rlimit limit = {};
  sys::call(SYS_getrlimit, RLIMIT_MEMLOCK, &limit);
  if (bytes == 0 || bytes > limit.rlim_cur) return -ENOMEM;
  const long result = (flags & MCL_FUTURE) != 0 ? sys::call(SYS_mlockall, flags & ~MCL_CURRENT)
                                                : sys::optional_call(SYS_munlockall);
  const int how = (flags & MCL_ONFAULT) != 0 ? MLOCK_ONFAULT : 0;
  // As mlockall does, this passes over a mapping that cannot be brought in.
  for (MemoryMap map; const Mapping* each = map.next();) {
    if (!is_ours(*each, sessions)) sys::optional_call(SYS_mlock2, each->start, each->bytes, how);
  }
  return result;
}

}  // namespace

long lock_programs_memory(int flags) {
  long result = 0;
  CriticalSection::run([&] {
    const Sessions sessions(Sessions::kClosingToo);
    result = sys::call(SYS_mlockall, flags);
    if (result == -ENOMEM) result = lock_one_by_one(flags, sessions);
    if (result != 0) return;
    sys::note_locked_memory();
    for (MemoryMap map; const Mapping* each = map.next();) {
      if (is_ours(*each, sessions)) sys::optional_call(SYS_munlock, each->start, each->bytes);
    }
  });
  return result;
}

}  // namespace ftrace
