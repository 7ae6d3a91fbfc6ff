#include "libc/process/exec.h"

#include <alloca.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libc/base/syscall.h"
#include "libc/process/replace_program.h"

using namespace libc;

namespace {

int exec_file(const char* path, char* const* argv, char* const* envp, bool scripts) {
  execve(path, argv, envp);
  if (errno != ENOEXEC || !scripts) return -1;
  size_t count = 0;
  while (argv[count]) count++;
  auto* words = static_cast<const char**>(alloca((count + 3) * sizeof(char*)));
  words[0] = "/bin/sh";
  words[1] = path;
  words[2] = nullptr;
  memcpy(words + 2, argv + 1, count * sizeof(char*));
  return execve(words[0], const_cast<char* const*>(words), envp);
}

enum class Listed { kPlain, kWithEnvironment, kSearched };

int exec_list(Listed kind, const char* path, const char* first, va_list rest) {
  va_list counting;
  va_copy(counting, rest);
  size_t count = 0;
  for (const char* word = first; word; word = va_arg(counting, const char*)) count++;
  va_end(counting);

  auto* argv = static_cast<char**>(alloca((count + 1) * sizeof(char*)));
  argv[0] = const_cast<char*>(first);
  for (size_t i = 0; argv[i]; i++) argv[i + 1] = va_arg(rest, char*);
  if (kind == Listed::kSearched) return execvp(path, argv);
  return execve(path, argv, kind == Listed::kWithEnvironment ? va_arg(rest, char**) : environ);
}

}  // namespace

int libc::search_and_exec(const char* name, char* const* argv, char* const* envp, bool scripts) {
  if (*name == '\0') return fail(ENOENT);
  if (strchr(name, '/')) return exec_file(name, argv, envp, scripts);
  const size_t name_size = strlen(name) + 1;
  if (name_size > NAME_MAX + 1) return fail(ENAMETOOLONG);
  const char* rest = getenv("PATH");
  if (!rest) rest = "/bin:/usr/bin";

  int error = ENOENT;
  while (rest) {
    const char* folder = rest;
    const char* end = strchrnul(folder, ':');
    rest = *end ? end + 1 : nullptr;
    char path[PATH_MAX];
    if (end - folder + 1 + name_size > sizeof path) continue;
    char* slash = static_cast<char*>(mempcpy(path, folder, end - folder));
    if (end != folder) *slash++ = '/';
    memcpy(slash, name, name_size);
    exec_file(path, argv, envp, scripts);
    if (errno == EACCES) {
      error = EACCES;
    } else if (errno != ENOENT && errno != ENOTDIR) {
      return -1;
    }
  }
  return fail(error);
}

int execve(const char* path, char* const* argv, char* const* envp) {
  return replace_program(SYS_execve, path, argv, envp);
}

int fexecve(int fd, char* const* argv, char* const* envp) {
  return replace_program(SYS_execveat, fd, "", argv, envp, AT_EMPTY_PATH);
}

int execv(const char* path, char* const* argv) { return execve(path, argv, environ); }
int execvp(const char* name, char* const* argv) { return execvpe(name, argv, environ); }

int execvpe(const char* name, char* const* argv, char* const* envp) {
  return search_and_exec(name, argv, envp, true);
}

int execl(const char* path, const char* first, ...) {
  va_list rest;
  va_start(rest, first);
  exec_list(Listed::kPlain, path, first, rest);
  va_end(rest);
  return -1;
}

int execle(const char* path, const char* first, ...) {
  va_list rest;
  va_start(rest, first);
  exec_list(Listed::kWithEnvironment, path, first, rest);
  va_end(rest);
  return -1;
}

int execlp(const char* name, const char* first, ...) {
  va_list rest;
  va_start(rest, first);
  exec_list(Listed::kSearched, name, first, rest);
  va_end(rest);
  return -1;
}
