#include "ftrace/values/program_memory.h"

#include <sys/prctl.h>
#include <sys/uio.h>

#include <csignal>

#include "ftrace/base/host.h"
#include "ftrace/base/seccomp.h"

namespace ftrace::values {

namespace {

// A tick is a nanosecond or less, so these come to 100 us and 17 ms at most.
constexpr uint64_t kCoverTicks = 100'000;
constexpr int kPageTickBits = 24;

uintptr_t key_of(uintptr_t page, uint64_t ticks) {
  return page ^ (ticks >> kPageTickBits) * 0x9e3779b97f4a7c16;
}

}  // namespace

bool ProgramMemory::Reader::catches(int signal) {
  const uint16_t bit = sys::signal_bit(signal);
  if ((asked & bit) != 0) return (caught & bit) != 0;
  asked |= bit;
  ticks = 0;
  sys::SignalSet mask = bit;
  sys::SignalAction action = {};
  sys::call(SYS_rt_sigprocmask, SIG_BLOCK, nullptr, &mask, sizeof mask);
  if ((mask & bit) != 0 || sys::sigaction(signal, nullptr, &action) != 0 ||
      (action.flags & SA_RESETHAND) != 0 || is_rescuing_handler == nullptr ||
      !is_rescuing_handler(action.handler)) {
    return false;
  }
  caught |= bit;
  return true;
}

bool ProgramMemory::Reader::has_caught_lately() {
  if (ticks - cover.asked_at >= kCoverTicks) cover = {ticks, catches(SIGSEGV)};
  return cover.is_caught;
}

// With no other thread to take the page away, one question about it does for two about faults.
bool ProgramMemory::Reader::may_read(uintptr_t page) {
  if (asked != 0 || host.is_single_threaded == nullptr || *host.is_single_threaded == 0)
    return catches(SIGSEGV);
  const bool is_covered = has_caught_lately();
  ticks = 0;
  return is_covered && (asked != 0 || sys::is_readable(page));
}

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

[[gnu::cold]] bool ProgramMemory::is_constant(uintptr_t address) const {
  const KnownModule* holder = module_at(address);
  return holder != nullptr && !holder->module->image.bytes_from(address, PF_R).empty() &&
         holder->module->image.bytes_from(address, PF_W).empty();
}

bool ProgramMemory::stays_mapped(const Reader& reader, uintptr_t address) const {
  return (address >= reader.stack_start && address < reader.stack_end) ||
         (heap_start_ != 0 && address >= heap_start_ && host.heap_end != nullptr &&
          address < address_of(*host.heap_end)) ||
         module_at(address) != nullptr;
}

// glibc never unmaps the first heap of an arena. That is aligned to its largest size, and starts
// with a header that points to the arena, directly after it, and to no earlier heap.
[[gnu::cold]] bool ProgramMemory::is_in_arena(Reader reader, uintptr_t address) {
  constexpr uintptr_t kHeapBytes = 64 << 20;
  const uintptr_t heap = round_down(address, kHeapBytes);
  uintptr_t header[2];
  return host.heap_end != nullptr && copy_safely(reader, heap, header, sizeof header) &&
         (header[0] == heap + 32 || header[0] == heap + 48) && header[1] == 0;
}

[[gnu::cold]] ProgramMemory::PageKind ProgramMemory::kind_of(const Reader& reader,
                                                             uintptr_t address) {
  if (is_constant(address)) return kConstant;
  return !stays_mapped(reader, address) && is_in_arena(reader, address) ? kInArena : kOther;
}

// The program may have installed a seccomp filter by a `syscall` instruction of its own.
[[gnu::cold]] bool ProgramMemory::has_filter() {
  if (has_filter_ || sys::may_have_filter()) return true;
  if (sys::call(SYS_prctl, PR_GET_SECCOMP) > 0) has_filter_ = true;
  return has_filter_;
}

// The bytes lie in one page.
[[gnu::cold]] bool ProgramMemory::copy_safely(Reader& reader, uintptr_t address, void* out,
                                              size_t size) {
  const uintptr_t page = round_down(address, arch::kPageBytes);
  // A module's constants are worth fetching from its file, as its code would be.
  const bool is_constant = this->is_constant(address);
  if (!has_filter()) {
    uint8_t is_in_memory = is_constant;
    if (!is_constant && sys::optional_call(SYS_mincore, page, 1, &is_in_memory) != 0) return false;
    reader.has_skipped_page |= (is_in_memory & 1) == 0;
    const iovec parts[] = {{out, size}, {reinterpret_cast<void*>(address), size}};
    return (is_in_memory & 1) != 0 &&
           sys::optional_call(SYS_process_vm_readv, reader.tid, parts, 1, parts + 1, 1) > 0;
  }
  // A filter may kill for either of those. This test would wait for a userfaultfd, and another
  // thread may take the page away just after it.
  if (is_constant || !has_userfaultfd) {
    if (!sys::is_readable(page)) return false;
    if (is_constant || (address >= reader.stack_start && address < reader.stack_end) ||
        (reader.catches(SIGSEGV) && reader.catches(SIGBUS))) {
      return arch::ftrace_try_copy(static_cast<char*>(out), reinterpret_cast<char*>(address), false,
                                   size) > 0;
    }
  }
  reader.has_skipped_page = true;
  return false;
}

// The bytes lie in one page. If they may not be read directly, the kernel copies them to `out`, and
// `from` then points there.
bool ProgramMemory::make_readable(Reader& reader, const char*& from, char* out, size_t size) {
  const uintptr_t address = address_of(from);
  const uintptr_t page = round_down(address, arch::kPageBytes);
  if (page == round_down(reader.stack_start, arch::kPageBytes) || page == reader.readable_page)
    return true;
  if (reader.ticks == 0 && reader.read_clock != nullptr) reader.ticks = reader.read_clock();
  std::atomic<uintptr_t>& entry = read_pages_[page / arch::kPageBytes % kPages];
  const uintptr_t key = key_of(page, reader.ticks);
  const uintptr_t kind = entry.load(std::memory_order_relaxed) - key;
  const bool is_known = kind <= kConstant && reader.ticks != 0;
  if (is_known && !has_userfaultfd &&
      (kind == kConstant
           ? module_at(address) != nullptr && reader.has_caught_lately()
           : (kind == kInArena || stays_mapped(reader, address)) && reader.may_read(page))) {
    reader.readable_page = page;
    return true;
  }
  const bool is_copied = copy_safely(reader, address, out, size);
  reader.ticks = 0;
  if (!is_copied) return false;
  if (!is_known && reader.read_clock != nullptr)
    entry.store(key + kind_of(reader, address), std::memory_order_relaxed);
  from = out;
  return true;
}

long ProgramMemory::read(Reader& reader, uintptr_t address, char* out, size_t size,
                         bool is_string) {
  size_t done = 0;
  while (done < size) {
    const uintptr_t page = round_down(address, arch::kPageBytes);
    const size_t most = std::min(size - done, page + arch::kPageBytes - address);
    const char* from = reinterpret_cast<const char*>(address);
    if (page == 0 || !make_readable(reader, from, out + done, most)) break;
    const long copied = arch::ftrace_try_copy(out + done, from, is_string, most);
    if (copied < 0) {
      read_pages_[page / arch::kPageBytes % kPages].store(0, std::memory_order_relaxed);
      break;
    }
    done += copied;
    if (static_cast<size_t>(copied) < most || done == size) return static_cast<long>(done);
    address += most;
  }
  return size == 0 ? 0 : kUnreadable - static_cast<long>(done);
}

}  // namespace ftrace::values
