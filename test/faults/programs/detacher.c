// Gives up its stdout and stderr as daemons do, and runs until a file "done" appears.
// usage: detacher HOW. It leaves a file "waited" if it has to give up on that.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "test/support/seen.h"

SEEN void before(void) {}

SEEN void after(void) {}

static void close_streams(void) {
  fclose(stdout);
  fclose(stderr);
}

#define IS(name) (strcmp(argv[argc - 1], name) == 0)

int main(int argc, char** argv) {
  const int null = open("/dev/null", O_WRONLY);
  before();
  if (IS("redirects")) {
    const int saved = fcntl(2, F_DUPFD, 1020);
    dup2(null, 1);
    dup2(null, 2);
    after();
    dup2(saved, 2);
    return close(saved);
  }
  if (IS("at_exit")) return atexit(after) || atexit(close_streams);
  if (IS("forks") && fork() != 0) return 0;
  if (IS("helper")) return fork() == 0 ? dup2(null, 1) + dup2(null, 2) : wait(NULL) < 0;
  if (IS("daemon") && daemon(1, 0) != 0) return 2;
  if (IS("fclose")) close_streams();
  if (IS("closefrom")) closefrom(0);
  if (IS("close_range")) close_range(1, 2, 0);
  // Stderr goes first, so the pipe is then held by stdout alone.
  for (int fd = 2; fd >= 1; fd--) {
    if (IS("dup2") || IS("forks") || IS("crashes")) dup2(null, fd);
    if (IS("dup3")) dup3(null, fd, 0);
    if (IS("close")) close(fd);
    if (IS("syscall")) syscall(SYS_dup2, null, fd);
    if (IS("freopen") && freopen("/dev/null", "w", fd == 1 ? stdout : stderr) == NULL) return 2;
  }
  for (int waited = 0; access("done", F_OK) != 0; usleep(1000)) {
    if (++waited == 5000) return creat("waited", 0600) < 0;
  }
  after();
  if (unlink("done") != 0) return 2;
  if (IS("crashes")) abort();
  return 0;
}
