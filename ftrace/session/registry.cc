#include "ftrace/session/registry.h"

#include <sys/mman.h>
#include <unistd.h>

#include <new>

#include "ftrace/base/bytes.h"
#include "ftrace/base/critical_section.h"
#include "ftrace/base/process_page.h"

extern "C" {
bool ftrace_mini_hears_syscalls;
}

namespace ftrace {

constinit Thread no_thread;
// GCC takes the model from the definition. Any other would need the loader's __tls_get_addr.
[[gnu::tls_model("initial-exec")]] constinit thread_local ThreadPointer this_thread;

namespace {

// One mapping, of which an idle thread touches a page or two.
struct ThreadMemory {
  char guard_page[arch::kPageBytes];
  char signal_stack[256 << 10];
  Thread thread;
  char resident_trace[ThreadTrace::bytes()];
};

struct State {
  Lock lock;
  Session* sessions[kMaxTraces] = {};  // The table has a reference to each.
  std::atomic<uint32_t> session_count = 0;
  std::atomic<uint32_t> clocks = 0;      // A bit for each Clock::Kind in use.
  std::atomic<uint64_t> generation = 0;  // The ProcessPage's, which fork wipes.
  std::atomic<uint32_t> pid = 0;
  std::atomic<uint32_t> epoch = 0;  // Of the process that has published last.
  std::atomic<bool> is_abandoned = false;
  uint32_t survivor_tid = 0;
  FastChoice fast;

  Thread* first_thread = nullptr;
  size_t thread_count = 0;
  // Those that have ended or soon will, oldest first.
  Thread* first_ending = nullptr;
  Thread* last_ending = nullptr;
};

constinit State state;

bool is_gone(const Thread& thread) {
  return thread.tid == 0 || sys::call(SYS_tgkill, thread.pid, thread.tid, 0) == -ESRCH;
}

// A thread has a reference to the session of each of its traces.
void drop_closing_traces(Thread& thread) {
  for (ThreadTrace*& trace : thread.traces) {
    if (trace == nullptr || !trace->session().is_closing) continue;
    SessionRef::adopt(std::exchange(trace, nullptr)->session());
  }
}

void hand_over_traces(Thread& thread, bool has_forked) {
  for (ThreadTrace* trace : thread.traces) {
    if (trace != nullptr) trace->hand_over(thread.guard, thread.pid, thread.tid, has_forked);
  }
}

}  // namespace

// Threads are never freed, and join the list at its head, so this needs no lock.
Thread* ThreadPointer::search() {
  const uint32_t tid = sys::tid();
  for (Thread* thread = state.first_thread; thread != nullptr; thread = thread->next) {
    if (thread->tid == tid && !thread->is_ending) return thread;
  }
  return &no_thread;
}

Registry::Registry() : held_(state.lock) {}

bool Registry::add(Session& session) {
  static uint32_t last_serial;
  Session** slot = std::find(std::begin(state.sessions), std::end(state.sessions), nullptr);
  if (slot == std::end(state.sessions)) return false;
  session.slot = slot - state.sessions;
  session.serial = ++last_serial;
  *slot = SessionRef(&session).leak();
  state.session_count++;
  return true;
}

void Registry::remove(Session& session) {
  state.sessions[session.slot] = nullptr;
  state.session_count--;
  SessionRef::adopt(session);
}

SessionRef Registry::session(size_t slot) const { return SessionRef(state.sessions[slot]); }

void Registry::publish(const FastChoice& fast) {
  if (state.epoch != process_epoch()) state.pid = sys::pid();
  uint32_t clocks = 0;
  bool logs_syscalls = false;
  bool traces_syscalls = false;
  for (Session* session : state.sessions) {
    if (session == nullptr || !session->trace().state.is_running) continue;
    clocks |= 1 << static_cast<int>(session->trace().clock.kind());
    logs_syscalls |= session->options().log_syscalls;
    traces_syscalls |= session->options().traces_syscalls;
  }
  state.clocks = clocks;
  is_strace_on = logs_syscalls;
  are_system_calls_traced = traces_syscalls;
  ftrace_mini_hears_syscalls = logs_syscalls || traces_syscalls;

  // Key 0 is that of the fast paths which all the pipelines share.
  const uint64_t generation = ++state.generation;
  process_page.fast_keys[state.fast.pipeline] = 0;
  state.fast = fast;
  process_page.fast_keys[0] = process_page.fast_keys[fast.pipeline] =
      fast.pipeline != 0 && !must_look_for_forks ? generation : 0;
  process_page.generation = generation;
  state.epoch = process_epoch();
}

uint64_t Registry::generation() const { return state.generation; }

// If the ProcessPage's generation is wrong, a memory tester is overwriting it. The tester may reach
// our own pages next, and only the generic path checks their canary. So no fast path is chosen.
FastChoice Registry::fast_choice() const {
  return process_page.generation == state.generation ? state.fast : FastChoice();
}

void Registry::set_survivor(uint32_t tid) { state.survivor_tid = tid; }

bool Registry::is_traced(const Thread& thread) const {
  return state.survivor_tid == 0 || state.survivor_tid == thread.tid;
}

Thread* Registry::take_gone() {
  constexpr int kTries = 4;
  for (int i = 0; i < kTries && state.first_ending != nullptr; i++) {
    Thread* thread = std::exchange(state.first_ending, state.first_ending->next_ending);
    thread->is_ending = false;
    if (is_gone(*thread)) return thread;
    mark_ending(*thread);
  }
  return nullptr;
}

Thread* Registry::create_thread() {
  auto* memory = reinterpret_cast<ThreadMemory*>(sys::map(sizeof(ThreadMemory)));
  if (memory == nullptr) return nullptr;
  // Each guard page costs two entries in the process's map, which the program's threads need too.
  constexpr size_t kMostGuardPages = 256;
  if (state.thread_count < kMostGuardPages) {
    sys::call(SYS_mprotect, memory->guard_page, sizeof memory->guard_page, PROT_NONE);
  }
  auto* thread = new (&memory->thread) Thread;
  thread->signal_stack = {memory->signal_stack, 0, sizeof memory->signal_stack};
  enlist(*thread);
  // Threads can end with no hook run. Looking for them at each doubling costs little.
  if (is_power_of_two(state.thread_count)) {
    for (Thread* other = thread->next; other != nullptr; other = other->next) {
      if (is_gone(*other)) mark_ending(*other);
    }
  }
  return thread;
}

Thread* Registry::acquire_thread(HomeStack home) {
  Thread* thread = take_gone();
  if (thread == nullptr) thread = create_thread();
  if (thread == nullptr) return nullptr;
  thread->guard.reset();
  thread->key = ReentryGuard::kNoKey;
  thread->generation = Thread::kOutOfDate;
  thread->pid = sys::pid();
  thread->tid = sys::tid();
  thread->home = home;
  thread->vfork_stack_pointer = 0;
  thread->vfork_child = nullptr;
  thread->is_vfork_child = false;
  hand_over_traces(*thread, false);
  return thread;
}

void Registry::mark_ending(Thread& thread) {
  for (ThreadTrace* trace : thread.traces) {
    if (trace != nullptr) trace->calls().has_ended = true;
  }
  if (std::exchange(thread.is_ending, true)) return;
  thread.next_ending = nullptr;
  (state.first_ending != nullptr ? state.last_ending->next_ending : state.first_ending) = &thread;
  state.last_ending = &thread;
}

void Registry::update_traces(Thread& thread) {
  if (thread.epoch != process_epoch()) {
    thread.pid = sys::pid();
    thread.tid = sys::tid();
    enlist(thread);
    hand_over_traces(thread, true);
  }
  drop_closing_traces(thread);
  thread.lacking_traces = 0;
  for (Session* session : state.sessions) {
    if (session == nullptr || !session->trace().state.is_running) continue;
    ThreadTrace*& trace = thread.traces[session->slot];
    if (trace != nullptr) continue;
    trace = session->make_thread_trace(thread.resident());
    if (trace == nullptr) {
      thread.lacking_traces |= 1 << session->slot;
      continue;
    }
    SessionRef(session).leak();
    trace->hand_over(thread.guard, thread.pid, thread.tid, false);
  }
}

bool Registry::reclaim_traces() {
  const auto is_closing = [](ThreadTrace* trace) { return trace && trace->session().is_closing; };
  bool has_all = true;
  for (Thread* thread = state.first_thread; thread != nullptr; thread = thread->next) {
    if (!thread->guard.is_held() || is_gone(*thread)) drop_closing_traces(*thread);
    has_all &= thread == this_thread || std::ranges::none_of(thread->traces, is_closing);
  }
  return has_all;
}

void Registry::forget_threads() {
  state.first_thread = state.first_ending = nullptr;
  state.thread_count = 0;
  state.survivor_tid = 0;
}

void Registry::enlist(Thread& thread) {
  thread.epoch = process_epoch();
  thread.is_ending = false;
  thread.next = state.first_thread;
  state.first_thread = &thread;
  state.thread_count++;
}

bool Registry::has_sessions() { return state.session_count != 0 && !is_abandoned(); }
bool Registry::has_forked() { return state.generation != 0 && state.epoch != process_epoch(); }
bool Registry::is_borrowed_memory() {
  // The id is 0 if the kernel had never told it.
  return state.generation != 0 && !has_forked() &&
         (state.pid != 0 ? sys::pid() != state.pid : is_in_vfork);
}

bool Registry::is_abandoned() {
  if (sys::are_pages_damaged()) [[unlikely]]
    abandon();
  return state.is_abandoned;
}

// Nothing in our pages is read again, so the sleds stay on and the buffers are not written out.
void Registry::abandon() {
  if (state.is_abandoned.exchange(true)) return;
  // The keys are not set to zero, which would match the key of a Thread that has been zeroed.
  for (std::atomic<uint64_t>& key : process_page.fast_keys) key = ProcessPage::kNever - 1;
  ftrace_mini_hears_syscalls = false;
  constexpr std::string_view kMessage =
      "ftrace: the program has written over the tracer's memory, so tracing stops here and the "
      "latest calls are lost\n";
  CriticalSection::run([&] { print_on(STDERR_FILENO, kMessage); });
}

bool Registry::is_clock_in_use(Clock::Kind kind) {
  return (state.clocks >> static_cast<int>(kind) & 1) != 0;
}

Sessions::Sessions(Which which) {
  if (Registry::is_abandoned()) return;
  const Registry registry;
  for (size_t slot = 0; slot < kMaxTraces; slot++) {
    SessionRef session = registry.session(slot);
    if (session && (which == kClosingToo || !session->is_closing)) {
      sessions_[size_++] = std::move(session);
    }
  }
}

}  // namespace ftrace
