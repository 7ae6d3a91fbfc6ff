#include "test/bench/harness/child.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <grp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <system_error>
#include <utility>

#include "tool/system/files.h"

namespace ftrace::bench {
namespace {

volatile sig_atomic_t interrupted = 0;

int checked(int result, const char* what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

double to_ns(timeval time) { return time.tv_sec * 1e9 + time.tv_usec * 1e3; }

bool switch_to(const User& user) {
  return setgroups(0, nullptr) == 0 && setgid(user.gid) == 0 && setuid(user.uid) == 0;
}

[[noreturn]] void become(Command& command) {
  for (std::string& entry : command.environment) putenv(entry.data());
  std::vector<char*> argv;
  for (std::string& word : command.words) argv.push_back(word.data());
  argv.push_back(nullptr);
  if (!command.user || switch_to(*command.user)) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    execvp(argv[0], argv.data());
  }
  perror(argv[0]);
  _exit(127);
}

void drain(int pipe) {
  static char buffer[1 << 16];
  while (read(pipe, buffer, sizeof buffer) > 0) continue;
}

std::string kept_text(Sink sink, int descriptor) {
  if (sink != Sink::kKept) return "";
  lseek(descriptor, 0, SEEK_SET);
  return system::read_all(descriptor, "a program's output");
}

}  // namespace

Words operator+(Words words, const Words& more) {
  system::append(words, more);
  return words;
}

void clear_output() {
  namespace fs = std::filesystem;
  fs::remove_all(kOutputFolder);
  fs::create_directory(kOutputFolder);
}

// This uses fork although vfork is quicker, because a child of vfork inherits its parent's peak
// memory.
Child::Child(Command command)
    : command_(std::move(command)),
      out_(open_sink(command_.out)),
      err_(open_sink(command_.err)),
      start_ns_(read_clock_ns(CLOCK_MONOTONIC)),
      pid_(checked(fork(), "fork")) {
  if (pid_ == 0) {
    dup2(out_, STDOUT_FILENO);
    dup2(err_, STDERR_FILENO);
    become(command_);
  }
  if (command_.out == Sink::kPipe) close(std::exchange(out_, -1));
  if (command_.err == Sink::kPipe) close(std::exchange(err_, -1));
}

Child::~Child() {
  if (pid_ > 0) {
    kill(pid_, SIGTERM);
    kill(pid_, SIGCONT);  // in case it is stopped
    waitpid(pid_, nullptr, 0);
  }
  for (const int descriptor : {pipe_, out_, err_}) {
    if (descriptor >= 0) close(descriptor);
  }
}

int Child::open_sink(Sink sink) {
  if (sink == Sink::kKept) return checked(memfd_create("output", MFD_CLOEXEC), "memfd_create");
  if (sink == Sink::kPipe) {
    int ends[2];
    checked(pipe2(ends, O_CLOEXEC), "pipe");
    pipe_ = ends[0];
    return ends[1];
  }
  const char* path = sink == Sink::kNull ? "/dev/null" : kOutputFile;
  return checked(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), path);
}

bool Child::has_ended() const {
  siginfo_t info{};
  return waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == pid_;
}

void Child::await_stop() const {
  siginfo_t info{};
  checked(waitid(P_PID, pid_, &info, WSTOPPED | WEXITED | WNOWAIT), "waitid");
}

bool Child::await_message(const std::string& text) const {
  // A descriptor of its own leaves the child's offset alone.
  const std::string path = fmt::format("/proc/self/fd/{}", err_);
  while (system::read_file(path).find(text) == std::string::npos) {
    if (has_ended()) return false;
    usleep(1000);
  }
  return true;
}

Finished Child::wait() {
  if (pipe_ >= 0) drain(pipe_);
  int status = 0;
  rusage usage{};
  checked(wait4(std::exchange(pid_, 0), &status, 0, &usage), "wait4");
  const double wall_ns = read_clock_ns(CLOCK_MONOTONIC) - start_ns_;
  if (interrupted != 0) throw Interrupted();

  Finished finished = {{to_ns(usage.ru_utime) + to_ns(usage.ru_stime), wall_ns},
                       static_cast<double>(usage.ru_maxrss),
                       kept_text(command_.out, out_),
                       kept_text(command_.err, err_)};
  if (WIFEXITED(status) && WEXITSTATUS(status) == command_.exit_code) return finished;
  const std::string ending = WIFEXITED(status) ? fmt::format("exit status {}", WEXITSTATUS(status))
                                               : fmt::format("signal {}", WTERMSIG(status));
  throw std::runtime_error(fmt::format("{} ended with {}: {}",
                                       std::filesystem::path(command_.words[0]).filename().string(),
                                       ending, finished.err));
}

Finished run(Command command) { return Child(std::move(command)).wait(); }

double read_clock_ns(clockid_t clock) {
  timespec time{};
  checked(clock_gettime(clock, &time), "clock_gettime");
  return time.tv_sec * 1e9 + time.tv_nsec;
}

void catch_interrupts() {
  for (const int number : {SIGINT, SIGTERM}) signal(number, [](int) { interrupted = 1; });
}

}  // namespace ftrace::bench
