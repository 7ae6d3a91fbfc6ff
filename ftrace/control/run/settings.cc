#include "ftrace/control/run/settings.h"

#include <fcntl.h>

#include <algorithm>

#include "ftrace/abi/run.h"
#include "ftrace/base/bytes.h"
#include "ftrace/base/system.h"
#include "ftrace/format/units.h"
#include "ftrace/outputs/spared_descriptors.h"

namespace ftrace::run {

void SharedFile::adopt(int source, int how) {
  struct stat status = {};
  if (sys::status_of(source, status) != 0) return;
  constexpr uint32_t kRoom = 8;  // Above the outputs' own descriptors.
  const long copy = spared::copy_high(source, kRoom);
  *this = {static_cast<uint64_t>(std::max(copy, 0L)), static_cast<uint64_t>(how), status.st_dev,
           status.st_ino};
}

void SharedFile::receive(uint32_t root) const {
  if (fd == 0) return;
  if (!is_open()) {
    const int again = open_through(root, static_cast<int>(flags));
    if (again < 0) return;
    // The number stays, because flags and LD_PRELOAD may name it.
    if (sys::call(SYS_fcntl, fd, F_GETFD) == -EBADF) sys::call(SYS_dup3, again, fd, O_CLOEXEC);
    sys::close(again);
    if (!is_open()) return;
  }
  set_inherited(false);
  spared::add(static_cast<int>(fd), device, inode);
}

bool SharedFile::is_at(int descriptor) const {
  struct stat status = {};
  return sys::status_of(descriptor, status) == 0 && status.st_dev == device &&
         status.st_ino == inode;
}

void SharedFile::set_inherited(bool is_inherited) const {
  if (is_open()) sys::call(SYS_fcntl, fd, F_SETFD, is_inherited ? 0 : FD_CLOEXEC);
}

void SharedFile::make_appending() const {
  struct stat status = {};
  if (!is_open() || sys::status_of(static_cast<int>(fd), status) != 0) return;
  if (!S_ISREG(status.st_mode)) return;
  sys::call(SYS_fcntl, fd, F_SETFL, sys::call(SYS_fcntl, fd, F_GETFL) | O_APPEND);
}

int SharedFile::open_through(uint32_t pid, int how) const {
  FixedText<64> link;
  (pid != 0 ? link << "/proc/" << pid : link << "/proc/self") << "/fd/" << fd;
  struct stat status = {};
  if (sys::call(SYS_newfstatat, AT_FDCWD, link.c_str(), &status, 0) != 0 ||
      status.st_dev != device || status.st_ino != inode) {
    return -ENOENT;
  }
  return sys::open(link.c_str(), how | O_NONBLOCK | O_NOCTTY);
}

// Each number ends with a comma, and each text follows its length.
void Settings::describe(Text& out) const {
  out << uint64_t{kVersion} << "," << static_cast<uint64_t>(role) << "," << root_pid << "," << user
      << ",";
  for (const SharedFile& file : files) {
    out << file.fd << "," << file.flags << "," << file.device << "," << file.inode << ",";
  }
  for (const std::string_view text : {tool, library, cache_variable, servers_variable, flags})
    out << text.size() << "," << text;
}

bool Settings::parse(std::string_view text) {
  bool is_whole = true;
  const auto number = [&] {
    const std::optional<uint64_t> value = parse_count(take_field(text, ','));
    is_whole &= value.has_value();
    return value.value_or(0);
  };
  if (number() != kVersion) return false;
  role = std::min(static_cast<Role>(number()), Role::kDescendant);
  root_pid = number();
  user = number();
  for (SharedFile& file : files) file = {number(), number(), number(), number()};
  for (std::string_view* field : {&tool, &library, &cache_variable, &servers_variable, &flags}) {
    const uint64_t bytes = number();
    *field = head(text, bytes);
    is_whole &= field->size() == bytes;
    text = tail(text, bytes);
  }
  return is_whole && text.empty();
}

}  // namespace ftrace::run
