#include "tool/attach/spool.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>

namespace ftrace::attach {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kProcessId = "%p";

bool copy_all(int from, int to) {
  constexpr size_t kPiece = 1 << 30;
  ssize_t copied = 0;
  while ((copied = sendfile(to, from, nullptr, kPiece)) > 0) continue;
  return copied == 0;
}

}  // namespace

bool Spool::can_take(const std::string& pattern) {
  std::error_code unknown;
  const fs::path path = fs::absolute(pattern, unknown);
  if (!path.has_filename() || path.parent_path().native().find(kProcessId) != std::string::npos)
    return false;
  const bool exists = fs::exists(path, unknown);
  return (exists ? fs::is_regular_file(path, unknown)
                 : fs::is_directory(path.parent_path(), unknown)) &&
         access((exists ? path : path.parent_path()).c_str(), W_OK) == 0;
}

Spool::Spool(const std::string& pattern, const std::string& name, const Relay& relay,
             const Task& thread)
    : pattern_(pattern),
      folder_(relay.folder() / name),
      stand_in_(fs::path(relay.path()).parent_path() / name / pattern_.filename()),
      owner_(thread.file_user()) {
  if (mkdir(folder_.c_str(), 0700) != 0 || chown(folder_.c_str(), owner_, -1) != 0) {
    throw std::system_error(errno, std::generic_category(),
                            "cannot make a folder in the program's /tmp");
  }
}

Spool::~Spool() { rmdir(folder_.c_str()); }

bool Spool::is_expected(const std::string& name) const {
  const std::string pattern = pattern_.filename();
  std::string_view rest = name;
  for (size_t at = 0; at < pattern.size();) {
    const bool is_id = pattern.compare(at, kProcessId.size(), kProcessId) == 0;
    const size_t length = is_id ? std::min(rest.find_first_not_of("0123456789"), rest.size())
                                : static_cast<size_t>(rest.starts_with(pattern[at]));
    if (length == 0) return false;
    rest.remove_prefix(length);
    at += is_id ? kProcessId.size() : 1;
  }
  return rest.empty();
}

// The program can put anything in the folder, so only its own files with the right names are taken.
void Spool::deliver() {
  std::error_code gone;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_, gone)) {
    const std::string name = entry.path().filename();
    const system::Descriptor from(
        open(entry.path().c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    struct stat file = {};
    if (is_expected(name) && fstat(from.get(), &file) == 0 && S_ISREG(file.st_mode) &&
        file.st_uid == owner_) {
      const fs::path path = pattern_.parent_path() / name;
      const system::Descriptor to(
          open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, file.st_mode & 0666));
      if (!to.valid() || !copy_all(from.get(), to.get())) {
        throw std::runtime_error(fmt::format("cannot write {}: {}; the program has it as {}",
                                             path.native(), strerror(errno),
                                             fs::path(stand_in_).replace_filename(name).native()));
      }
    }
    unlink(entry.path().c_str());
  }
}

}  // namespace ftrace::attach
