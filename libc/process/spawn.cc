// posix_spawn, over vfork.

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libc/base/lock.h"
#include "libc/process/exec.h"
#include "libc/signal/action.h"
#include "libc/signal/mask.h"

using namespace libc;

struct __spawn_action {
  enum Kind { kClose, kDuplicate, kOpen, kChangeDirectory } kind;
  int fd = 0;
  int source = 0;
  int flags = 0;
  mode_t mode = 0;
  const char* path = "";  // a copy, which follows the action in its block
  __spawn_action* next = nullptr;
};

namespace {

using Action = __spawn_action;

struct Request {
  const char* path;
  bool search;
  const posix_spawn_file_actions_t* actions;
  const posix_spawnattr_t* attributes;
  char* const* argv;
  char* const* envp;
};

int add_action(posix_spawn_file_actions_t& actions, Action action) {
  const unsigned limit = getdtablesize();
  if (static_cast<unsigned>(action.fd) >= limit || static_cast<unsigned>(action.source) >= limit)
    return EBADF;
  const size_t path_size = strlen(action.path) + 1;
  auto* added = static_cast<Action*>(malloc(sizeof(Action) + path_size));
  if (!added) return ENOMEM;
  action.path = static_cast<char*>(memcpy(static_cast<void*>(added + 1), action.path, path_size));
  *added = action;
  (actions.__last ? actions.__last->next : actions.__first) = added;
  actions.__last = added;
  return 0;
}

bool perform(const Action& action) {
  switch (action.kind) {
    case Action::kClose:
      close(action.fd);
      return true;
    case Action::kDuplicate:
      if (action.source == action.fd) return fcntl(action.fd, F_SETFD, 0) == 0;
      return dup2(action.source, action.fd) >= 0;
    case Action::kOpen: {
      close(action.fd);
      const int fd = open(action.path, action.flags, action.mode);
      return fd == action.fd || (fd >= 0 && dup2(fd, action.fd) >= 0 && close(fd) == 0);
    }
    case Action::kChangeDirectory:
      return chdir(action.path) == 0;
  }
  return false;
}

// No handler may run in the child, which shares the parent's memory. This bypasses the tracer,
// whose record of the handlers is in that memory too.
void reset_handlers(Mask to_default) {
  for (int signal = 1; signal < NSIG; signal++) {
    KernelAction action = {};
    raw_syscall(SYS_rt_sigaction, signal, 0, reinterpret_cast<long>(&action), sizeof(Mask));
    if (action.handler == SIG_DFL) continue;
    if (action.handler == SIG_IGN && !(to_default & mask_of(signal))) continue;
    action = {};
    sys(SYS_rt_sigaction, signal, &action, nullptr, sizeof(Mask));
  }
}

// Returns only on failure, with errno set.
void become_program(const Request& request, Mask mask) {
  const posix_spawnattr_t* attributes = request.attributes;
  const int flags = attributes ? attributes->__flags : 0;
  reset_handlers(flags & POSIX_SPAWN_SETSIGDEF ? attributes->__defaults.__words[0] : 0);
  if ((flags & POSIX_SPAWN_SETSID) && setsid() < 0) return;
  if ((flags & POSIX_SPAWN_SETPGROUP) && setpgid(0, attributes->__group) != 0) return;
  if (flags & POSIX_SPAWN_RESETIDS) {
    if (checked(SYS_setresgid, -1, getgid(), -1) || checked(SYS_setresuid, -1, getuid(), -1))
      return;
  }
  for (const Action* action = request.actions ? request.actions->__first : nullptr; action;
       action = action->next) {
    if (!perform(*action)) return;
  }
  set_mask(flags & POSIX_SPAWN_SETSIGMASK ? attributes->__mask.__words[0] : mask);
  if (request.search) {
    search_and_exec(request.path, request.argv, request.envp, false);
  } else {
    execve(request.path, request.argv, request.envp);
  }
}

int spawn(pid_t* result, const Request& request) {
  const NoCancellation shield;
  const int saved_errno = errno;
  const Mask mask = block_all_signals();
  volatile int error = 0;  // the child writes it
  const pid_t pid = vfork();
  // NOLINTBEGIN(clang-analyzer-unix.Vfork): on Linux the child may call functions
  if (pid == 0) {
    become_program(request, mask);
    error = errno;
    _exit(127);
  }
  // NOLINTEND(clang-analyzer-unix.Vfork)
  if (pid < 0) {
    error = errno;
  } else if (error != 0) {
    waitpid(pid, nullptr, 0);
  } else if (result) {
    *result = pid;
  }
  set_mask(mask);
  errno = saved_errno;
  return error;
}

}  // namespace

int posix_spawn(pid_t* pid, const char* path, const posix_spawn_file_actions_t* actions,
                const posix_spawnattr_t* attributes, char* const* argv, char* const* envp) {
  return spawn(pid, {path, false, actions, attributes, argv, envp});
}

int posix_spawnp(pid_t* pid, const char* name, const posix_spawn_file_actions_t* actions,
                 const posix_spawnattr_t* attributes, char* const* argv, char* const* envp) {
  return spawn(pid, {name, true, actions, attributes, argv, envp});
}

int posix_spawn_file_actions_init(posix_spawn_file_actions_t* actions) {
  *actions = {};
  return 0;
}

int posix_spawn_file_actions_destroy(posix_spawn_file_actions_t* actions) {
  while (Action* action = actions->__first) {
    actions->__first = action->next;
    free(action);
  }
  return 0;
}

int posix_spawn_file_actions_addclose(posix_spawn_file_actions_t* actions, int fd) {
  return add_action(*actions, {.kind = Action::kClose, .fd = fd});
}

int posix_spawn_file_actions_adddup2(posix_spawn_file_actions_t* actions, int source, int fd) {
  return add_action(*actions, {.kind = Action::kDuplicate, .fd = fd, .source = source});
}

int posix_spawn_file_actions_addopen(posix_spawn_file_actions_t* actions, int fd, const char* path,
                                     int flags, mode_t mode) {
  return add_action(*actions,
                    {.kind = Action::kOpen, .fd = fd, .flags = flags, .mode = mode, .path = path});
}

int posix_spawn_file_actions_addchdir_np(posix_spawn_file_actions_t* actions, const char* path) {
  return add_action(*actions, {.kind = Action::kChangeDirectory, .path = path});
}

int posix_spawnattr_init(posix_spawnattr_t* attributes) {
  *attributes = {};
  return 0;
}

int posix_spawnattr_destroy(posix_spawnattr_t*) { return 0; }

int posix_spawnattr_getflags(const posix_spawnattr_t* attributes, short* flags) {
  *flags = attributes->__flags;
  return 0;
}

int posix_spawnattr_setflags(posix_spawnattr_t* attributes, short flags) {
  constexpr int kKnown = POSIX_SPAWN_RESETIDS | POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF |
                         POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID;
  if (flags & ~kKnown) return EINVAL;
  attributes->__flags = flags;
  return 0;
}

int posix_spawnattr_getpgroup(const posix_spawnattr_t* attributes, pid_t* group) {
  *group = attributes->__group;
  return 0;
}

int posix_spawnattr_setpgroup(posix_spawnattr_t* attributes, pid_t group) {
  attributes->__group = group;
  return 0;
}

int posix_spawnattr_getsigdefault(const posix_spawnattr_t* attributes, sigset_t* set) {
  *set = attributes->__defaults;
  return 0;
}

int posix_spawnattr_setsigdefault(posix_spawnattr_t* attributes, const sigset_t* set) {
  attributes->__defaults = *set;
  return 0;
}

int posix_spawnattr_getsigmask(const posix_spawnattr_t* attributes, sigset_t* set) {
  *set = attributes->__mask;
  return 0;
}

int posix_spawnattr_setsigmask(posix_spawnattr_t* attributes, const sigset_t* set) {
  attributes->__mask = *set;
  return 0;
}
