// system and popen.

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libc/base/lock.h"
#include "libc/signal/mask.h"
#include "libc/stdio/stream.h"
#include "libc/thread/cancel.h"

using namespace libc;

namespace {

int spawn_shell(pid_t& pid, const char* command, const posix_spawn_file_actions_t* actions,
                const posix_spawnattr_t* attributes) {
  const char* argv[] = {"sh", "-c", command, nullptr};
  return posix_spawn(&pid, "/bin/sh", actions, attributes, const_cast<char* const*>(argv), environ);
}

int await(pid_t pid) {
  int status = 0;
  return TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0 ? -1 : status;
}

// The process ignores SIGINT and SIGQUIT for as long as any thread is in system().
constexpr int kKeyboardSignals[] = {SIGINT, SIGQUIT};
struct sigaction keyboard_actions[2];
int waiting_in_system;

// Returns the signals that the child must reset to their default action.
sigset_t ignore_keyboard() {
  const Guard guard(kShellLock);
  struct sigaction ignore = {};
  ignore.sa_handler = SIG_IGN;
  sigset_t wanted = {};
  for (int i = 0; i < 2; i++) {
    if (waiting_in_system == 0) sigaction(kKeyboardSignals[i], &ignore, &keyboard_actions[i]);
    if (keyboard_actions[i].sa_handler != SIG_IGN) sigaddset(&wanted, kKeyboardSignals[i]);
  }
  waiting_in_system++;
  return wanted;
}

void restore_keyboard() {
  const Guard guard(kShellLock);
  if (--waiting_in_system != 0) return;
  for (int i = 0; i < 2; i++) sigaction(kKeyboardSignals[i], &keyboard_actions[i], nullptr);
}

// The child gets `fd` as `target`, and none of the pipes to earlier children.
int spawn_with_pipe(pid_t& pid, const char* command, int fd, int target) {
  posix_spawn_file_actions_t actions = {};
  int error = 0;
  {
    const Guard guard(kStreamsLock);
    for (const FILE* other = open_streams; other && error == 0; other = other->next) {
      if (other->child) error = posix_spawn_file_actions_addclose(&actions, other->fd);
    }
  }
  if (error == 0) error = posix_spawn_file_actions_adddup2(&actions, fd, target);
  if (error == 0) error = spawn_shell(pid, command, &actions, nullptr);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

// If the thread is cancelled meanwhile, the child is killed.
int await_unless_cancelled(pid_t pid) {
  if (!sys_unless_cancelled) return await(pid);
  int status = 0;
  long result = -EINTR;
  while (result == -EINTR)
    result = sys_unless_cancelled(SYS_wait4, pid, reinterpret_cast<long>(&status));
  if (result != -ECANCELED) return to_errno(result) < 0 ? -1 : status;
  const NoCancellation shield;
  kill(pid, SIGKILL);
  return await(pid);
}

int close_and_await(FILE& stream) {
  close(stream.fd);
  return await(stream.child);
}

}  // namespace

int system(const char* command) {
  cancellation_point();
  if (!command) return access("/bin/sh", X_OK) == 0;
  posix_spawnattr_t attributes = {};
  attributes.__flags = POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK;
  attributes.__defaults = ignore_keyboard();
  const Mask child_signal = mask_of(SIGCHLD);
  change_mask(SIG_BLOCK, &child_signal, attributes.__mask.__words);
  pid_t pid = 0;
  const int error = spawn_shell(pid, command, nullptr, &attributes);
  constexpr int kShellNotRun = 127 << 8;
  const int status = error == 0 ? await_unless_cancelled(pid) : kShellNotRun;
  restore_keyboard();
  set_mask(attributes.__mask.__words[0]);
  cancellation_point();
  if (error != 0) errno = error;
  return status;
}

FILE* popen(const char* command, const char* mode) {
  const NoCancellation shield;
  const bool reading = mode[0] == 'r';
  if ((!reading && mode[0] != 'w') || mode[1 + strspn(mode + 1, "e")]) return fail_null(EINVAL);
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return nullptr;
  const int ours = ends[reading ? 0 : 1];
  const int theirs = ends[reading ? 1 : 0];

  static constexpr Device kPipe = {read_descriptor, write_descriptor, seek_descriptor,
                                   close_and_await};
  const Guard guard(kShellLock);
  FILE* stream = new_stream(kPipe, reading ? O_RDONLY : O_WRONLY);
  pid_t pid = 0;
  const int error =
      stream ? spawn_with_pipe(pid, command, theirs, reading ? STDOUT_FILENO : STDIN_FILENO)
             : ENOMEM;
  close(theirs);
  if (error != 0) {
    if (stream) delete_stream(*stream);
    close(ours);
    return fail_null(error);
  }
  stream->fd = ours;
  stream->child = pid;
  stream->orientation = Orientation::kBytes;
  if (mode[1] != 'e') fcntl(ours, F_SETFD, 0);
  return stream;
}

int pclose(FILE* stream) { return fclose(stream); }
