#include "tool/view/serve/browser.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <climits>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <sstream>
#include <thread>
#include <vector>

#include "tool/reader/io/messages.h"
#include "tool/system/programs.h"

namespace ftrace::view {
namespace {

using system::environment;

bool is_over_ssh() {
  return !environment("SSH_CONNECTION").empty() || !environment("SSH_TTY").empty();
}

// `command` is a program, or a program and its arguments, in which %s stands for the URL.
std::vector<std::string> words_of(const std::string& command, const std::string& url) {
  if (access(command.c_str(), X_OK) == 0) return {command, url};
  std::vector<std::string> words;
  std::istringstream stream(command);
  for (std::string word; stream >> word; words.push_back(word)) {
    if (const size_t mark = word.find("%s"); mark != std::string::npos) word.replace(mark, 2, url);
  }
  if (command.find("%s") == std::string::npos) words.push_back(url);
  return words;
}

// Returns 0, or an errno.
int start(std::vector<std::string> words) {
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
  std::vector<char*> arguments(words.size() + 1);
  for (size_t i = 0; i < words.size(); i++) arguments[i] = words[i].data();
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &files, &attributes, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  posix_spawnattr_destroy(&attributes);
  if (error == 0) std::thread([child] { waitpid(child, nullptr, 0); }).detach();
  return error;
}

}  // namespace

void explain_forwarding(int port) {
  if (!is_over_ssh()) return;
  char host[HOST_NAME_MAX + 1] = "HOST";
  gethostname(host, sizeof host);
  const std::string user = environment("USER");
  reader::say(
      fmt::format("to open that URL on your own computer, first run there: "
                  "ssh -N -L {0}:127.0.0.1:{0} {1}{2}{3}",
                  port, user, user.empty() ? "" : "@", host));
}

void open_browser(const std::string& url) {
  std::istringstream choices(environment("BROWSER"));
  for (std::string command; std::getline(choices, command, ':');) {
    if (command.empty()) continue;
    const int error = start(words_of(command, url));
    if (error == 0) return;
    reader::warn(fmt::format("cannot run {}, which BROWSER names: {}", command, strerror(error)));
  }
  const bool has_desktop =
      !environment("DISPLAY").empty() || !environment("WAYLAND_DISPLAY").empty();
  if (has_desktop && !is_over_ssh()) start({"xdg-open", url});
}

}  // namespace ftrace::view
