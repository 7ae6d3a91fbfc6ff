#include "tool/attach/relay.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <cerrno>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <stdexcept>

namespace ftrace::attach {
namespace {

constexpr char kFolderPrefix[] = "ftrace-attach-";
constexpr char kFifoName[] = "output";
constexpr size_t kFifoBytes = 1 << 20;

bool can_write_now(int descriptor) {
  pollfd output = {descriptor, POLLOUT, 0};
  return poll(&output, 1, 0) > 0;
}

// A tool that was killed has left its folder, with a FIFO that nobody reads. One that is young may
// still be in the making.
void remove_abandoned_folders(int parent) {
  constexpr time_t kYouthSeconds = 60;
  std::error_code unreadable;
  std::filesystem::directory_iterator entry(fmt::format("/proc/self/fd/{}", parent), unreadable);
  for (; !unreadable && entry != end(entry); entry.increment(unreadable)) {
    const std::string name = entry->path().filename();
    if (!name.starts_with(kFolderPrefix)) continue;
    const system::Descriptor folder(
        openat(parent, name.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    struct stat status = {};
    if (fstat(folder.get(), &status) != 0 || status.st_uid != geteuid() ||
        status.st_mtime > time(nullptr) - kYouthSeconds) {
      continue;
    }
    const system::Descriptor fifo(
        openat(folder.get(), kFifoName, O_WRONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC));
    if (fifo.valid() || errno != ENXIO) continue;
    unlinkat(folder.get(), kFifoName, 0);
    unlinkat(parent, name.c_str(), AT_REMOVEDIR);
  }
}

}  // namespace

Relay::Relay(const Task& thread, int output) : output_(output) {
  for (const char* parent : {"/tmp", "/dev/shm", "/var/tmp", "/run", "/"}) {
    parent_ = system::Descriptor(open((thread.path("root") + parent).c_str(), O_PATH | O_CLOEXEC));
    remove_abandoned_folders(parent_.get());
    std::string folder = fmt::format("/proc/self/fd/{}/{}XXXXXX", parent_.get(), kFolderPrefix);
    if (!parent_.valid() || mkdtemp(folder.data()) == nullptr) continue;
    folder_ = folder;
    // The folder stays ours, so that the program cannot put another file in the FIFO's place.
    const std::filesystem::path fifo = folder_ / kFifoName;
    if (mkfifo(fifo.c_str(), 0600) == 0) {
      // Open for writing too, so that it never reads as ended.
      fifo_ = system::Descriptor(open(fifo.c_str(), O_RDWR | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC));
    }
    if (fifo_.valid() && fchmod(fifo_.get(), 0600) == 0 && chmod(folder_.c_str(), 0711) == 0 &&
        fchown(fifo_.get(), thread.file_user(), -1) == 0) {
      fcntl(fifo_.get(), F_SETPIPE_SZ, kFifoBytes);
      path_ = parent / folder_.filename() / fifo.filename();
      return;
    }
    remove_folder();
  }
  throw std::runtime_error(
      fmt::format("cannot make a FIFO in the program's /tmp: {}", strerror(errno)));
}

Relay::~Relay() { remove_folder(); }

void Relay::remove_folder() {
  if (folder_.empty()) return;
  unlink((folder_ / kFifoName).c_str());
  rmdir(std::exchange(folder_, {}).c_str());
}

std::array<pollfd, 2> Relay::interests() const {
  const bool wants_input = !holds_back_ || pending_.size() < kFifoBytes;
  return {{
      {wants_input ? fifo_.get() : -1, POLLIN, 0},
      {output_closed_ ? -1 : output_, static_cast<short>(has_backlog() ? POLLOUT : 0), 0},
  }};
}

void Relay::serve(std::span<const pollfd, 2> answers) {
  if ((answers[1].revents & (POLLERR | POLLHUP | POLLNVAL)) != 0) output_closed_ = true;
  if (answers[0].revents != 0) take_input();
  write_lines();
}

void Relay::close_input() {
  take_input();
  fifo_ = system::Descriptor();
  remove_folder();
}

// Takes no more than the FIFO holds, so a program that keeps writing cannot keep us here.
void Relay::take_input() {
  char bytes[64 << 10];
  for (size_t taken = 0; taken < kFifoBytes;) {
    const ssize_t length = read(fifo_.get(), bytes, sizeof bytes);
    if (length <= 0) return;
    sort_input({bytes, static_cast<size_t>(length)});
    taken += length;
  }
}

void Relay::sort_input(std::string_view bytes) {
  while (true) {
    const size_t end = bytes.find(announcement_ ? '\n' : '\0');
    announcement_ ? void(announcement_->append(bytes.substr(0, end)))
                  : take_lines(bytes.substr(0, end));
    if (end == bytes.npos) return;
    bytes.remove_prefix(end + 1);
    if (announcement_) announced_.push_back(atoi(announcement_->c_str()));
    announcement_ = announcement_ ? std::nullopt : std::optional<std::string>("");
  }
}

void Relay::take_lines(std::string_view lines) {
  for (size_t at = 0; warnings_ && (at = lines.find("ftrace: ")) != lines.npos;) {
    const size_t end = lines.find('\n', at);
    if (end == lines.npos) break;
    const std::string_view line = lines.substr(at, end + 1 - at);
    const bool is_warning = (at == 0 || lines[at - 1] == '\n') &&
                            (line.starts_with("ftrace: /") || line.starts_with("ftrace: cannot") ||
                             line.find("--ftrace-") != line.npos);
    const bool is_repeated = is_warning && !warnings_->emplace(line).second;
    pending_.append(lines.substr(0, is_repeated ? at : end + 1));
    lines.remove_prefix(end + 1);
  }
  pending_.append(lines);
}

bool Relay::is_open_in(const Task& thread) const {
  struct stat ours = {};
  if (fstat(fifo_.get(), &ours) != 0) return false;
  std::error_code ended;
  std::filesystem::directory_iterator entry(thread.path("fd"), ended);
  for (; !ended && entry != end(entry); entry.increment(ended)) {
    // Looking at any other file could wait for a server.
    std::error_code closed;
    struct stat theirs = {};
    if (std::filesystem::read_symlink(*entry, closed).filename() == kFifoName &&
        stat(entry->path().c_str(), &theirs) == 0 && theirs.st_dev == ours.st_dev &&
        theirs.st_ino == ours.st_ino) {
      return true;
    }
  }
  return false;
}

// Up to PIPE_BUF bytes go into a ready pipe without blocking, and in one piece: whole lines stay
// whole even if the program writes to the same place.
void Relay::write_lines() {
  std::string_view rest = pending_;
  while (!rest.empty() && !output_closed_ && can_write_now(output_)) {
    std::string_view piece = rest.substr(0, PIPE_BUF);
    if (const size_t whole = piece.rfind('\n') + 1) piece = piece.substr(0, whole);
    const ssize_t written = write(output_, piece.data(), piece.size());
    if (written >= 0) {
      rest.remove_prefix(written);
    } else if (errno != EAGAIN && errno != EINTR) {
      output_closed_ = true;
    }
  }
  pending_.erase(0, output_closed_ ? pending_.npos : pending_.size() - rest.size());
}

}  // namespace ftrace::attach
