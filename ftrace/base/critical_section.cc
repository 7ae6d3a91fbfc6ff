#include "ftrace/base/critical_section.h"

#include <cerrno>
#include <ctime>

#include "ftrace/base/bytes.h"

namespace ftrace {
namespace {

constexpr sys::SignalSet kWriteSignals = sys::signal_bit(SIGPIPE) | sys::signal_bit(SIGXFSZ);

constinit CriticalSection first_section = {};
std::atomic<void (*)()> posted_work;

sys::SignalSet set_signal_mask(int how, sys::SignalSet mask) {
  sys::SignalSet old = 0;
  sys::call(SYS_rt_sigprocmask, how, &mask, &old, sizeof mask);
  return old;
}

void run_posted(void* /*unused*/) {
  if (void (*work)() = posted_work.exchange(nullptr)) work();
}

}  // namespace

// With no memory for another stack, it waits for the first.
CriticalSection& CriticalSection::claim() {
  CriticalSection* section = &first_section;
  while (!section->in_use_.try_acquire()) {
    if (section->next_ == nullptr) {
      auto* fresh = reinterpret_cast<CriticalSection*>(sys::map(sizeof(CriticalSection)));
      if (fresh == nullptr) {
        first_section.in_use_.acquire();
        return first_section;
      }
      CriticalSection* none = nullptr;
      if (!section->next_.compare_exchange_strong(none, fresh)) sys::unmap(fresh, sizeof *fresh);
    }
    section = section->next_;
  }
  return *section;
}

void CriticalSection::run(void (*work)(void*), void* argument) {
  if (at(address_of(__builtin_frame_address(0))) != nullptr) return work(argument);
  // SIGBUS stays open, because it tells us that someone has truncated a mapped recording.
  const sys::SignalSet mask = set_signal_mask(SIG_BLOCK, ~sys::signal_bit(SIGBUS));
  CriticalSection& section = claim();
  section.awaited_file_ = nullptr;
  section.programs_mask_ = mask;
  section.programs_write_signals_ = (mask & kWriteSignals) != 0 ? sys::pending_signals() : 0;
  ftrace_call_on_stack(work, argument, std::end(section.stack_));
  if (posted_work.load() != nullptr) {
    ftrace_call_on_stack(run_posted, nullptr, std::end(section.stack_));
  }
  section.in_use_.release();
  set_signal_mask(SIG_SETMASK, mask);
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
  while (section != nullptr && stack_pointer - address_of(section->stack_) >= sizeof stack_) {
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
  return sys::pending_signals() & ~programs_mask_;
}

void CriticalSection::retract_signal_of(long error) const {
  if (error != -EPIPE && error != -EFBIG) return;
  const sys::SignalSet raised = sys::signal_bit(error == -EPIPE ? SIGPIPE : SIGXFSZ);
  if ((raised & programs_write_signals_) != 0) return;
  const timespec now = {};
  sys::call(SYS_rt_sigtimedwait, &raised, nullptr, &now, sizeof raised);
}

}  // namespace ftrace
