#include "ftrace/control/run/board.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "ftrace/base/bytes.h"
#include "ftrace/base/critical_section.h"

namespace ftrace::run {

long Board::create() {
  const long fd = sys::call(SYS_memfd_create, "ftrace run", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  if (fd < 0) return fd;
  long result = sys::truncate(static_cast<int>(fd), kBytes);
  CriticalSection::current().retract_signal_of(result);
  // The file is sealed against shrinking, so that no process can cause a SIGBUS in the others.
  if (result == 0) result = sys::call(SYS_fcntl, fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL);
  if (result == 0) return fd;
  sys::close(static_cast<int>(fd));
  return result;
}

Board* Board::map(const SharedFile& file) {
  if (!file.is_open()) return nullptr;
  const long address = sys::map_shared(static_cast<int>(file.fd), 0, kBytes, nullptr);
  return address > 0 ? reinterpret_cast<Board*>(address) : nullptr;
}

bool Board::is_news(std::string_view message) {
  const uint64_t hash = hash_text(message) | 1;
  for (std::atomic<uint64_t>& slot : told) {
    uint64_t found = 0;
    if (slot.compare_exchange_strong(found, hash)) return true;
    if (found == hash) return false;
  }
  return true;
}

}  // namespace ftrace::run
