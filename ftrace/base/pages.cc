#include "ftrace/base/pages.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <utility>

#include "ftrace/base/bytes.h"
#include "ftrace/base/critical_section.h"
#include "ftrace/base/seccomp.h"
#include "ftrace/base/signal_order.h"

namespace ftrace::sys {
namespace {

using arch::kPageBytes;

constexpr int kWritable = PROT_READ | PROT_WRITE;
constexpr int kPrivate = MAP_PRIVATE | MAP_NORESERVE;
constexpr uint64_t kOwnOffset = uint64_t{0xf7} << 48;

struct Pool {
  Lock lock;
  bool has_begun = false;
  bool has_run_out = false;
  char* seed = nullptr;  // The page that the mapping grows from. It is never handed out.
  std::atomic<bool> is_memory_locked = false;
};

constinit Pool pool;

char* memory_at(long result) { return result < 0 ? nullptr : reinterpret_cast<char*>(result); }

// Plants a canary in the first page if that lies below the present one. Returns what follows it.
char* plant_canary(char* memory) {
  if (canary == &kCanary || address_of(memory) < address_of(const_cast<uint64_t*>(canary.load()))) {
    store(memory, kCanary);
    canary = reinterpret_cast<uint64_t*>(memory);
  } else {
    unmap(memory, kPageBytes);
  }
  return memory + kPageBytes;
}

// The mapping starts far below where the kernel is putting others, so that it can grow in place.
void begin() {
  constexpr uintptr_t kRoom = uintptr_t{64} << 30;
  const int fd = open("/dev/zero", O_RDONLY);
  if (fd < 0) return;
  const auto map_at = [&](uintptr_t hint) {
    return memory_at(call(SYS_mmap, hint, 2 * kPageBytes, kWritable, kPrivate, fd, kOwnOffset));
  };
  char* memory = map_at(0);
  if (address_of(memory) > 2 * kRoom) {
    unmap(memory, 2 * kPageBytes);
    memory = map_at(address_of(memory) - kRoom);
  }
  close(fd);
  if (memory != nullptr) pool.seed = plant_canary(memory);
}

char* grow(size_t bytes) {
  // A child that is forked meanwhile must not think that it has the seed.
  char* const seed = pool.seed;
  store_in_order(pool.seed, nullptr);
  // Only locked memory refuses this advice.
  if (call(SYS_madvise, seed, kPageBytes, MADV_DONTNEED) == -EINVAL) {
    pool.is_memory_locked = true;
    optional_call(SYS_munlock, seed, kPageBytes);
  }
  char* memory = memory_at(optional_call(SYS_mremap, seed, kPageBytes, bytes + kPageBytes, 0));
  if (memory == nullptr) {
    memory = memory_at(
        optional_call(SYS_mremap, seed, kPageBytes, bytes + 2 * kPageBytes, MREMAP_MAYMOVE));
    if (memory != nullptr) memory = plant_canary(memory);
  }
  store_in_order(pool.seed, memory != nullptr ? memory + bytes : seed);
  return memory;
}

char* map_anonymous(size_t bytes) {
  char* memory = memory_at(
      call(SYS_mmap, nullptr, kPageBytes + bytes, kWritable, kPrivate | MAP_ANONYMOUS, -1, 0));
  pool.has_run_out |= memory == nullptr;
  if (memory == nullptr) return nullptr;
  if (pool.is_memory_locked) optional_call(SYS_munlock, memory, kPageBytes + bytes);
  return plant_canary(memory);
}

}  // namespace

char* map_with_signals_blocked(size_t bytes) {
  if (bytes == 0 || bytes > SIZE_MAX / 2) return nullptr;
  bytes = round_up(bytes, kPageBytes);
  const Lock::Held held(pool.lock);
  if (!std::exchange(pool.has_begun, true)) begin();
  char* memory = pool.seed != nullptr ? grow(bytes) : nullptr;
  return memory != nullptr ? memory : map_anonymous(bytes);
}

char* map(size_t bytes) {
  char* memory = nullptr;
  CriticalSection::run([&] { memory = map_with_signals_blocked(bytes); });
  return memory;
}

void populate(uintptr_t address, size_t bytes) {
  constexpr int kPopulateWrite = 23;  // Since Linux 5.14.
  const uintptr_t page = round_down(address, kPageBytes);
  if (!may_have_filter()) call(SYS_madvise, page, address + bytes - page, kPopulateWrite);
}

bool has_run_out() { return pool.has_run_out; }

void unmap(const void* memory, size_t bytes) {
  if (memory != nullptr) call(SYS_munmap, memory, bytes);
}

void replace_with_private(void* memory, size_t bytes) {
  call(SYS_mmap, memory, bytes, kWritable, kPrivate | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  if (pool.is_memory_locked) optional_call(SYS_munlock, memory, bytes);
}

// Where new mappings are locked, a large one would pass the limit, so it grows from one page.
long map_shared(int fd, uint64_t offset, size_t bytes, char* memory) {
  const bool is_locked = pool.is_memory_locked;
  const size_t first_bytes = is_locked && memory == nullptr ? std::min(bytes, kPageBytes) : bytes;
  const long address = call(SYS_mmap, memory, first_bytes, kWritable,
                            MAP_SHARED | (memory != nullptr ? MAP_FIXED : 0), fd, offset);
  if (address < 0 || !is_locked) return address;
  optional_call(SYS_munlock, address, first_bytes);
  const long grown = optional_call(SYS_mremap, address, first_bytes, bytes, MREMAP_MAYMOVE);
  if (grown < 0) call(SYS_munmap, address, first_bytes);
  return grown;
}

bool is_own_offset(uint64_t offset) { return offset >> 48 == kOwnOffset >> 48; }

void note_locked_memory() { pool.is_memory_locked = true; }

}  // namespace ftrace::sys
