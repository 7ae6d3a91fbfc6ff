// Facts about the system: sysconf, pathconf, uname, the load, and the kernel's random bytes.

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/statfs.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "libc/base/numbers.h"
#include "libc/base/syscall.h"
#include "libc/x86_64/cpu.h"

using namespace libc;

namespace {

long limit_on(int resource) {
  rlimit limit = {};
  return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : -1;
}

long usable_processors() {
  cpu_set_t set;
  return sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : 1;
}

// Programs size their arrays by it, and index those by sched_getcpu(). The file is like "0-63".
long configured_processors() {
  char text[256] = {};
  const long file =
      sys(SYS_openat, AT_FDCWD, "/sys/devices/system/cpu/possible", O_RDONLY | O_CLOEXEC);
  if (file < 0) return usable_processors();
  long end = sys(SYS_read, file, text, sizeof text - 1) - 1;
  sys(SYS_close, file);
  while (end > 0 && text[end - 1] != '-' && text[end - 1] != ',') end--;
  return end < 0 ? usable_processors() : atol(text + end) + 1;
}

long memory_pages(bool only_free) {
  struct sysinfo info = {};
  if (sysinfo(&info) != 0) return -1;
  return (only_free ? info.freeram : info.totalram) / kPageSize;
}

struct Setting {
  short name;
  int value;
};

constexpr int kSupported = _POSIX_VERSION;

// What is not here is an option that we lack, or has no fixed limit.
// clang-format off
constexpr Setting kFixedSettings[] = {
    {_SC_CLK_TCK, 100},                            {_SC_PAGESIZE, kPageSize},
    {_SC_NGROUPS_MAX, NGROUPS_MAX},                {_SC_STREAM_MAX, FOPEN_MAX},
    {_SC_LINE_MAX, LINE_MAX},                      {_SC_RE_DUP_MAX, RE_DUP_MAX},
    {_SC_SEM_VALUE_MAX, SEM_VALUE_MAX},            {_SC_IOV_MAX, IOV_MAX},
    {_SC_LOGIN_NAME_MAX, LOGIN_NAME_MAX},          {_SC_TTY_NAME_MAX, TTY_NAME_MAX},
    {_SC_HOST_NAME_MAX, HOST_NAME_MAX},            {_SC_GETGR_R_SIZE_MAX, 1024},
    {_SC_GETPW_R_SIZE_MAX, 1024},                  {_SC_THREAD_KEYS_MAX, PTHREAD_KEYS_MAX},
    {_SC_THREAD_STACK_MIN, PTHREAD_STACK_MIN},     {_SC_ATEXIT_MAX, INT_MAX},
    {_SC_DELAYTIMER_MAX, DELAYTIMER_MAX},          {_SC_RTSIG_MAX, RTSIG_MAX},
    {_SC_BC_BASE_MAX, BC_BASE_MAX},                {_SC_BC_DIM_MAX, BC_DIM_MAX},
    {_SC_BC_SCALE_MAX, BC_SCALE_MAX},              {_SC_BC_STRING_MAX, BC_STRING_MAX},
    {_SC_COLL_WEIGHTS_MAX, COLL_WEIGHTS_MAX},      {_SC_EXPR_NEST_MAX, EXPR_NEST_MAX},
    {_SC_JOB_CONTROL, 1},                          {_SC_SAVED_IDS, 1},
    {_SC_REGEXP, 1},                               {_SC_SHELL, 1},
    {_SC_V7_LP64_OFF64, 1},                        {_SC_VERSION, kSupported},
    {_SC_2_VERSION, kSupported},                   {_SC_2_C_BIND, kSupported},
    {_SC_ADVISORY_INFO, kSupported},               {_SC_BARRIERS, kSupported},
    {_SC_CLOCK_SELECTION, kSupported},             {_SC_CPUTIME, kSupported},
    {_SC_FSYNC, kSupported},                       {_SC_IPV6, kSupported},
    {_SC_MAPPED_FILES, kSupported},                {_SC_MEMLOCK, kSupported},
    {_SC_MEMLOCK_RANGE, kSupported},               {_SC_MEMORY_PROTECTION, kSupported},
    {_SC_MONOTONIC_CLOCK, kSupported},             {_SC_RAW_SOCKETS, kSupported},
    {_SC_READER_WRITER_LOCKS, kSupported},         {_SC_REALTIME_SIGNALS, kSupported},
    {_SC_SEMAPHORES, kSupported},                  {_SC_SHARED_MEMORY_OBJECTS, kSupported},
    {_SC_SPAWN, kSupported},                       {_SC_SPIN_LOCKS, kSupported},
    {_SC_SYNCHRONIZED_IO, kSupported},             {_SC_THREADS, kSupported},
    {_SC_THREAD_ATTR_STACKADDR, kSupported},       {_SC_THREAD_ATTR_STACKSIZE, kSupported},
    {_SC_THREAD_CPUTIME, kSupported},              {_SC_THREAD_PROCESS_SHARED, kSupported},
    {_SC_THREAD_SAFE_FUNCTIONS, kSupported},       {_SC_TIMEOUTS, kSupported},
    {_SC_TIMERS, kSupported},                      {_SC_THREAD_DESTRUCTOR_ITERATIONS, PTHREAD_DESTRUCTOR_ITERATIONS},
};
// clang-format on

long fixed_setting(int name) {
  for (const Setting& setting : kFixedSettings) {
    if (setting.name == name) return setting.value;
  }
  return name >= 0 && name <= _SC_THREAD_ROBUST_PRIO_PROTECT ? -1 : fail(EINVAL);
}

long path_limit(const struct statfs& system, int name) {
  switch (name) {
    case _PC_PATH_MAX:
      return PATH_MAX;
    case _PC_NAME_MAX:
      return system.f_namelen;
    case _PC_PIPE_BUF:
      return PIPE_BUF;
    case _PC_MAX_CANON:
    case _PC_MAX_INPUT:
      return MAX_CANON;
    case _PC_LINK_MAX:
      return 127;
    case _PC_FILESIZEBITS:
      return 64;
    case _PC_REC_MIN_XFER_SIZE:
      return system.f_bsize;
    case _PC_ALLOC_SIZE_MIN:
    case _PC_REC_XFER_ALIGN:
      return system.f_frsize;
    case _PC_2_SYMLINKS:
    case _PC_CHOWN_RESTRICTED:
    case _PC_NO_TRUNC:
      return 1;
    case _PC_VDISABLE:
      return _POSIX_VDISABLE;
    default:
      return name >= 0 && name <= _PC_2_SYMLINKS ? -1 : fail(EINVAL);
  }
}

}  // namespace

long sysconf(int name) {
  switch (name) {
    // The kernel allows a quarter of the stack, within these bounds.
    case _SC_ARG_MAX:
      return min(max<size_t>(limit_on(RLIMIT_STACK), 512 << 10) / 4, 6UL << 20);
    case _SC_CHILD_MAX:
      return limit_on(RLIMIT_NPROC);
    case _SC_OPEN_MAX:
      return limit_on(RLIMIT_NOFILE);
    case _SC_SIGQUEUE_MAX:
      return limit_on(RLIMIT_SIGPENDING);
    case _SC_NPROCESSORS_CONF:
      return configured_processors();
    case _SC_NPROCESSORS_ONLN:
      return usable_processors();
    case _SC_PHYS_PAGES:
      return memory_pages(false);
    case _SC_AVPHYS_PAGES:
      return memory_pages(true);
    default:
      return fixed_setting(name);
  }
}

size_t confstr(int name, char* text, size_t size) {
  if (name == _CS_PATH) return snprintf(text, text ? size : 0, "/bin:/usr/bin") + 1;
  errno = EINVAL;
  return 0;
}

long pathconf(const char* path, int name) {
  struct statfs system;
  return statfs(path, &system) == 0 ? path_limit(system, name) : -1;
}

long fpathconf(int fd, int name) {
  struct statfs system;
  return fstatfs(fd, &system) == 0 ? path_limit(system, name) : -1;
}

int getpagesize() { return kPageSize; }
int getdtablesize() { return limit_on(RLIMIT_NOFILE); }
int uname(utsname* names) { return checked(SYS_uname, names); }

int gethostname(char* name, size_t size) {
  utsname names;
  if (uname(&names) != 0) return -1;
  const size_t needed = strlen(names.nodename) + 1;
  memcpy(name, names.nodename, min(needed, size));
  return needed <= size ? 0 : fail(ENAMETOOLONG);
}

int sethostname(const char* name, size_t size) { return checked(SYS_sethostname, name, size); }

int getdomainname(char* name, size_t size) {
  utsname names;
  if (uname(&names) != 0) return -1;
  memcpy(name, names.domainname, min(strlen(names.domainname) + 1, size));
  return 0;
}

int sysinfo(struct sysinfo* info) { return checked(SYS_sysinfo, info); }
int get_nprocs() { return usable_processors(); }
int get_nprocs_conf() { return configured_processors(); }

int getloadavg(double* loads, int count) {
  struct sysinfo info = {};
  if (sysinfo(&info) != 0) return -1;
  count = min(count, 3);
  for (int i = 0; i < count; i++)
    loads[i] = static_cast<double>(info.loads[i]) / (1 << SI_LOAD_SHIFT);
  return count;
}

ssize_t getrandom(void* data, size_t size, unsigned flags) {
  return checked(SYS_getrandom, data, size, flags);
}

int getentropy(void* data, size_t size) {
  // The kernel never cuts a request of up to this size short.
  if (size > 256) return fail(EIO);
  return TEMP_FAILURE_RETRY(getrandom(data, size, 0)) < 0 ? -1 : 0;
}
