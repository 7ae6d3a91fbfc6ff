#include "tool/view/serve/browser.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <climits>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "tool/reader/io/messages.h"

namespace ftrace::view {
namespace {

std::string setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool is_over_ssh() { return !setting("SSH_CONNECTION").empty() || !setting("SSH_TTY").empty(); }

}  // namespace

void explain_forwarding(int port) {
  if (!is_over_ssh()) return;
  char host[HOST_NAME_MAX + 1] = "HOST";
  gethostname(host, sizeof host);
  const std::string user = setting("USER");
  reader::say(
      fmt::format("to open that URL on your own computer, first run there: "
                  "ssh -N -L {0}:127.0.0.1:{0} {1}{2}{3}",
                  port, user, user.empty() ? "" : "@", host));
}

void open_browser(const std::string& url) {
  std::string program = setting("BROWSER");
  const bool is_chosen = !program.empty();
  const bool has_desktop = !setting("DISPLAY").empty() || !setting("WAYLAND_DISPLAY").empty();
  if (!is_chosen && (!has_desktop || is_over_ssh())) return;
  if (!is_chosen) program = "xdg-open";

  // The browser gets a session of its own, so that Ctrl-C ends the server and leaves the browser.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0);
  }
  std::string argument = url;
  char* const arguments[] = {program.data(), argument.data(), nullptr};
  pid_t child = 0;
  const int error = posix_spawnp(&child, program.c_str(), &files, &attributes, arguments, environ);
  posix_spawn_file_actions_destroy(&files);
  posix_spawnattr_destroy(&attributes);
  if (error == 0) {
    std::thread([child] { waitpid(child, nullptr, 0); }).detach();
  } else if (is_chosen) {
    reader::warn(fmt::format("cannot run {}, which BROWSER names: {}", program, strerror(error)));
  }
}

}  // namespace ftrace::view
