#include "ftrace/values/program_memory.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/uio.h>

#include "ftrace/base/host.h"
#include "ftrace/base/seccomp.h"

namespace ftrace::values {
namespace {

// Returns how many bytes it has read, or the error.
[[gnu::cold]] long read_from(const char* path, uint64_t offset, void* out, size_t size) {
  const long fd = sys::optional_call(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return fd;
  const long result = sys::read_at(fd, {static_cast<char*>(out), size}, offset);
  sys::close(fd);
  return result;
}

}  // namespace

[[gnu::cold]] void ProgramMemory::add(KnownModule& known) {
  const Image& image = known.module->image;
  known.bias = image.bias();
  known.start = image.start();
  known.bytes = image.end() - known.start;
  known.next = modules_;
  if (known.module->link->is_executable != 0) heap_start_ = known.start + known.bytes;
  has_filter();
  modules_.store(&known, std::memory_order_release);
}

const KnownModule* ProgramMemory::module_at(uintptr_t address) const {
  const KnownModule* known = modules_.load(std::memory_order_acquire);
  while (known != nullptr && !known->holds(address)) known = known->next;
  return known;
}

// The libc unmaps any other memory by calls of its own, which we do not hear of.
bool ProgramMemory::stays_mapped(const Reader& reader, uintptr_t address) const {
  return (address >= reader.stack_start && address < reader.stack_end) ||
         (heap_start_ != 0 && address >= heap_start_ && host.heap_end != nullptr &&
          address < address_of(*host.heap_end)) ||
         module_at(address) != nullptr;
}

// The program may have installed one by a `syscall` instruction of its own.
[[gnu::cold]] bool ProgramMemory::has_filter() {
  if (has_filter_ || sys::may_have_filter()) return true;
  if (sys::call(SYS_prctl, PR_GET_SECCOMP) > 0) has_filter_ = true;
  return has_filter_;
}

// The bytes lie in one page, which `is_known` to be in memory if it has been read since the last
// change. A filter may kill for mincore and process_vm_readv, and the latter waits if another
// thread has just dropped a userfaultfd's page. /proc then does the work of both.
[[gnu::cold]] bool ProgramMemory::copy_safely(Reader& reader, uintptr_t address, void* out,
                                              size_t size, bool is_known) {
  const uintptr_t page = round_down(address, arch::kPageBytes);
  // A module's constants are worth fetching from its file, as its code would be.
  const KnownModule* holder = module_at(address);
  const bool is_constant =
      holder != nullptr && holder->module->image.bytes_from(address, PF_W).empty();
  const bool may_wait = FaultWatch::has_userfaultfd() && !is_constant;
  uint8_t is_in_memory = is_known || is_constant;
  if (!may_wait && !has_filter()) {
    if (is_in_memory == 0 && sys::optional_call(SYS_mincore, page, 1, &is_in_memory) == -ENOMEM)
      return false;
    const iovec parts[] = {{out, size}, {reinterpret_cast<void*>(address), size}};
    const long result =
        (is_in_memory & 1) == 0
            ? 0
            : sys::optional_call(SYS_process_vm_readv, reader.tid, parts, 1, parts + 1, 1);
    if (result != -ENOSYS && result != -EPERM) {
      reader.has_spared_page |= result == 0;
      return result > 0;
    }
  }
  if (is_in_memory == 0) {
    uint64_t entry = 0;
    const long result = read_from("/proc/thread-self/pagemap",
                                  page / arch::kPageBytes * sizeof entry, &entry, sizeof entry);
    // The page map has nothing on a page of a file that the program has yet to touch.
    is_in_memory =
        entry >> 63 != 0 || holder != nullptr || (result < 0 && stays_mapped(reader, address));
  }
  if (is_in_memory != 0 && !may_wait) {
    if (!sys::is_readable(page)) return false;
    if (reader.catches_faults(true)) {
      return arch::ftrace_try_copy(static_cast<char*>(out), reinterpret_cast<char*>(address), false,
                                   size) > 0;
    }
  }
  if (is_in_memory != 0 && read_from("/proc/thread-self/mem", address, out, size) > 0) return true;
  reader.has_spared_page = true;
  return false;
}

// glibc never unmaps the first heap of an arena. That is aligned to its largest size, and starts
// with a header that points to the arena, directly after it, and to no earlier heap.
[[gnu::cold]] bool ProgramMemory::is_in_arena(Reader reader, uintptr_t address) {
  constexpr uintptr_t kHeapBytes = 64 << 20;
  const uintptr_t heap = round_down(address, kHeapBytes);
  uintptr_t header[2];
  return host.heap_end != nullptr && copy_safely(reader, heap, header, sizeof header, false) &&
         (header[0] == heap + 32 || header[0] == heap + 48) && header[1] == 0;
}

long ProgramMemory::read(Reader& reader, uintptr_t address, char* out, size_t size,
                         bool is_string) {
  size_t done = 0;
  while (done < size) {
    const uintptr_t page = address / arch::kPageBytes;
    const size_t most = std::min(size - done, arch::kPageBytes - address % arch::kPageBytes);
    if (page == 0 || address >> kAddressBits != 0) break;
    const char* from = reinterpret_cast<const char*>(address);
    if (page != reader.stack_start / arch::kPageBytes) {
      std::atomic<uintptr_t>& entry = read_pages_[page % kPages];
      const uintptr_t known = entry.load(std::memory_order_relaxed);
      const uintptr_t key =
          (page << kCountBits | FaultWatch::page_changes() % (1 << kCountBits)) * 2;
      const bool is_known = (known & ~kInArena) == key;
      const bool stays = (is_known && known != key) || stays_mapped(reader, address);
      if (!is_known || FaultWatch::has_userfaultfd() || !reader.catches_faults(!stays)) {
        if (!copy_safely(reader, address, out + done, most, is_known)) break;
        from = out + done;
        if (!is_known) {
          entry.store(key + (!stays && is_in_arena(reader, address) ? kInArena : 0),
                      std::memory_order_relaxed);
        }
      }
    }
    const long copied = arch::ftrace_try_copy(out + done, from, is_string, most);
    if (copied < 0) break;
    done += copied;
    if (static_cast<size_t>(copied) < most || done == size) return static_cast<long>(done);
    address += most;
  }
  return size == 0 ? 0 : kUnreadable - static_cast<long>(done);
}

}  // namespace ftrace::values
