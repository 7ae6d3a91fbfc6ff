// Does what daemons and real-time programs do to their process.   usage: daemon ACTION...
// It makes 1,000 calls of work() before the first action and after each, and then prints "done".
#include <errno.h>
#include <fcntl.h>
#include <ftrace.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "test/support/seen.h"

enum { kNobody = 65534, kWords = 512, kMostMappings = 4096 };
typedef unsigned long Word;

static volatile long sink;
static const int out = STDOUT_FILENO;

SEEN_STATIC void work(void) { sink++; }

FTRACE_NEVER static void work_a_while(void) {
  for (int i = 0; i < 1000; i++) work();
}

FTRACE_NEVER static void check(int is_good, const char* what) {
  if (is_good) return;
  dprintf(out, "%s failed: %s\n", what, strerror(errno));
  exit(1);
}

FTRACE_NEVER static Word pattern_at(int pattern, const volatile Word* place) {
  const Word words[] = {(Word)place, 0, ~0UL, (Word)place & 8 ? ~0UL / 3 : ~0UL / 3 * 2,
                        (Word)place * 0x9e3779b97f4a7c15};
  return words[pattern];
}

SEEN_STATIC void fill(volatile Word* page, int pattern) {
  for (int i = 0; i < kWords; i++) page[i] = pattern_at(pattern, page + i);
}

SEEN_STATIC int holds(const volatile Word* page, int pattern) {
  int is_same = 1;
  for (int i = 0; i < kWords; i++) is_same &= page[i] == pattern_at(pattern, page + i);
  return is_same;
}

SEEN_STATIC void copy(volatile Word* to, const volatile Word* from) {
  for (int i = 0; i < kWords; i++) to[i] = from[i];
}

// As Redis does after a crash: overwrites, checks and restores each page whose line has `mark`.
FTRACE_NEVER static void test_memory(const char* mark, const char* other_mark) {
  Word ranges[kMostMappings][2];
  int count = 0;
  char line[512];
  FILE* maps = fopen("/proc/self/maps", "r");
  while (fgets(line, sizeof line, maps) && count < kMostMappings) {
    if (!strstr(line, " rw-p") || strstr(line, "stack")) continue;
    if (!strstr(line, mark) && !strstr(line, other_mark)) continue;
    sscanf(line, "%lx-%lx", &ranges[count][0], &ranges[count][1]);
    count++;
  }
  int is_sound = 1;
  for (int i = 0; i < count; i++) {
    for (Word* page = (Word*)ranges[i][0]; page < (Word*)ranges[i][1]; page += kWords) {
      Word saved[kWords];
      copy(saved, page);
      for (int pattern = 0; pattern < 5; pattern++) {
        fill(page, pattern);
        is_sound &= holds(page, pattern);
      }
      copy(page, saved);
    }
  }
  fclose(maps);
  check(is_sound, "the memory test");
}

static sem_t has_worked;

FTRACE_NEVER static void* work_and_stay(void* unused) {
  work();
  sem_post(&has_worked);
  pause();
  return unused;
}

FTRACE_NEVER static void start_threads(int count) {
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 64 << 10);
  sem_init(&has_worked, 0, 0);
  for (int i = 0; i < count; i++) {
    pthread_t thread;
    check(pthread_create(&thread, &small, work_and_stay, NULL) == 0, "pthread_create");
    sem_wait(&has_worked);
  }
}

FTRACE_NEVER static long number_in(const char* path, const char* label) {
  char line[512];
  long number = 0;
  FILE* file = fopen(path, "r");
  while (fgets(line, sizeof line, file)) {
    if (label == NULL) number++;
    if (label != NULL && strstr(line, label) == line) number = atol(line + strlen(label));
  }
  fclose(file);
  return number;
}

// The limit leaves 1 MiB for all that is still to come.
FTRACE_NEVER static void lock_memory(int is_by_syscall) {
  const long kib = number_in("/proc/self/status", "VmSize:");
  const char* given = getenv("LOCK_KIB");
  const rlim_t bytes = (given != NULL ? atol(given) : 0) << 10;
  if (given == NULL) {
    dprintf(out, "%ld\n", kib + 1024);
    exit(0);
  }
  check(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){bytes, bytes}) == 0, "setrlimit");
  if (getuid() == 0) check(setuid(kNobody) == 0, "setuid");
  const int all = MCL_CURRENT | MCL_FUTURE;
  check((is_by_syscall ? syscall(SYS_mlockall, all) : mlockall(all)) == 0, "mlockall");
  check(number_in("/proc/self/status", "VmLck:") > 500, "locking");
  start_threads(4);
  void* volatile block = malloc(256 << 10);
  check(block != NULL, "malloc");
  free(block);
}

SEEN_STATIC void descend(int levels) {  // NOLINT(misc-no-recursion)
  FTRACE_MARK("level", levels, "text");
  if (levels > 0) descend(levels - 1);
  NO_TAIL_CALL();
}

static void on_event(const struct ftrace_event* event, void* context) {
  (void)event;
  (void)context;
}

// Prints how far below this frame the stack is written while buffers fill and flush.
FTRACE_NEVER static void* measure_stack(void* unused) {
  enum { kBytes = 32 << 10, kPaint = 0xa5 };
  volatile unsigned char* const top = (unsigned char*)__builtin_frame_address(0) - 256;
  for (int i = 0; i < kBytes; i++) top[-i] = kPaint;
  for (int i = 0; i < 20000; i++) descend(1);
  int depth = kBytes - 1;
  while (depth > 0 && top[-depth] == kPaint) depth--;
  dprintf(out, "%d\n", depth + 256);
  return unused;
}

FTRACE_NEVER static void act(const char* action) {
#define IS(name) (strcmp(action, name) == 0)
  if (IS("test-anonymous")) test_memory("00:00", "00:00");
  if (IS("test-all")) test_memory("00:00", "/dev/zero");
  if (IS("lock") || IS("lock-syscall")) lock_memory(IS("lock-syscall"));
  if (IS("threads")) {
    start_threads(1000);
    dprintf(out, "%ld\n", number_in("/proc/self/maps", NULL));
  }
  if (IS("handler")) ftrace_set_handler(on_event, NULL);
  if (IS("stack")) {
    pthread_t thread;
    check(pthread_create(&thread, NULL, measure_stack, NULL) == 0, "pthread_create");
    pthread_join(thread, NULL);
  }
  if (IS("closefrom")) closefrom(3);
  if (IS("close_range")) check(close_range(3, ~0U, 0) == 0, action);
  if (IS("close-syscall")) check(syscall(SYS_close_range, 3, ~0U, 0) == 0, action);
  if (IS("close-each-syscall")) {
    for (int fd = 3; fd < 2048; fd++) syscall(SYS_close, fd);
  }
  if (IS("close-raw")) {
    long result = SYS_close_range;
    __asm__ volatile("syscall" : "+a"(result) : "D"(3), "S"(~0U), "d"(0) : "rcx", "r11");
    check(result == 0, action);
  }
  if (IS("close-each")) {
    for (int fd = 3; fd < 2048; fd++) close(fd);
  }
  if (IS("close-until-gone")) {
    for (int fd = 3; fd < 2048; fd++) {
      while (fcntl(fd, F_GETFD) >= 0) close(fd);
    }
  }
  if (IS("silence")) check(dup2(open("/dev/null", O_RDWR), STDERR_FILENO) >= 0, action);
  if (IS("move-files")) check(rename("trace", "moved") == 0, action);
  if (IS("no-files")) check(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}) == 0, action);
  if (IS("flood")) {
    for (int i = 0; i < 20; i++) work_a_while();
  }
  if (IS("fork") || IS("fork-raw")) {
    const long child = IS("fork") ? fork() : syscall(SYS_fork);
    for (int i = 0; i < 20; i++) work_a_while();
    if (child == 0) _exit(0);
    wait(NULL);
  }
  if (IS("vfork")) {
    if (vfork() == 0) {  // NOLINT(clang-analyzer-security.insecureAPI.vfork)
      work();            // NOLINT(clang-analyzer-unix.Vfork)
      _exit(0);
    }
    wait(NULL);
  }
}

FTRACE_NEVER int main(int argc, char** argv) {
  work_a_while();
  for (int i = 1; i < argc; i++) {
    act(argv[i]);
    work_a_while();
  }
  dprintf(out, "done\n");
}
