// Builds a few statements as a program on the mini libc.
#pragma once

#include <gtest/gtest.h>

#include "test/support/workspace.h"

namespace ftrace::test {

inline constexpr char kPrelude[] = R"(
  #define _GNU_SOURCE
  #include <dlfcn.h>
  #include <err.h>
  #include <errno.h>
  #include <fcntl.h>
  #include <fnmatch.h>
  #include <locale.h>
  #include <malloc.h>
  #include <netdb.h>
  #include <poll.h>
  #include <pthread.h>
  #include <pwd.h>
  #include <regex.h>
  #include <semaphore.h>
  #include <setjmp.h>
  #include <signal.h>
  #include <stdio.h>
  #include <stdio_ext.h>
  #include <stdlib.h>
  #include <string.h>
  #include <sys/mman.h>
  #include <sys/resource.h>
  #include <sys/syscall.h>
  #include <sys/uio.h>
  #include <sys/wait.h>
  #include <time.h>
  #include <ucontext.h>
  #include <unistd.h>
  #include <wchar.h>
  static long resident_mib(void) {
    long pages = 0;
    FILE* file = fopen("/proc/self/statm", "r");
    fscanf(file, "%*d %ld", &pages);
    fclose(file);
    return pages / 256;
  }
  static void* nothing(void* argument) { return argument; }
)";

class MiniLibc : public testing::Test {
 protected:
  std::string build(const std::string& body, const std::string& flag = "-O2") const {
    return work_.build(work_.write("main.c", kPrelude + ("int main(void) {" + body + "}")),
                       {"--libc=mini", "-fno-builtin", "-w", flag});
  }

  // The log's lines without the columns of numbers.
  std::string log_of(const std::string& program, const std::string& flags) const {
    return work_
        .shell(program + " " + flags +
               " 2>&1 >/dev/null | sed -E \"s/^(...)( +[0-9']+){4} /\\1 /\"")
        .out;
  }

  Workspace work_;
};

}  // namespace ftrace::test
