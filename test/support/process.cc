#include "test/support/process.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <system_error>
#include <thread>

#include "test/support/workspace.h"

namespace ftrace::test {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds kPollInterval{1};

const char* const kUsersCache = getenv("XDG_CACHE_HOME");

int scratch_file() {
  const int fd =
      open(std::filesystem::temp_directory_path().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  if (fd < 0) throw std::system_error(errno, std::generic_category(), "temporary file");
  return fd;
}

std::string contents(int fd) {
  std::string text;
  char chunk[65536];
  while (const ssize_t size = pread(fd, chunk, sizeof chunk, text.size())) {
    if (size < 0) throw std::system_error(errno, std::generic_category(), "captured output");
    text.append(chunk, size);
  }
  return text;
}

bool has_ended(pid_t pid) {
  siginfo_t info{};
  return waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == pid;
}

// The plans that the tests make stay out of the user's cache.
const std::string& cache_folder() {
  static const Workspace workspace;
  static const std::string path = workspace.path("cache");
  return path;
}

[[noreturn]] void become(const Arguments& command, const Launch& launch) {
  // A background job of a shell inherits ignored signals; the tests need the defaults.
  for (int number = 1; number < NSIG; number++) signal(number, SIG_DFL);
  unsetenv("FTRACE");
  unsetenv("DEBUGINFOD_URLS");
  // A test may have chosen a cache, but the user's own is never used.
  const char* cache = getenv("XDG_CACHE_HOME");
  if (cache == nullptr || cache == kUsersCache) setenv("XDG_CACHE_HOME", cache_folder().c_str(), 1);
  for (const std::string& entry : launch.environment) putenv(const_cast<char*>(entry.c_str()));
  std::vector<char*> argv;
  for (const std::string& argument : command) argv.push_back(const_cast<char*>(argument.c_str()));
  argv.push_back(nullptr);
  if (launch.directory.empty() || chdir(launch.directory.c_str()) == 0) {
    execvp(argv[0], argv.data());
  }
  perror(argv[0]);
  _exit(127);
}

}  // namespace

Process::Process(const Arguments& command, const Launch& launch)
    : out_(scratch_file()), err_(scratch_file()), timeout_seconds_(launch.timeout_seconds) {
  const int in = scratch_file();
  cache_folder();
  pid_ = fork();
  if (pid_ < 0) {
    throw std::system_error(errno, std::generic_category(), command.front());
  }
  if (pid_ == 0) {
    setpgid(0, 0);
    dup2(in, STDIN_FILENO);
    dup2(out_, STDOUT_FILENO);
    dup2(err_, STDERR_FILENO);
    become(command, launch);
  }
  setpgid(pid_, pid_);
  close(in);
}

Process::~Process() {
  if (pid_ > 0) {
    kill(-pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
  close(out_);
  close(err_);
}

bool Process::await_output(const std::string& text) const {
  const auto deadline = Clock::now() + std::chrono::seconds(timeout_seconds_);
  for (;;) {
    const bool over = has_ended(pid_) || Clock::now() > deadline;
    if (contents(out_).find(text) != std::string::npos) return true;
    if (over) return false;
    std::this_thread::sleep_for(kPollInterval);
  }
}

Outcome Process::wait() {
  const auto deadline = Clock::now() + std::chrono::seconds(timeout_seconds_);
  while (!has_ended(pid_)) {
    if (Clock::now() > deadline) kill(-pid_, SIGKILL);
    std::this_thread::sleep_for(kPollInterval);
  }
  int status = 0;
  rusage usage{};
  wait4(pid_, &status, 0, &usage);
  pid_ = 0;
  Outcome outcome;
  if (WIFEXITED(status)) outcome.exit_code = WEXITSTATUS(status);
  if (WIFSIGNALED(status)) {
    outcome.signal = WTERMSIG(status);
    outcome.dumped_core = WCOREDUMP(status) != 0;
  }
  outcome.peak_kib = usage.ru_maxrss;
  outcome.out = contents(out_);
  outcome.err = contents(err_);
  return outcome;
}

Outcome run(const Arguments& command, const Launch& launch) {
  return Process(command, launch).wait();
}

Outcome shell(const std::string& command, const Launch& launch) {
  return run({"bash", "-c", command}, launch);
}

}  // namespace ftrace::test
