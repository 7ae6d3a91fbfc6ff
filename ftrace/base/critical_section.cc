#include "ftrace/base/critical_section.h"

#include <cerrno>

#include "ftrace/base/bytes.h"

namespace ftrace {
namespace {

constexpr sys::SignalSet kWriteSignals = sys::signal_bit(SIGPIPE) | sys::signal_bit(SIGXFSZ);

constinit CriticalSection first_section = {};
std::atomic<void (*)()> posted_work;

// For a process that has no memory to give when the first section begins.
[[gnu::section(".bss.anonymous")]] alignas(16) char spare_stack[CriticalSection::kStackBytes];

void run_posted(void* /*unused*/) {
  if (void (*work)() = posted_work.exchange(nullptr)) work();
}

}  // namespace

// If there is no memory for another stack, this waits until the first section is free.
CriticalSection& CriticalSection::claim() {
  CriticalSection* section = &first_section;
  while (!section->in_use_.try_acquire()) {
    if (section->next_ == nullptr) {
      constexpr size_t kBytes = kStackBytes + sizeof(CriticalSection);
      char* memory = sys::map_with_signals_blocked(kBytes);
      if (memory == nullptr) {
        section = &first_section;
        section->in_use_.acquire();
        break;
      }
      auto* fresh = reinterpret_cast<CriticalSection*>(memory + kStackBytes);
      fresh->stack_ = memory;
      CriticalSection* none = nullptr;
      if (!section->next_.compare_exchange_strong(none, fresh)) sys::unmap(memory, kBytes);
    }
    section = section->next_;
  }
  if (section->stack_ == nullptr) {
    char* memory = sys::map_with_signals_blocked(kStackBytes);
    section->stack_ = memory != nullptr ? memory : spare_stack;
  }
  return *section;
}

void CriticalSection::run(void (*work)(void*), void* argument) {
  if (at(address_of(__builtin_frame_address(0))) != nullptr) return work(argument);
  // SIGBUS stays unblocked, because it tells us that someone has truncated a mapped recording.
  const sys::SignalSet blocked = ~sys::signal_bit(SIGBUS);
  sys::SignalSet mask = 0;
  const bool has_blocked =
      sys::call(SYS_rt_sigprocmask, SIG_BLOCK, &blocked, &mask, sizeof mask) == 0;
  if (!has_blocked) has_failed_to_block_ = true;
  CriticalSection& section = claim();
  section.awaited_file_ = nullptr;
  section.programs_mask_ = mask;
  section.programs_write_signals_ = (mask & kWriteSignals) != 0 ? sys::pending_signals() : 0;
  ftrace_call_on_stack(work, argument, section.stack_ + kStackBytes);
  if (posted_work.load() != nullptr) {
    ftrace_call_on_stack(run_posted, nullptr, section.stack_ + kStackBytes);
  }
  section.in_use_.release();
  // A seccomp filter may refuse SIG_SETMASK and still allow SIG_UNBLOCK.
  if (has_blocked && sys::call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, nullptr, sizeof mask) != 0) {
    mask = ~mask;
    sys::call(SYS_rt_sigprocmask, SIG_UNBLOCK, &mask, nullptr, sizeof mask);
  }
}

void CriticalSection::run_or_post(void (*work)(), uintptr_t needed, size_t needed_bytes) {
  posted_work = work;
  for (CriticalSection* other = &first_section; other != nullptr; other = other->next_) {
    const uintptr_t file = address_of(other->awaited_file_.load());
    const bool is_harmless = file != 0 && file - needed >= needed_bytes;
    if (other->in_use_.is_held() && !is_harmless) return;
  }
  run(run_posted, nullptr);
}

CriticalSection* CriticalSection::at(uintptr_t stack_pointer) {
  CriticalSection* section = &first_section;
  while (section != nullptr && stack_pointer - address_of(section->stack_.load()) >= kStackBytes) {
    section = section->next_;
  }
  return section;
}

CriticalSection& CriticalSection::current() {
  CriticalSection* section = at(address_of(__builtin_frame_address(0)));
  if (section == nullptr) __builtin_trap();
  return *section;
}

sys::SignalSet CriticalSection::delayed_signals() const {
  return sys::pending_signals() & (~programs_mask_ | postponed_signals);
}

void CriticalSection::retract_signal_of(long error) const {
  if (error != -EPIPE && error != -EFBIG) return;
  const int raised = error == -EPIPE ? SIGPIPE : SIGXFSZ;
  if ((programs_write_signals_ & sys::signal_bit(raised)) == 0) sys::take_pending_signal(raised);
}

}  // namespace ftrace
