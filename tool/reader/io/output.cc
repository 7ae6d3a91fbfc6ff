#include "tool/reader/io/output.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "tool/reader/io/messages.h"

namespace ftrace::reader {
namespace {

constexpr size_t kBufferBytes = 64 << 10;

bool stdout_wants_colour() {
  const char* refusal = std::getenv("NO_COLOR");
  return takes_escape_codes(STDOUT_FILENO) && (refusal == nullptr || *refusal == '\0');
}

bool stdout_is_pipe() {
  struct stat status = {};
  return fstat(STDOUT_FILENO, &status) == 0 && S_ISFIFO(status.st_mode);
}

}  // namespace

Output::Output(std::string path, Colour colour) : path_(std::move(path)), buffer_(kBufferBytes) {
  if (is_stdout()) {
    descriptor_ = STDOUT_FILENO;
    shares_screen_ = is_terminal() || stdout_is_pipe();
  }
  colour_ = colour == Colour::kAlways ||
            (colour == Colour::kAuto && is_stdout() && stdout_wants_colour());
}

Output::~Output() {
  if (!is_stdout() && descriptor_ >= 0) close(descriptor_);
}

bool Output::is_terminal() const { return is_stdout() && isatty(STDOUT_FILENO) != 0; }

std::string Output::styled(Style style, std::string_view text) const {
  if (!colour_) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[m", static_cast<int>(style), text);
}

void Output::write(std::string_view text) {
  while (!text.empty()) {
    char* room = reserve(1);
    const size_t bytes = std::min(text.size(), buffer_.size() - used_);
    commit(std::copy_n(text.data(), bytes, room));
    text.remove_prefix(bytes);
  }
}

void Output::open_file() {
  descriptor_ =
      open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, is_private_ ? 0600 : 0666);
  if (descriptor_ < 0) fail();
  // A file that was there already has kept its mode.
  struct stat status = {};
  if (is_private_ && fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode) &&
      fchmod(descriptor_, status.st_mode & S_IRWXU) != 0) {
    warn(path_ + " holds values, and others may be able to read it");
  }
}

void Output::flush() {
  if (shares_screen_) progress::end();
  if (descriptor_ < 0) open_file();
  flushed_ += used_;
  std::string_view rest(buffer_.data(), std::exchange(used_, 0));
  while (!rest.empty()) {
    const ssize_t written = ::write(descriptor_, rest.data(), rest.size());
    if (written >= 0) {
      rest.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd writable = {.fd = descriptor_, .events = POLLOUT, .revents = 0};
      poll(&writable, 1, -1);
    } else if (errno == EPIPE) {
      throw OutputClosed();
    } else if (errno != EINTR) {
      fail();
    }
  }
}

void Output::finish() {
  flush();
  progress::end();
  if (!is_stdout() && close(std::exchange(descriptor_, -1)) != 0) fail();
}

void Output::fail() const { throw_errno("cannot write " + (is_stdout() ? "to stdout" : path_)); }

}  // namespace ftrace::reader
