#include "ftrace/outputs/run_mark.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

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
  // These are identities of processes. Several may be on their way through an exec at once.
  uint64_t first;
  uint64_t last_to_exec[8];
};

uint64_t this_boot() {
  char text[64];
  return hash_text(sys::read_file("/proc/sys/kernel/random/boot_id", text));
}

// A process's identity outlasts an exec, and no other process ever has it. It is 0 if /proc is not
// there to tell.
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

// Whether another process is tracing to the file. Its descriptor is then near ours.
bool is_open_in(uint32_t pid, OutputFile& file) {
  constexpr int kNear = 16;
  const int ours = file.descriptor();
  for (int fd = std::max(ours - kNear, kNear); fd < ours + kNear; fd++) {
    FixedText<48> link;
    link << "/proc/" << pid << "/fd/" << static_cast<uint64_t>(fd);
    struct stat status = {};
    if (sys::optional_call(SYS_newfstatat, AT_FDCWD, link.c_str(), &status, 0) == 0 &&
        file.is_same_file(status)) {
      return true;
    }
  }
  return false;
}

}  // namespace

void mark_run(OutputFile& file, const Clock& clock) {
  if (!file.is_regular()) return;
  write_mark(file, {clock.origin(), static_cast<uint64_t>(clock.kind()), own_identity(), {}});
}

void mark_exec(OutputFile& file) {
  RunMark mark;
  if (!read_mark(file, mark)) return;
  std::shift_right(std::begin(mark.last_to_exec), std::end(mark.last_to_exec), 1);
  mark.last_to_exec[0] = own_identity();
  write_mark(file, mark);
}

bool continue_run(OutputFile& file, Clock& clock) {
  RunMark mark;
  if (!read_mark(file, mark)) return false;
  const uint64_t boot = this_boot();
  const bool is_in_use = !file.claim();
  uint32_t pid = 0;
  do {
    const ProcessStatus process(pid);
    const uint64_t identity = identity_of(process, boot);
    const bool is_marked =
        identity == mark.first || std::ranges::count(mark.last_to_exec, identity) != 0;
    if ((identity != 0 && is_marked) || (is_in_use && pid != 0 && is_open_in(pid, file))) {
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
