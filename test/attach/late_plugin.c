// As a library, it has a function that leaves the program. As a program, it loads ./plugin.so once
// the file "go" exists, and passes its argument to that function.
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "../support/seen.h"

static volatile int calls;

SEEN void last_words(void) { calls++; }

int leave(const char* how) {
  if (strcmp(how, "_exit") == 0) _exit(7);
  return execl(how, how, NULL);
}

int main(int argc, char** argv) {
  puts("ready");
  fflush(stdout);
  while (access("go", F_OK) != 0) usleep(1000);
  int (*in_plugin)(const char*) = dlsym(dlopen("./plugin.so", RTLD_NOW), "leave");
  last_words();
  in_plugin(argv[argc - 1]);
  last_words();
  return 8;
}
