#include "ftrace/base/process_page.h"

#include <sys/mman.h>

#include "ftrace/base/system.h"

namespace ftrace {

[[gnu::section(".bss.anonymous")]] constinit ProcessPage process_page = {};

namespace {

// The epoch, and above it the process id if that is how forks are noticed.
std::atomic<uint64_t> latest;

// A kernel that implements MADV_WIPEONFORK fails it on an unmapped address. That tells it from an
// emulator that ignores the advice.
bool arrange_wiping() {
  const auto advise = [](const void* page) {
    return sys::call(SYS_madvise, page, arch::kPageBytes, MADV_WIPEONFORK);
  };
  return advise(&process_page) == 0 && advise(&process_page.second_epoch) == 0 &&
         advise(nullptr) == -ENOMEM;
}

}  // namespace

// Threads that race to begin an epoch all store the same values.
uint32_t process_epoch() {
  uint64_t known = latest.load(std::memory_order_acquire);
  const auto epoch = static_cast<uint32_t>(known);
  if (epoch == 0) must_look_for_forks = !arrange_wiping();
  const uint64_t pid = must_look_for_forks ? sys::pid() : 0;
  const bool is_same = must_look_for_forks
                           ? is_in_vfork || pid == known >> 32
                           : process_page.epoch == epoch || process_page.second_epoch == epoch;
  if (epoch != 0 && is_same) return epoch;
  process_page.epoch = process_page.second_epoch = epoch + 1;
  latest.compare_exchange_strong(known, pid << 32 | (epoch + 1));
  return epoch + 1;
}

}  // namespace ftrace
