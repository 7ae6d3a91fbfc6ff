// Starts a child when the file "fork" appears, and says the child's id. Its argument says how:
//   stay     the child calls in_child() until the file "go" exists
//   orphan   the same, but a grandchild does, whose parent has ended
//   exec     the same, after the child has run this program afresh
//   brief    the child calls in_child() three times and exits, and nobody waits for it
// The child that stays removes the file "tell", to show that it has run.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int calls;

__attribute__((noinline)) void in_parent(void) { calls++; }
__attribute__((noinline)) void in_child(void) { calls += 2; }

static void stay(void) {
  printf("child %d\n", (int)getpid());
  fflush(stdout);
  for (; access("go", F_OK) != 0; usleep(1000)) {
    in_child();
    unlink("tell");
  }
  exit(0);
}

static void be_child(char* program, const char* how) {
  if (strcmp(how, "orphan") == 0 && fork() != 0) _exit(0);
  if (strcmp(how, "exec") == 0) execl(program, program, "again", NULL);
  if (strcmp(how, "brief") != 0) stay();
  for (int i = 0; i < 3; i++) in_child();
  printf("child %d\n", (int)getpid());
  exit(0);
}

int main(int argc, char** argv) {
  const char* how = argv[argc - 1];
  if (strcmp(how, "again") == 0) stay();
  if (strcmp(how, "brief") == 0) signal(SIGCHLD, SIG_IGN);
  puts("ready");
  fflush(stdout);
  for (; access("go", F_OK) != 0; usleep(1000)) {
    in_parent();
    if (unlink("fork") == 0 && fork() == 0) be_child(argv[0], how);
  }
  int status = 0;
  while (status == 0 && wait(&status) > 0) continue;
  return status != 0;
}
