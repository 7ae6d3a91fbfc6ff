#include "tool/assembler/callees.h"

#include <algorithm>
#include <initializer_list>
#include <vector>

namespace ftrace::assembler {
namespace {

class NameSet {
 public:
  NameSet(std::initializer_list<std::string_view> names) : names_(names) {
    std::ranges::sort(names_);
  }
  bool contains(std::string_view name) const { return std::ranges::binary_search(names_, name); }

 private:
  std::vector<std::string_view> names_;
};

// The name in the source, for the aliases that glibc's headers substitute: __read_chk, pread64,
// __isoc99_scanf, fread_unlocked, _setjmp.
std::string_view plain_name(std::string_view symbol) {
  for (const std::string_view prefix : {"__isoc99_", "__isoc23_", "__", "_"}) {
    if (symbol.starts_with(prefix)) symbol.remove_prefix(prefix.size());
  }
  for (const std::string_view suffix : {"_chk", "_unlocked", "64"}) {
    if (symbol.ends_with(suffix)) symbol.remove_suffix(suffix.size());
  }
  return symbol;
}

bool starts_with_any(std::string_view symbol, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](auto prefix) { return symbol.starts_with(prefix); });
}

// libgcc names its arithmetic for the operands' modes and their number: __udivti3, __floattidf.
bool is_arithmetic_helper(std::string_view symbol) {
  if (!symbol.starts_with("__") || symbol.size() < 7) return false;
  if (symbol.back() >= '2' && symbol.back() <= '4') symbol.remove_suffix(1);
  static const NameSet modes = {"si", "di", "ti", "hf", "sf", "df",
                                "xf", "tf", "sc", "dc", "xc", "tc"};
  return symbol.rfind('_') == 1 && modes.contains(symbol.substr(symbol.size() - 2));
}

// A program may have names of its own that begin with two underscores, so these are spelled out.
bool is_compilers_helper(std::string_view symbol) {
  // clang-format off
  return is_arithmetic_helper(symbol) || starts_with_any(symbol, {
      "_Unwind_", "__cxa_", "__gxx_", "__dynamic_cast", "__clang_call_terminate", "__stack_chk_",
      "__tls_get_addr", "__emutls_", "__errno_location", "__ctype_", "__assert_fail", "__atomic_",
      "__sync_", "__cpu_indicator_", "__morestack", "__fentry__", "__return__", "__cyg_profile_",
      "__xray_", "__gcov_", "__llvm_", "__sanitizer_", "__asan_", "__hwasan_", "__msan_", "__tsan_",
      "__ubsan_",
  });
  // clang-format on
}

}  // namespace

bool is_brief(std::string_view symbol) {
  // clang-format off
  static const NameSet names = {
      "memchr", "memrchr", "rawmemchr", "memcmp", "bcmp",
      "strlen", "strnlen", "strcmp", "strncmp", "strcasecmp", "strncasecmp", "strcoll", "strchr",
      "strrchr", "strchrnul", "strspn", "strcspn", "strpbrk", "strtok", "strtok_r", "strsep",
      "strerror", "strtol", "strtoll", "strtoul", "strtoull", "strtof", "strtod", "strtold",
      "atoi", "atol", "atoll", "atof", "tolower", "toupper", "wcslen", "wcscmp", "wmemcmp",
      "sqrt", "cbrt", "pow", "exp", "exp2", "log", "log2", "log10", "sin", "cos", "tan", "asin",
      "acos", "atan", "atan2", "hypot", "floor", "ceil", "round", "trunc", "fmod", "fmin", "fmax",
      "sqrtf", "powf", "expf", "logf", "sinf", "cosf", "floorf", "ceilf", "roundf", "fmodf",
      "pthread_spin_unlock", "pthread_self", "pthread_getspecific", "clock_gettime",
      "gettimeofday", "time",
  };
  // clang-format on
  return names.contains(plain_name(symbol));
}

bool may_wait(std::string_view symbol) {
  // clang-format off
  static const NameSet names = {
      "sleep", "usleep", "nanosleep", "clock_nanosleep", "thrd_sleep", "sched_yield",
      "poll", "ppoll", "select", "pselect", "epoll_wait", "epoll_pwait", "epoll_pwait2",
      "read", "readv", "pread", "preadv", "preadv2", "write", "writev", "pwrite", "pwritev",
      "pwritev2", "sendfile", "splice", "copy_file_range", "eventfd_read", "aio_suspend",
      "recv", "recvfrom", "recvmsg", "recvmmsg", "send", "sendto", "sendmsg", "sendmmsg",
      "accept", "accept4", "connect", "getaddrinfo", "getnameinfo", "gethostbyname",
      "wait", "waitpid", "waitid", "wait3", "wait4", "system", "pclose",
      "fsync", "fdatasync", "sync", "syncfs", "msync", "flock", "lockf", "tcdrain",
      "pthread_join", "pthread_timedjoin_np", "pthread_clockjoin_np", "pthread_cond_wait",
      "pthread_cond_timedwait", "pthread_cond_clockwait", "pthread_barrier_wait",
      "thrd_join", "cnd_wait", "cnd_timedwait",
      "sem_wait", "sem_timedwait", "sem_clockwait", "semop", "semtimedop",
      "msgrcv", "msgsnd", "mq_receive", "mq_timedreceive", "mq_send", "mq_timedsend",
      "pause", "sigsuspend", "sigwait", "sigwaitinfo", "sigtimedwait", "syscall",
      "fread", "fgets", "getline", "getdelim", "getchar", "scanf", "fscanf", "fflush",
  };
  // clang-format on
  return names.contains(plain_name(symbol)) ||
         starts_with_any(symbol, {"_ZNSt6thread4joinEv", "_ZNSt18condition_variable4waitE",
                                  "_ZNSt28__atomic_futex_unsigned_base19_M_futex_wait_until",
                                  "_ZNSt28__atomic_futex_unsigned_base26_M_futex_wait_until"});
}

bool takes_lock(std::string_view symbol) {
  static const NameSet names = {"pthread_mutex_lock",      "pthread_mutex_timedlock",
                                "pthread_mutex_clocklock", "pthread_rwlock_rdlock",
                                "pthread_rwlock_wrlock",   "mtx_lock"};
  return names.contains(symbol);
}

bool is_landing(std::string_view symbol) {
  static const NameSet names = {"cxa_begin_catch", "setjmp",        "sigsetjmp",     "getcontext",
                                "swapcontext",     "jump_fcontext", "ontop_fcontext"};
  return names.contains(plain_name(symbol));
}

bool is_from_library(std::string_view symbol) {
  // clang-format off
  static const NameSet names = {
      "malloc", "calloc", "realloc", "free", "aligned_alloc", "posix_memalign", "mmap", "munmap",
      "memcpy", "mempcpy", "memccpy", "memmove", "memset", "memmem", "bcopy", "bzero",
      "strcpy", "strncpy", "stpcpy", "stpncpy", "strcat", "strncat", "strstr", "strdup", "strndup",
      "printf", "fprintf", "sprintf", "snprintf", "vfprintf", "vsnprintf", "sscanf", "puts", "fputs",
      "putchar", "fputc", "putc", "fwrite", "fopen", "fclose", "perror", "open", "close",
      "abort", "exit", "longjmp", "siglongjmp", "qsort", "fork", "vfork",
  };
  // clang-format on
  // A retpoline stands for a call through a pointer.
  if (starts_with_any(symbol, {"__x86_indirect_thunk", "__llvm_retpoline"})) return false;
  return starts_with_any(
             symbol, {"pthread_mutex_", "pthread_rwlock_", "pthread_cond_", "pthread_spin_", "_ZSt",
                      "_ZNSt", "_ZNKSt", "_ZNSo", "_Znw", "_Zna", "_Zdl", "_Zda"}) ||
         is_compilers_helper(symbol) || names.contains(plain_name(symbol)) || is_brief(symbol) ||
         may_wait(symbol) || is_landing(symbol);
}

}  // namespace ftrace::assembler
