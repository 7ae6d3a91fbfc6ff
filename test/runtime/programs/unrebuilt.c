// For the tests of plans.   usage: unrebuilt SCENE [LIBRARY]
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <ftrace.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "test/support/seen.h"

static const char* library_path;
static volatile int sum;

SEEN int callback(int x) { return 10 * x; }

SEEN int use_library(void) {
  void* library = dlopen(library_path, RTLD_NOW);
  if (library == NULL) abort();
  sum += ((int (*)(int (*)(int)))dlsym(library, "exported"))(callback);
  return dlclose(library);
}

SEEN int compare(const void* a, const void* b) {
  return strcmp(*(char* const*)a, *(char* const*)b);
}

SEEN size_t length(const char* text) { return strlen(text); }

SEEN int nap(void) { return usleep(20000); }

SEEN int shut(int fd) { return close(fd); }

SEEN void spin(void) {
  for (int i = 0; i < 1000; i++) sum++;
}

SEEN int library_calls(const char* word) {
  char* words[] = {malloc(100), strdup(word)};
  memcpy(words[0], word, length(word) + 1);
  qsort(words, 2, sizeof *words, compare);
  shut(open("/dev/null", O_RDONLY));
  nap();
  spin();
  free(words[0]);
  free(words[1]);
  return 0;
}

static int count_entries(const char* path) {
  DIR* folder = opendir(path);
  int count = 0;
  while (readdir(folder) != NULL) count++;
  closedir(folder);
  return count;
}

static void on_child(int number) { printf("signal %d\n", number); }

// All that it prints is the same when the tool has run meanwhile.
SEEN int watch_for_children(void) {
  signal(SIGCHLD, on_child);
  const int descriptors = count_entries("/proc/self/fd");
  use_library();
  const int found = waitpid(-1, NULL, WNOHANG | __WALL);
  printf("%d %s %d\n", found, strerror(errno), count_entries("/proc/self/fd") - descriptors);
  return 0;
}

SEEN int reload(void) {
  use_library();
  size_t lines[2] = {};
  for (int round = 0; round < 2; round++) {
    for (int i = 0; i < 20; i++) use_library();
    FILE* maps = fopen("/proc/self/maps", "r");
    for (int c = 0; c != EOF; c = getc(maps)) lines[round] += c == 'x';
    fclose(maps);
  }
  return lines[0] != lines[1];
}

// The child of posix_spawn runs the libc's code in its parent's memory, and with other descriptors.
SEEN int start_children(void) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int fd = 3; fd < 1020; fd++) posix_spawn_file_actions_adddup2(&actions, 1, fd);
  char* words[] = {"echo", "spawned", NULL};
  pid_t child = 0;
  int status = -1;
  if (posix_spawnp(&child, "echo", &actions, NULL, words, environ) == 0) waitpid(child, &status, 0);
  spin();
  return status | system("echo by a shell");
}

// Neither change needs rights in a user namespace of its own. The status is 77 if there is none.
SEEN int confine(int changes_root) {
  if (unshare(CLONE_NEWUSER | (changes_root ? 0 : CLONE_NEWPID)) != 0) return 77;
  if (changes_root && chroot(".") != 0) return 77;
  use_library();
  const pid_t child = fork();
  if (child == 0) _exit(0);
  return child < 0;
}

SEEN void* idle(void* unused) {
  pause();
  return unused;
}

SEEN int start_late(int has_thread) {
  pthread_t thread;
  if (has_thread) pthread_create(&thread, NULL, idle, NULL);
  if (ftrace_configure("--ftrace-libcalls=getppid --ftrace-skip=idle") != 0 || ftrace_start() != 0)
    return 1;
  getppid();
  return ftrace_stop();
}

enum { kTrapFlag = 0x100 };
static void* step_caller;
static volatile int steps, whole_steps, steps_left;

static void on_step(int number, siginfo_t* info, void* context) {
  (void)number;
  (void)info;
  greg_t* registers = ((ucontext_t*)context)->uc_mcontext.gregs;
  // The system call may block signals, and a trap that is blocked kills.
  const char* next = (const char*)registers[REG_RIP];
  if (--steps_left <= 0 || (next[0] == 0x0f && next[1] == 0x05)) registers[REG_EFL] &= ~kTrapFlag;
  void* frames[64];
  int is_whole = 0;
  for (int i = backtrace(frames, 64); i-- > 0;) is_whole |= frames[i] == step_caller;
  steps++;
  whole_steps += is_whole;
}

SEEN int relay(int x) { return callback(x + 1); }

SEEN int stepped(int x) { return relay(x) + (int)length("text"); }

// Takes a backtrace at each instruction of a few calls.
SEEN int step(void) {
  step_caller = __builtin_return_address(0);
  void* frame;
  backtrace(&frame, 1);
  const struct sigaction action = {.sa_sigaction = on_step, .sa_flags = SA_SIGINFO};
  sigaction(SIGTRAP, &action, NULL);
  for (int i = 0; i < 5; i++) {
    sum += stepped(i);
    // The handler's own calls may give the tracer more to do at every step.
    steps_left = 2000;
    raise(SIGUSR1);
    sum += stepped(i);
    steps_left = 0;
  }
  printf("%d of %d\n", whole_steps, steps);
  return whole_steps != steps;
}

static void set_trap_flag(int number, siginfo_t* info, void* context) {
  (void)number;
  (void)info;
  ((ucontext_t*)context)->uc_mcontext.gregs[REG_EFL] |= kTrapFlag;
}

// Its first instruction faults, and that is one which moves.
// NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the fault is the test
SEEN int fetch(const volatile int* pointer) { return *pointer + 1; }

SEEN int crash(void) { return fetch(NULL) + 1; }

#define IS(name) (strcmp(argv[1], name) == 0)

int main(int argc, char** argv) {
  library_path = argc > 2 ? argv[2] : NULL;
  int result = 2;
  if (IS("library_calls")) result = library_calls(argv[1]);
  if (IS("children")) result = watch_for_children();
  if (IS("reload")) result = reload();
  if (IS("spawn")) result = start_children();
  if (IS("late") || IS("late_with_thread")) result = start_late(!IS("late"));
  if (IS("chroot") || IS("unshare")) result = confine(IS("chroot"));
  if (IS("crash")) result = crash();
  if (IS("step")) {
    const struct sigaction action = {.sa_sigaction = set_trap_flag, .sa_flags = SA_SIGINFO};
    sigaction(SIGUSR1, &action, NULL);
    result = step();
  }
  NO_TAIL_CALL();
  return result;
}
