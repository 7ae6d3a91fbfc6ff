// Forks a child, which changes directory and execs this program again. Prints the two process ids.
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "test/support/seen.h"

SEEN void before(void) {}

SEEN void in_child(void) {}

SEEN void after_exec(void) {}

SEEN void afterwards(void) {}

int main(int argc, char** argv) {
  if (argc > 1) {
    after_exec();
    return 9;
  }
  before();
  const pid_t child = fork();
  if (child == 0) {
    in_child();
    if (chdir("/") == 0) execl(argv[0], argv[0], "again", NULL);
    _exit(1);
  }
  int status = 0;
  waitpid(child, &status, 0);
  afterwards();
  printf("%d %d\n", getpid(), child);
  return WEXITSTATUS(status) != 9;
}
