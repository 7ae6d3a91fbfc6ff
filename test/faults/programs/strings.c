// Uses the memory of its arguments and environment as servers do.   usage: strings HOW [WORD...]
#include <errno.h>
#include <fcntl.h>
#include <ftrace.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "test/support/seen.h"

extern char** environ;

SEEN void work(void) {}

// Returns how many bytes lie side by side from argv[0] on, or 0 if any string lies elsewhere.
static size_t room_for_title(char** argv) {
  char* end = argv[0];
  for (int pass = 0; pass < 2; pass++) {
    for (char** string = pass == 0 ? argv : environ; *string != NULL; string++) {
      if (*string != end) return 0;
      end += strlen(end) + 1;
    }
  }
  return end - argv[0];
}

static void show_command_line(void) {
  char text[4096];
  const int file = open("/proc/self/cmdline", O_RDONLY);
  long size = read(file, text, sizeof text);
  while (size > 0 && text[size - 1] == '\0') size--;
  for (long i = 0; i < size; i++) putchar(text[i] != '\0' ? text[i] : '|');
  putchar('\n');
  close(file);
}

int main(int argc, char** argv) {
  const int starts_late = argc > 1 && strcmp(argv[1], "late") == 0;
  show_command_line();
  const size_t room = room_for_title(argv);
  if (room == 0 || program_invocation_name != argv[0]) return 1;
  environ = NULL;
  memset(argv[0], 0, room);
  snprintf(argv[0], room, "server: %0100d", 7);
  show_command_line();
  fflush(stdout);
  if (starts_late && (ftrace_configure("--ftrace-record=recording") || ftrace_start())) return 2;
  if (fork() != 0) wait(NULL);
  work();
  // The kernel was told of the heap's bounds anew, and it must still grow.
  return sbrk(1 << 20) == (void*)-1;
}
