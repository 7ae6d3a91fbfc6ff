#include "tool/system/programs.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "tool/system/files.h"

namespace ftrace::system {
namespace {

bool is_space(char c) { return std::isspace(static_cast<unsigned char>(c)) != 0; }

std::vector<char*> argument_vector(const Words& command) {
  std::vector<char*> vector;
  vector.reserve(command.size() + 1);
  for (const std::string& word : command) vector.push_back(const_cast<char*>(word.c_str()));
  vector.push_back(nullptr);
  return vector;
}

[[noreturn]] void cannot_run(const Words& command, int error) {
  throw std::system_error(error, std::generic_category(), "cannot run " + command.front());
}

}  // namespace

void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

Words split_words(std::string_view text) {
  Words words;
  bool in_word = false;
  bool escaped = false;
  char quote = 0;
  for (const char c : text) {
    if (!escaped && quote == 0 && is_space(c)) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (std::exchange(escaped, false)) {
      words.back() += c;
      continue;
    }
    if (c == '\\') {
      escaped = true;
    } else if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    } else if (c == quote) {
      quote = 0;
    } else {
      words.back() += c;
    }
  }
  return words;
}

std::string join_words(const Words& words) {
  std::string text;
  for (const std::string& word : words) {
    text += '"';
    for (const char c : word) {
      if (c == '"' || c == '\\') text += '\\';
      text += c;
    }
    text += "\"\n";
  }
  return text;
}

Words expand_response_files(const Words& arguments) {
  constexpr int kMostFiles = 2000;  // GCC's limit
  int files = 0;
  Words expanded;
  Words pending(arguments.rbegin(), arguments.rend());
  while (!pending.empty()) {
    std::string word = std::move(pending.back());
    pending.pop_back();
    if (!word.starts_with('@') || access(word.c_str() + 1, R_OK) != 0) {
      expanded.push_back(std::move(word));
      continue;
    }
    if (++files > kMostFiles) {
      throw std::runtime_error("too many response files; does " + word + " include itself?");
    }
    const Words inside = split_words(read_file(word.substr(1)));
    pending.insert(pending.end(), inside.rbegin(), inside.rend());
  }
  return expanded;
}

Words split_search_path(std::string_view list) {
  Words folders;
  for (size_t start = 0; !list.empty() && start <= list.size();) {
    const size_t end = std::min(list.find(':', start), list.size());
    folders.emplace_back(end == start ? "." : list.substr(start, end - start));
    start = end + 1;
  }
  return folders;
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::filesystem::path real_path(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::canonical(path, ignored);
}

std::filesystem::path own_path() {
  return std::filesystem::canonical(reinterpret_cast<const char*>(getauxval(AT_EXECFN)));
}

bool is_program(const std::filesystem::path& path) {
  std::error_code ignored;
  return access(path.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(path, ignored);
}

Words find_programs(const std::string& name) {
  if (name.find('/') != std::string::npos) return is_program(name) ? Words{name} : Words{};
  const std::string search_path = environment("PATH");
  Words found;
  for (const std::string& folder :
       split_search_path(search_path.empty() ? "/usr/bin:/bin" : search_path)) {
    const std::filesystem::path path = std::filesystem::path(folder) / name;
    if (is_program(path)) found.push_back(path);
  }
  return found;
}

void become(const Words& command) {
  execvp(command.front().c_str(), argument_vector(command).data());
  cannot_run(command, errno);
}

Finished run(const Words& command, int errors) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) cannot_run(command, errno);
  // A parent that ignores SIGCHLD would leave no status to wait for.
  std::signal(SIGCHLD, SIG_DFL);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (errors >= 0) posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  pid_t child = 0;
  const int error = posix_spawn(&child, command.front().c_str(), &actions, nullptr,
                                argument_vector(command).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  Finished finished{.status = 0, .output = read_all(ends[0], "the output of " + command.front())};
  close(ends[0]);
  if (error != 0) cannot_run(command, error);
  while (waitpid(child, &finished.status, 0) < 0) {
    if (errno != EINTR) cannot_run(command, errno);
  }
  return finished;
}

void exit_as(int status) {
  if (WIFSIGNALED(status)) {
    std::signal(WTERMSIG(status), SIG_DFL);
    std::raise(WTERMSIG(status));
  }
  std::exit(WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE);
}

}  // namespace ftrace::system
