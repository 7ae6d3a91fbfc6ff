#include "ftrace/values/program_memory.h"

#include <sys/uio.h>

#include "ftrace/base/host.h"
#include "ftrace/base/seccomp.h"

namespace ftrace::values {
namespace {

// The address space is cut into zones, many of which share each entry.
constexpr int kZoneBits = 20;
constexpr size_t kZones = 1 << 14;
[[gnu::section(".bss.anonymous")]] std::atomic<uint8_t> distrusted[kZones];

}  // namespace

void ProgramMemory::distrust(uintptr_t start, size_t bytes) {
  for (size_t i = 0; i < std::min((bytes >> kZoneBits) + 2, kZones); i++)
    distrusted[((start >> kZoneBits) + i) % kZones].store(1, std::memory_order_relaxed);
}

[[gnu::cold]] void ProgramMemory::add(KnownModule& known) {
  const Image& image = known.module->image;
  known.bias = image.bias();
  known.start = image.start();
  known.bytes = image.end() - known.start;
  known.next = modules_;
  if (known.module->link->is_executable != 0) heap_start_ = known.start + known.bytes;
  if (known.next == nullptr) {
    char room[4096];
    for (std::string_view lines = sys::read_file("/proc/self/status", room); !lines.empty();) {
      has_no_filter_ |= take_field(lines, '\n') == "Seccomp:\t0";
    }
  }
  modules_.store(&known, std::memory_order_release);
}

const KnownModule* ProgramMemory::module_at(uintptr_t address) const {
  const KnownModule* known = modules_.load(std::memory_order_acquire);
  while (known != nullptr && !known->holds(address)) known = known->next;
  return known;
}

bool ProgramMemory::stays_mapped(const Reader& reader, uintptr_t address) const {
  return (address >= reader.stack_start && address < reader.stack_end) ||
         (heap_start_ != 0 && address >= heap_start_ && host.heap_end != nullptr &&
          address < address_of(*host.heap_end)) ||
         module_at(address) != nullptr;
}

bool ProgramMemory::uses_kernel() const { return has_no_filter_ && !sys::may_have_filter(); }

// The bytes lie in one page. A filter may forbid the first two system calls. The last one would
// wait for a userfaultfd.
bool ProgramMemory::copy_by_kernel(const Reader& reader, uintptr_t address, void* out,
                                   size_t size) const {
  const uintptr_t page = round_down(address, arch::kPageBytes);
  // A module's constants are worth fetching from its file, as its code would be.
  const KnownModule* holder = module_at(address);
  uint8_t is_resident =
      holder != nullptr && holder->module->image.bytes_from(address, PF_W).empty();
  if (uses_kernel()) {
    const iovec parts[] = {{out, size}, {reinterpret_cast<void*>(address), size}};
    if (is_resident == 0) sys::optional_call(SYS_mincore, page, 1, &is_resident);
    return (is_resident & 1) != 0 &&
           sys::optional_call(SYS_process_vm_readv, reader.tid, parts, 1, parts + 1, 1) > 0;
  }
  return (is_resident != 0 || !has_userfaultfd) && sys::is_readable(page) &&
         arch::ftrace_try_copy(static_cast<char*>(out), reinterpret_cast<char*>(address), false,
                               size) > 0;
}

// glibc never unmaps the first heap of an arena. That is aligned to its largest size, and starts
// with a header that points to the arena, directly after it, and to no earlier heap.
bool ProgramMemory::is_in_arena(const Reader& reader, uintptr_t address) const {
  constexpr uintptr_t kHeapBytes = 64 << 20;
  const uintptr_t heap = round_down(address, kHeapBytes);
  uintptr_t header[2];
  return host.heap_end != nullptr && copy_by_kernel(reader, heap, header, sizeof header) &&
         (header[0] == heap + 32 || header[0] == heap + 48) && header[1] == 0;
}

long ProgramMemory::read(const Reader& reader, uintptr_t address, char* out, size_t size,
                         bool is_string) {
  size_t done = 0;
  while (done < size) {
    const uintptr_t page = round_down(address, arch::kPageBytes);
    const size_t most = std::min(size - done, page + arch::kPageBytes - address);
    if (page == 0) break;
    std::atomic<uintptr_t>& entry = read_pages_[page / arch::kPageBytes % kPages];
    const uintptr_t known = entry.load(std::memory_order_relaxed);
    const bool is_trusted = distrusted[(page >> kZoneBits) % kZones] == 0;
    const char* from = reinterpret_cast<const char*>(address);
    if (page != round_down(reader.stack_start, arch::kPageBytes) &&
        !(is_trusted &&
          (known == page + kInArena || (known == page && stays_mapped(reader, address))))) {
      if (!copy_by_kernel(reader, address, out + done, most)) break;
      from = out + done;
      if (is_trusted && known != page) {
        const bool is_arena = !stays_mapped(reader, address) && is_in_arena(reader, address);
        entry.store(page + (is_arena ? kInArena : 0), std::memory_order_relaxed);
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
