// A run that has several lives, or whose end is easily mistaken.   usage: lives HOW [FLAG]
#include <errno.h>
#include <fcntl.h>
#include <ftrace.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "test/support/seen.h"

SEEN void first_life(void) {}

SEEN void second_life(void) {}

SEEN void tick(void) {}

static void exec_own_command_line(void) {
  static char text[4096];
  static char* words[64];
  const long size = read(open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC), text, sizeof text - 1);
  int count = 0;
  for (char* word = text; word < text + size; word += strlen(word) + 1) words[count++] = word;
  execv("/proc/self/exe", words);
}

// The grandchild is process 1 of a namespace of its own.
static void tick_in_namespace(int ticks) {
  if (fork() != 0) return (void)wait(NULL);
  const int new_pids = 0x20000000;  // CLONE_NEWPID, which the mini libc lacks
  if (syscall(SYS_unshare, new_pids) != 0) exit(1);
  if (fork() == 0) {
    while (ticks-- > 0) tick();
  }
  wait(NULL);
  exit(0);
}

#define IS(name) (strcmp(argv[1], name) == 0)

int main(int argc, char** argv) {
  if (IS("configure") && (ftrace_configure(argv[argc - 1]) || ftrace_start())) return 2;
  if (getenv("SECOND") != NULL) return second_life(), 0;
  first_life();
  setenv("SECOND", "1", 1);
  if (IS("command_line")) exec_own_command_line();
  if (IS("configure")) execv(argv[0], argv);
  if (IS("child") && fork() != 0) return wait(NULL) < 0;
  const int is_orphan = IS("orphan") || IS("quiet_orphan") || IS("spawning_orphan");
  if (is_orphan) {
    const pid_t parent = getpid();
    if (fork() != 0) return 0;
    while (getppid() == parent) usleep(1000);
    if (IS("orphan")) tick();
  }
  if (IS("spawning_orphan")) {
    char command[4096];
    snprintf(command, sizeof command, "%s second %s", argv[0], argv[argc - 1]);
    _exit(system(command));
  }
  if (IS("exec") || IS("child") || is_orphan) execl(argv[0], argv[0], "", argv[argc - 1], NULL);
  if (IS("namespaces")) tick_in_namespace(5), tick_in_namespace(7);
  if (IS("lists")) {
    char* const only[] = {"ONLY=this", NULL};
    if (fork() == 0)
      execle("/bin/sh", "sh", "-c", "echo $ONLY $*", "0", "1", "2", "3", "4", "5", "6", NULL, only);
    wait(NULL);
    execlp("sh", "sh", "-c", "echo $SECOND $*", "0", "a", "b", "c", "d", "e", "f", NULL);
  }
  if (IS("failed_exec")) {
    if (execl("./absent", "absent", NULL) != -1 || errno != ENOENT) return 3;
    if (execvp("absent", argv) != -1 || fexecve(0, argv, argv) != -1) return 3;
    raise(SIGKILL);
  }
  if (IS("daemon")) {
    if (daemon(1, 1) != 0) return 3;
    if (fork() == 0) _exit(0);
    second_life();
    return 5;
  }
  if (IS("refused")) {
    if (ftrace_configure("--ftrace-record=recording --ftrace-ring=64K") || ftrace_start()) return 2;
    for (int i = 3; i < argc; i++) {
      if (ftrace_configure(argv[i]) == 0) return 3;
      tick();
    }
  }
  return 0;
}
