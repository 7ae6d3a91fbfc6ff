#include "ftrace/values/program_memory.h"

#include <sys/uio.h>

#include "ftrace/base/host.h"
#include "ftrace/base/seccomp.h"

namespace ftrace::values {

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

bool ProgramMemory::stays_mapped(uintptr_t address) const {
  return (heap_start_ != 0 && address >= heap_start_ && host.heap_end != nullptr &&
          address < address_of(*host.heap_end)) ||
         module_at(address) != nullptr;
}

long ProgramMemory::read(const Reader& reader, uintptr_t address, char* out, size_t size,
                         bool is_string) {
  size_t done = 0;
  while (done < size) {
    const uintptr_t page = round_down(address, arch::kPageBytes);
    const size_t most = std::min(size - done, page + arch::kPageBytes - address);
    if (page == 0) break;
    std::atomic<uintptr_t>& known = read_pages_[page / arch::kPageBytes % kPages];
    const char* from = reinterpret_cast<const char*>(address);
    if ((address < reader.stack_start || address >= reader.stack_end) &&
        (known.load(std::memory_order_relaxed) != page || !stays_mapped(address))) {
      if (has_no_filter_ && !sys::may_have_filter()) {
        const iovec parts[] = {{out + done, most}, {const_cast<char*>(from), most}};
        // A module's constants are worth fetching from its file, as its code would be.
        const KnownModule* holder = module_at(address);
        uint8_t is_resident =
            holder != nullptr && holder->module->image.bytes_from(address, PF_W).empty();
        if (is_resident == 0) sys::optional_call(SYS_mincore, page, 1, &is_resident);
        if ((is_resident & 1) == 0 ||
            sys::optional_call(SYS_process_vm_readv, reader.tid, parts, 1, parts + 1, 1) <= 0)
          break;
        from = out + done;
      } else if (!sys::is_readable(page)) {
        break;
      }
      if (stays_mapped(address)) known.store(page, std::memory_order_relaxed);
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
