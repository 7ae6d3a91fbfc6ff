// Facts about the system.

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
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

long memory_pages(bool only_free) {
  struct sysinfo info = {};
  if (sysinfo(&info) != 0) return -1;
  return (only_free ? info.freeram : info.totalram) / kPageSize;
}

long path_limit(int name) {
  switch (name) {
    case _PC_PATH_MAX:
      return PATH_MAX;
    case _PC_NAME_MAX:
      return NAME_MAX;
    case _PC_PIPE_BUF:
      return PIPE_BUF;
    case _PC_MAX_CANON:
    case _PC_MAX_INPUT:
      return MAX_CANON;
    case _PC_LINK_MAX:
      return 127;
    case _PC_SYMLINK_MAX:
      return -1;
    case _PC_CHOWN_RESTRICTED:
    case _PC_NO_TRUNC:
      return 1;
    case _PC_VDISABLE:
      return _POSIX_VDISABLE;
    default:
      return fail(EINVAL);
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
    case _SC_CLK_TCK:
      return 100;
    case _SC_NGROUPS_MAX:
      return NGROUPS_MAX;
    case _SC_STREAM_MAX:
      return FOPEN_MAX;
    case _SC_JOB_CONTROL:
    case _SC_SAVED_IDS:
      return 1;
    case _SC_THREADS:
    case _SC_VERSION:
    case _SC_MONOTONIC_CLOCK:
      return _POSIX_VERSION;
    case _SC_PAGESIZE:
      return kPageSize;
    case _SC_LINE_MAX:
      return LINE_MAX;
    case _SC_RE_DUP_MAX:
      return RE_DUP_MAX;
    case _SC_SEM_VALUE_MAX:
      return SEM_VALUE_MAX;
    // There is no fixed limit.
    case _SC_SYMLOOP_MAX:
    case _SC_TZNAME_MAX:
      return -1;
    case _SC_IOV_MAX:
      return IOV_MAX;
    case _SC_LOGIN_NAME_MAX:
      return LOGIN_NAME_MAX;
    case _SC_GETGR_R_SIZE_MAX:
    case _SC_GETPW_R_SIZE_MAX:
      return 1024;
    case _SC_TTY_NAME_MAX:
      return TTY_NAME_MAX;
    case _SC_THREAD_KEYS_MAX:
      return PTHREAD_KEYS_MAX;
    case _SC_HOST_NAME_MAX:
      return HOST_NAME_MAX;
    case _SC_THREAD_STACK_MIN:
      return PTHREAD_STACK_MIN;
    case _SC_NPROCESSORS_CONF:
    case _SC_NPROCESSORS_ONLN:
      return usable_processors();
    case _SC_PHYS_PAGES:
      return memory_pages(false);
    case _SC_AVPHYS_PAGES:
      return memory_pages(true);
    default:
      return fail(EINVAL);
  }
}

size_t confstr(int name, char* text, size_t size) {
  if (name == _CS_PATH) return snprintf(text, text ? size : 0, "/bin:/usr/bin") + 1;
  errno = EINVAL;
  return 0;
}

long pathconf(const char* path, int name) {
  struct stat status;
  return stat(path, &status) == 0 ? path_limit(name) : -1;
}

long fpathconf(int fd, int name) {
  struct stat status;
  return fstat(fd, &status) == 0 ? path_limit(name) : -1;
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
int get_nprocs_conf() { return usable_processors(); }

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
