#include "ftrace/patch/code_writer.h"

#include <fcntl.h>
#include <linux/membarrier.h>
#include <linux/mman.h>
#include <sys/mman.h>

#include <algorithm>

#include "ftrace/arch/code.h"
#include "ftrace/base/bytes.h"
#include "ftrace/base/memory.h"
#include "ftrace/base/memory_map.h"
#include "ftrace/base/system.h"

namespace ftrace {
namespace {

constexpr int kAnonymous = MAP_PRIVATE | MAP_ANONYMOUS;

constinit bool has_been_refused = false;

int open_own_memory() { return sys::open("/proc/self/mem", O_RDWR); }

uintptr_t try_reserve(uintptr_t low, uintptr_t high, uintptr_t hint, size_t bytes) {
  const long address = sys::call(SYS_mmap, hint, bytes, PROT_READ | PROT_WRITE, kAnonymous, -1, 0);
  if (address < 0) return 0;
  if (within_reach(address, low, high) && within_reach(address + bytes, low, high)) {
    return address;
  }
  sys::call(SYS_munmap, address, bytes);
  return 0;
}

// The pages of the range that lie in this segment, if it is one of read-only code.
CodeRange pages_in(const Image& image, const Elf64_Phdr& segment, CodeRange range) {
  const uintptr_t start = std::max(image.bias() + segment.p_vaddr, range.start);
  const uintptr_t end = std::min(image.bias() + segment.p_vaddr + segment.p_memsz, range.end);
  const bool is_code = segment.p_type == PT_LOAD && (segment.p_flags & (PF_X | PF_W)) == PF_X;
  return is_code && start < end ? CodeRange{round_down(start, arch::kPageBytes), end}
                                : CodeRange{0, 0};
}

}  // namespace

CodeWriter::CodeWriter(const Image& image, CodeRange range) : image_(image), range_(range) {
  // It stays executable meanwhile: this very code may be in it.
  const long refusal = protect(PROT_WRITE);
  if (refusal == 0) return;
  has_been_refused = true;
  protect(0);
  memory_fd_ = open_own_memory();
  if (memory_fd_ < 0) error_ = refusal;
}

bool CodeWriter::needs_no_file() { return !has_been_refused; }

CodeWriter::~CodeWriter() {
  if (memory_fd_ >= 0) {
    sys::close(memory_fd_);
  } else if (error_ == 0) {
    protect(0);
  }
}

long CodeWriter::protect(int extra) const {
  for (const Elf64_Phdr& segment : image_.segments()) {
    const auto [start, end] = pages_in(image_, segment, range_);
    if (start == end) continue;
    const long result = sys::call(SYS_mprotect, start, end - start, PROT_READ | PROT_EXEC | extra);
    if (result != 0) return result;
  }
  return 0;
}

void CodeWriter::expect_writes(uintptr_t from, uintptr_t to) const {
  if (is_writable() && from < to) sys::populate(from, to - from);
}

void CodeWriter::write(uintptr_t address, std::string_view bytes) {
  if (error_ != 0) return;
  if (memory_fd_ >= 0) {
    error_ = sys::write_at(memory_fd_, bytes, address);
  } else if (bytes.size() == sizeof(uint16_t)) {
    *reinterpret_cast<volatile uint16_t*>(address) = load<uint16_t>(bytes.data());
  } else {
    for (const char byte : bytes) *reinterpret_cast<volatile char*>(address++) = byte;
  }
}

// This advice is refused for a page that is not writable, and before Linux 5.14 for any.
bool may_be_writable(const Image& image, CodeRange range) {
  const auto is_writable = [](uintptr_t address) {
    const uintptr_t page = round_down(address, arch::kPageBytes);
    return sys::call(SYS_madvise, page, 1, MADV_POPULATE_WRITE) == 0;
  };
  if (!is_writable(address_of(&has_been_refused))) return true;
  for (const Elf64_Phdr& segment : image.segments()) {
    const auto [start, end] = pages_in(image, segment, range);
    for (uintptr_t page = start; page < end; page += arch::kPageBytes) {
      if (is_writable(page)) return true;
    }
  }
  return false;
}

void write_slot(const Image& image, uintptr_t slot, uintptr_t target) {
  const uintptr_t page = round_down(slot, arch::kPageBytes);
  bool is_read_only = false;
  for (const Elf64_Phdr& segment : image.segments()) {
    const uintptr_t start = image.bias() + segment.p_vaddr;
    is_read_only |= segment.p_type == PT_GNU_RELRO && slot >= start &&
                    page < round_down(start + segment.p_memsz, arch::kPageBytes);
  }
  const auto protect = [&](int how) {
    return sys::call(SYS_mprotect, page, arch::kPageBytes, how);
  };
  if (is_read_only && protect(PROT_READ | PROT_WRITE) != 0) return;
  *reinterpret_cast<volatile uintptr_t*>(slot) = target;
  if (is_read_only) protect(PROT_READ);
}

bool serialise_all_cores() {
  const auto barrier = [](int command) { return sys::call(SYS_membarrier, command, 0, 0) == 0; };
  if (barrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE) ||
      (barrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE) &&
       barrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE))) {
    return true;
  }
  // Unmapping a page that is in use interrupts every core that runs one of our threads.
  char* page = sys::map(arch::kPageBytes);
  if (page == nullptr) return false;
  *static_cast<volatile char*>(page) = 1;
  sys::unmap(page, arch::kPageBytes);
  return true;
}

uintptr_t reserve_code_near(uintptr_t low, uintptr_t high, size_t bytes) {
  constexpr uintptr_t kFarthest = 1 << 30;
  constexpr uintptr_t kLowestAddress = 1 << 20;
  bytes = round_up(bytes, arch::kPageBytes);
  // Below the image if possible: above an executable is where its heap grows.
  for (uintptr_t gap = 0; gap < kFarthest; gap += gap / 2 + bytes) {
    if (low < kLowestAddress + gap + bytes) break;
    if (const uintptr_t found = try_reserve(low, high, low - gap - bytes, bytes)) return found;
  }
  const uintptr_t limit = low + 2 * kFarthest - arch::kPageBytes;
  for (uintptr_t gap = bytes; limit - gap > low && gap < limit; gap += gap / 2 + bytes) {
    if (const uintptr_t found = try_reserve(low, high, limit - gap, bytes)) return found;
  }
  // Threads' stacks may have taken all of those places, so look for any hole.
  uintptr_t hole = kLowestAddress;
  for (MemoryMap map; const Mapping* next = map.next(); hole = next->start + next->bytes) {
    if (next->start < hole + bytes) continue;
    if (const uintptr_t found =
            try_reserve(low, high, hole < low ? next->start - bytes : hole, bytes))
      return found;
  }
  return 0;
}

long make_executable(std::string_view code) {
  if (code.empty()) return 0;
  const uintptr_t address = address_of(code.data());
  const long refusal = sys::call(SYS_mprotect, address, code.size(), PROT_READ | PROT_EXEC);
  if (refusal == 0) return 0;

  // Memory that was writable may not become executable, but new memory may be.
  const Scratch<char> copy(code.size());
  const int fd = copy ? open_own_memory() : -1;
  if (fd < 0) return refusal;
  code = {copy.begin(), store_text(copy.begin(), code)};
  long result = sys::call(SYS_mmap, address, code.size(), PROT_READ | PROT_EXEC,
                          kAnonymous | MAP_FIXED, -1, 0);
  if (result >= 0) result = sys::write_at(fd, code, address);
  sys::close(fd);
  return result;
}

}  // namespace ftrace
