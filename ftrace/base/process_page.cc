#include "ftrace/base/process_page.h"

#include <sys/mman.h>

#include "ftrace/base/system.h"

namespace ftrace {

uint32_t process_epoch() {
  static std::atomic<uint32_t> last_epoch;
  uint32_t epoch = process_page.epoch.load(std::memory_order_acquire);
  if (epoch != 0) return epoch;
  process_page.wipe_error =
      sys::call(SYS_madvise, &process_page, sizeof process_page, MADV_WIPEONFORK);
  process_page.epoch.compare_exchange_strong(epoch, ++last_epoch);
  return process_page.epoch;
}

}  // namespace ftrace
