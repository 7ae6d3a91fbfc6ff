// starter WAY PROGRAM [ARGUMENT] starts the program in that way, and ends with its status.
// With "leaf" it only makes calls, and with "show" it prints what it was started with.

#define _GNU_SOURCE
#include <elf.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "test/support/seen.h"

static volatile int sink;

SEEN void leaf(void) { sink++; }
SEEN void before_start(void) { sink += 2; }

static int is(const char* a, const char* b) { return strcmp(a, b) == 0; }

static void show(char** environment) {
  for (; *environment != NULL; environment++) puts(*environment);
  const Elf64_auxv_t* entry = (const Elf64_auxv_t*)(environment + 1);
  while (entry->a_type != AT_NULL && entry->a_type != AT_PAGESZ) entry++;
  printf("page size %lu\n", entry->a_un.a_val);
  FILE* file = fopen("/proc/self/environ", "r");
  printf("descriptor %d\n", fileno(file));
  for (int c; (c = getc(file)) != EOF;) {
    if (c != 0) putchar(c);
  }
  fclose(file);
  sigset_t blocked;
  sigprocmask(SIG_BLOCK, NULL, &blocked);
  for (int signal = 1; signal < 32; signal++) {
    struct sigaction action;
    sigaction(signal, NULL, &action);
    printf(" %d%d", action.sa_handler == SIG_DFL, sigismember(&blocked, signal));
  }
}

static int status_of(pid_t child) {
  int status = 0;
  waitpid(child, &status, 0);
  return WEXITSTATUS(status);
}

static int spawn(const char* way, char** command) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (is(way, "spawn-closing")) posix_spawn_file_actions_addclosefrom_np(&actions, 3);
  enum { kMany = 20000 };
  static char* environment[kMany + 1];
  for (int i = 0; i < kMany && is(way, "spawn-large"); i++) environment[i] = "A=b";
  pid_t child = 0;
  if (posix_spawnp(&child, command[0], &actions, NULL, command, environment) != 0) return 99;
  return status_of(child);
}

static int start(const char* way, char** command) {
  char line[4096];
  snprintf(line, sizeof line, "%s %s", command[0], command[1]);
  if (is(way, "abort")) abort();
  if (is(way, "system")) return system(line) >> 8;
  if (is(way, "popen")) return pclose(popen(line, "r")) >> 8;
  if (strncmp(way, "spawn", 5) == 0) return spawn(way, command);
  if (is(way, "fork") || is(way, "vfork")) {
    // NOLINTNEXTLINE(bugprone-unsafe-functions, clang-analyzer-unix.Vfork)
    const pid_t child = way[0] == 'f' ? fork() : vfork();
    if (child != 0) return status_of(child);
    execv(command[0], command);
    _exit(99);
  }
  if (is(way, "execl")) execl(command[0], command[0], command[1], (char*)NULL);
  if (is(way, "fexecve")) fexecve(open(command[0], O_RDONLY | O_CLOEXEC), command, environ);
  if (is(way, "execveat")) execveat(open(".", O_PATH), command[0], command, environ, 0);
  if (is(way, "syscall")) syscall(SYS_execve, command[0], command, NULL);
  return 99;
}

int main(int argc, char** argv, char** environment) {
  if (is(argv[1], "show")) {
    show(environment);
    return 0;
  }
  if (argc == 2) {
    for (int i = 0; i < 3; i++) leaf();
    return 7;
  }
  before_start();
  return start(argv[1], argv + 2);
}
