#include "ftrace/outputs/output_file.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <termios.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

#include "ftrace/base/bytes.h"
#include "ftrace/base/critical_section.h"
#include "ftrace/base/system.h"

namespace ftrace {
namespace {

std::atomic<bool> is_dying;

// Our own handlers are known by their restorer.
bool is_programs_to_handle(int signal) {
  sys::SignalAction action = {};
  sys::sigaction(signal, nullptr, &action);
  return action.handler != 0 && action.restorer != address_of(ftrace_signal_restorer);
}

// Signals are blocked while we wait, so the wait must look for those that ask the program to stop.
bool is_asked_to_stop() {
  constexpr sys::SignalSet kStops =
      sys::signal_bit(SIGINT) | sys::signal_bit(SIGQUIT) | sys::signal_bit(SIGTERM);
  const sys::SignalSet delayed = CriticalSection::current().delayed_signals();
  const auto kills = [&](int signal) {
    return (delayed & sys::signal_bit(signal)) != 0 && !is_programs_to_handle(signal);
  };
  return is_dying || (delayed & kStops) != 0 || kills(SIGHUP) || kills(SIGALRM);
}

short poll_for_writing(int fd, int milliseconds) {
  pollfd entry = {fd, POLLOUT, 0};
  // Unlike poll, ppoll leaves alone the kernel's note of a call that a debugger has interrupted.
  timespec timeout = {0, milliseconds * 1'000'000L};
  sys::call(SYS_ppoll, &entry, 1, &timeout, nullptr, 0);
  return entry.revents;
}

// A copy of `fd` just under the usual limit, so that the program's own numbers stay what they were.
long copy_high(int fd) {
  constexpr rlim_t kUsualLimit = 1024;
  constexpr rlim_t kRoom = 16;
  rlimit limit = {};
  sys::call(SYS_getrlimit, RLIMIT_NOFILE, &limit);
  const rlim_t lowest = std::clamp(limit.rlim_cur, kRoom + 3, kUsualLimit) - kRoom;
  const long copy = sys::call(SYS_fcntl, fd, F_DUPFD_CLOEXEC, lowest);
  return copy >= 0 ? copy : sys::call(SYS_fcntl, fd, F_DUPFD_CLOEXEC, 3);
}

long open_high(const char* path, int flags) {
  const int fd = sys::open(path, flags | O_NONBLOCK);
  if (fd < 0) return fd;
  const long copy = copy_high(fd);
  if (copy < 0) return fd;
  sys::close(fd);
  return copy;
}

bool is_fifo(const char* path) {
  struct stat status = {};
  return sys::call(SYS_newfstatat, AT_FDCWD, path, &status, 0) == 0 && S_ISFIFO(status.st_mode);
}

}  // namespace

OutputFile::Writing::Writing(OutputFile& file) : file_(file) {
  CriticalSection::current().set_awaited_file(&file);
  file.lock_.acquire();
}

OutputFile::Writing::~Writing() {
  file_.lock_.release();
  CriticalSection::current().set_awaited_file(nullptr);
}

long OutputFile::open(std::string_view path, int flags) {
  close();
  *store_text(path_, head(path, sizeof path_ - 1)) = '\0';
  flags_ = flags & ~(O_CREAT | O_TRUNC);
  long fd = (flags & O_CREAT) != 0 ? open_high(path_, flags | O_EXCL) : -EEXIST;
  is_new_ = fd >= 0;
  if (!is_new_) fd = open_high(path_, flags);
  // As a shell's redirection would, wait for a FIFO's reader.
  while (fd == -ENXIO && (flags & O_CREAT) != 0 && is_fifo(path_) && !is_asked_to_stop()) {
    poll_for_writing(-1, 10);
    fd = open_high(path_, flags);
  }
  return take(fd, State::kOwned);
}

void OutputFile::discard_if_new() const {
  if (is_open() && is_new_ && sys::call(SYS_flock, fd_.load(), LOCK_EX | LOCK_NB) != -EWOULDBLOCK) {
    sys::call(SYS_unlinkat, AT_FDCWD, path_, 0);
  }
}

long OutputFile::duplicate(int fd) {
  close();
  source_fd_ = fd;
  return take(copy_high(fd), State::kOwned);
}

long OutputFile::borrow(int fd) {
  close();
  source_fd_ = fd;
  return take(fd, State::kBorrowed);
}

long OutputFile::take(long fd, State state) {
  if (fd < 0) return fd;
  struct stat status = {};
  if (const long error = sys::call(SYS_fstat, fd, &status)) return error;
  termios settings;
  kind_ = S_ISREG(status.st_mode)                                ? Kind::kRegular
          : S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) ? Kind::kStream
          : sys::call(SYS_ioctl, fd, TCGETS, &settings) == 0     ? Kind::kTerminal
                                                                 : Kind::kDevice;
  state_ = state;
  fd_ = static_cast<int>(fd);
  device_ = status.st_dev;
  inode_ = status.st_ino;
  lacks_nowait_ = has_given_up_ = ends_mid_line_ = false;
  return 0;
}

void OutputFile::close() {
  const Lock::Held held(lock_);
  if (state_ == State::kOwned && is_same_file(fd_)) sys::close(fd_);
  state_ = State::kClosed;
  is_new_ = false;
  path_[0] = '\0';
}

bool OutputFile::is_same_file(int fd) const {
  struct stat status = {};
  return sys::call(SYS_fstat, fd, &status) == 0 && status.st_dev == device_ &&
         status.st_ino == inode_;
}

bool OutputFile::has_lost_its_reader() const {
  return !is_same_file(fd_) || (poll_for_writing(fd_, 0) & POLLERR) != 0;
}

int OutputFile::descriptor() {
  if (const int fd = fd_; is_open() && is_same_file(fd)) return fd;
  const Lock::Held held(lock_);
  return check_descriptor();
}

int OutputFile::check_descriptor() {
  if (state_ != State::kClosed && is_same_file(fd_)) return fd_;
  if (state_ != State::kOwned) return -EBADF;
  const auto fd =
      static_cast<int>(path_[0] != '\0' ? open_high(path_, flags_) : copy_high(source_fd_));
  if (fd < 0) return fd;
  if (is_same_file(fd)) return fd_ = fd;
  sys::close(fd);
  return -EBADF;
}

bool OutputFile::claim() {
  return !is_regular() || sys::call(SYS_flock, fd_.load(), LOCK_EX | LOCK_NB) != -EWOULDBLOCK;
}

// The wait is short, unless the lock is not a tracer's at all.
void OutputFile::share() {
  constexpr int kPatienceMs = 200;
  for (int waited = 0; is_regular() && waited < kPatienceMs; waited++) {
    if (sys::call(SYS_flock, fd_.load(), LOCK_SH | LOCK_NB) != -EWOULDBLOCK) break;
    poll_for_writing(-1, 1);
  }
}

void OutputFile::stop_waiting_for_readers() { is_dying = true; }

// Waits for a slow reader without limit, but once the program is asked to stop, for two seconds.
bool OutputFile::await_room() {
  constexpr int kSliceMs = 100;
  constexpr int kGraceSlices = 20;
  bool has_room = false;
  is_waiting_ = true;
  for (int grace = kGraceSlices; !has_room;) {
    has_room = poll_for_writing(fd_, has_given_up_ ? 0 : kSliceMs) != 0;
    if (has_given_up_ || (!has_room && is_asked_to_stop() && --grace == 0)) break;
  }
  is_waiting_ = false;
  has_given_up_ = !has_room;
  return has_room;
}

long OutputFile::write_some(std::string_view bytes) {
  for (;;) {
    long wrote = -EAGAIN;
    if (is_stream() && !lacks_nowait_) {
      const iovec vector = {const_cast<char*>(bytes.data()), bytes.size()};
      wrote = sys::call(SYS_pwritev2, fd_.load(), &vector, 1, -1, 0, RWF_NOWAIT);
      lacks_nowait_ = wrote < 0 && wrote != -EAGAIN && wrote != -EINTR && wrote != -EPIPE;
      if (lacks_nowait_) continue;
      if (wrote == -EAGAIN && !await_room()) return wrote;
    } else {
      if (is_stream() && !await_room()) return wrote;
      wrote = sys::call(SYS_write, fd_.load(), bytes.data(), bytes.size());
      if (wrote == -EAGAIN && !await_room()) return wrote;
    }
    if (wrote != -EAGAIN && wrote != -EINTR) return wrote != 0 ? wrote : -EIO;
  }
}

// Removes the last `bytes` that were written, if nobody has written after them.
bool OutputFile::take_back(size_t bytes) {
  struct stat status = {};
  const long end = sys::call(SYS_lseek, fd_.load(), 0, SEEK_CUR);
  return is_regular() && sys::call(SYS_fstat, fd_.load(), &status) == 0 && status.st_size == end &&
         sys::truncate(fd_, end - bytes) == 0 &&
         sys::call(SYS_lseek, fd_.load(), end - bytes, SEEK_SET) >= 0;
}

long OutputFile::write_lines(std::string_view& lines) {
  if (const int fd = check_descriptor(); fd < 0) return fd;
  long result = ends_mid_line_ ? write_some("\n") : 0;
  ends_mid_line_ = result < 0;
  size_t done = 0;
  while (done < lines.size() && result >= 0) {
    // Only this much reaches a pipe in one piece when others write to it too.
    std::string_view piece = tail(lines, done);
    if (is_stream() && piece.size() > PIPE_BUF) {
      const size_t whole = head(piece, PIPE_BUF).rfind('\n') + 1;
      piece = head(piece, whole != 0 ? whole : PIPE_BUF);
    }
    result = write_some(piece);
    if (result > 0) done += result;
  }
  const size_t whole = head(lines, done).rfind('\n') + 1;
  lines.remove_prefix(whole);
  if (result >= 0) return 0;
  CriticalSection::current().retract_signal_of(result);
  if (whole != done && !take_back(done - whole)) ends_mid_line_ = true;
  return result;
}

}  // namespace ftrace
