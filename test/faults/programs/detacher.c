// Gives up its stdout and stderr as daemons do, between two calls.
// usage: detacher HOW
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "test/support/seen.h"

SEEN void before(void) {}

SEEN void after(void) {}

#define IS(name) (strcmp(argv[argc - 1], name) == 0)

int main(int argc, char** argv) {
  const int null = open("/dev/null", O_WRONLY);
  before();
  if (IS("forks") && fork() != 0) return 0;
  if (IS("daemon") && daemon(1, 0) != 0) return 2;
  if (IS("closefrom")) closefrom(0);
  if (IS("close_range")) close_range(1, 2, 0);
  for (int fd = 2; fd >= 1; fd--) {
    if (IS("dup2") || IS("forks") || IS("crashes") || IS("waits")) dup2(null, fd);
    if (IS("close")) close(fd);
    if (IS("syscall")) syscall(SYS_close, fd);
    if (IS("fclose")) fclose(fd == 1 ? stdout : stderr);
  }
  // The reader of the pipe makes this file when it sees the end.
  for (int waited = 0; IS("waits") && access("done", F_OK) != 0; usleep(1000)) {
    if (++waited == 10000) return 2;
  }
  after();
  if (IS("crashes")) abort();
  return 0;
}
