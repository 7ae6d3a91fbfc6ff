#include "ftrace/outputs/run_mark.h"

#include <sys/stat.h>

#include "ftrace/base/bytes.h"
#include "ftrace/base/process_status.h"
#include "ftrace/base/seccomp.h"
#include "ftrace/base/system.h"

namespace ftrace {
namespace {

constexpr char kAttribute[] = "user.ftrace.run";

struct RunMark {
  Instant origin;
  uint64_t clock;
  // These two are identities of processes.
  uint64_t first;
  uint64_t last_to_exec;
};

uint64_t this_boot() {
  char text[64];
  return hash_text(sys::read_file("/proc/sys/kernel/random/boot_id", text));
}

// It outlasts an exec, and no other process ever has it. It is 0 if /proc is not there to tell.
uint64_t identity_of(const ProcessStatus& process, uint64_t boot) {
  const uint64_t facts[] = {process.pid(), process[ProcessStatus::kStartTime]};
  return process.pid() != 0 ? hash_text(bytes_of(facts), boot) : 0;
}

uint64_t own_identity() { return identity_of(ProcessStatus(0), this_boot()); }

bool read_mark(OutputFile& file, RunMark& mark) {
  return file.is_regular() && sys::optional_call(SYS_fgetxattr, file.descriptor(), kAttribute,
                                                 &mark, sizeof mark) == sizeof mark;
}

void write_mark(OutputFile& file, const RunMark& mark) {
  sys::optional_call(SYS_fsetxattr, file.descriptor(), kAttribute, &mark, sizeof mark, 0);
}

}  // namespace

void mark_run(OutputFile& file, const Clock& clock) {
  if (!file.is_regular()) return;
  write_mark(file, {clock.origin(), static_cast<uint64_t>(clock.kind()), own_identity(), 0});
}

void mark_exec(OutputFile& file) {
  RunMark mark;
  if (!read_mark(file, mark)) return;
  mark.last_to_exec = own_identity();
  write_mark(file, mark);
}

bool continue_run(OutputFile& file, Clock& clock) {
  RunMark mark;
  if (!read_mark(file, mark)) return false;
  const uint64_t boot = this_boot();
  uint32_t pid = 0;
  do {
    const ProcessStatus process(pid);
    const uint64_t identity = identity_of(process, boot);
    if (identity != 0 && (identity == mark.first || identity == mark.last_to_exec)) {
      clock.adopt(static_cast<Clock::Kind>(mark.clock), mark.origin);
      return true;
    }
    pid = process[ProcessStatus::kParent];
  } while (pid != 0);
  return false;
}

// Where the file system keeps no attributes, the time of the last write must do. That is read from
// a clock which may be a tick of the kernel's behind.
bool is_of_run(OutputFile& file, const Clock& clock) {
  constexpr uint64_t kLongestTickNs = 10'000'000;
  if (RunMark mark; read_mark(file, mark))
    return mark.origin.monotonic_ns == clock.origin().monotonic_ns;
  struct stat status = {};
  sys::status_of(file.descriptor(), status);
  const uint64_t written_ns = status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec;
  return status.st_size != 0 && written_ns + kLongestTickNs >= clock.origin_realtime_ns();
}

}  // namespace ftrace
