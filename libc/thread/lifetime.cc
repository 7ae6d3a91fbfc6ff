// A thread from pthread_create to pthread_join.

#include <stdlib.h>
#include <sys/mman.h>

#include "libc/base/hooks.h"
#include "libc/base/list.h"
#include "libc/base/lock.h"
#include "libc/base/numbers.h"
#include "libc/base/syscall.h"
#include "libc/signal/mask.h"
#include "libc/thread/cancel.h"
#include "libc/thread/thread.h"

using namespace libc;

namespace {

constexpr long kShareEverything = 0x50f00;  // CLONE_VM, FS, FILES, SIGHAND, THREAD and SYSVSEM
constexpr long kSetThreadPointer = 0x80000;
constexpr long kSetAndClearId = 0x300000;  // CLONE_PARENT_SETTID and CHILD_CLEARTID
constexpr long kCloneFlags = kShareEverything | kSetThreadPointer | kSetAndClearId;

// No stack or guard can be this large, and sums of smaller sizes cannot overflow.
constexpr size_t kAddressSpace = 1UL << 47;

Thread* place_on_stack(char* stack, size_t size) {
  const auto [thread, bottom] = place_thread_storage(stack + size);
  thread->stack = stack;
  thread->stack_size = size;
  thread->first_frame = bottom;
  return thread;
}

Thread* map_thread(const pthread_attr_t& attributes) {
  if (attributes.__guard_size >= kAddressSpace || attributes.__stack_size >= kAddressSpace)
    return nullptr;
  const size_t guard = round_up(attributes.__guard_size, kPageSize);
  const size_t size = guard + round_up(attributes.__stack_size + thread_storage_size(), kPageSize);
  const long mapped = sys(SYS_mmap, 0, size, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (failed(mapped)) return nullptr;
  if (guard != 0 && failed(sys(SYS_mprotect, mapped, guard, PROT_NONE))) {
    sys(SYS_munmap, mapped, size);
    return nullptr;
  }
  char* mapping = reinterpret_cast<char*>(mapped);
  Thread* thread = place_on_stack(mapping + guard, size - guard);
  thread->mapping = mapping;
  thread->mapping_size = size;
  thread->guard_size = guard;
  return thread;
}

void unmap_thread(const Thread& thread) {
  if (thread.mapping) sys(SYS_munmap, thread.mapping, thread.mapping_size);
}

// From here on the main thread can be joined and signalled, and the libc takes its locks.
void become_multithreaded() {
  Thread& self = *this_thread();
  self.id = sys(SYS_set_tid_address, &self.id);
  all_threads = &self;
  __libc_single_threaded = 0;
}

[[noreturn]] void finish_thread(void* result) {
  Thread& self = *this_thread();
  self.cancel.is_disabled = true;
  self.result = result;
  if (run_thread_local_destructors) run_thread_local_destructors();
  if (run_key_destructors) run_key_destructors();
  if (release_thread_cache) release_thread_cache();
  if (atomic_add(running_threads, -1) == 0) exit(0);

  block_all_signals();
  {
    const Guard guard(kThreadsLock);
    take_out(all_threads, self);
  }
  const bool detached = !atomic_replace(self.state, Thread::kJoinable, Thread::kFinished);
  const bool unmaps_itself = detached && self.mapping;
  // The kernel must not clear the id at exit, since that memory may have been reused by then.
  if (detached) sys(SYS_set_tid_address, nullptr);
  if (unmaps_itself) Reported(SYS_munmap, self.mapping, self.mapping_size).announce();
  Reported(SYS_exit, 0).announce();
  ftrace_mini_thread_exit();
  if (unmaps_itself) __unmap_and_exit(self.mapping, self.mapping_size);
  for (;;) raw_syscall(SYS_exit, 0);
}

// Untraced, so that the program's function is the thread's root.
[[noreturn]] LIBC_UNTRACED void start_thread(void* thread) {
  const Thread& self = *static_cast<Thread*>(thread);
  // The creator may have had the cancel signal blocked, if it serves a timer or is being cancelled.
  const Mask cancel_signal = mask_of(kCancelSignal);
  if (end_if_cancelled) change_mask(SIG_UNBLOCK, &cancel_signal, nullptr);
  finish_thread(self.function(self.argument));
}

LIBC_INLINE int join(Thread& thread, void** result, Deadline deadline) {
  if (atomic_load(thread.state) == Thread::kDetached) return EINVAL;
  if (&thread == this_thread()) return EDEADLK;
  for (;;) {
    cancellation_point();
    const int id = atomic_load(thread.id);
    if (id == 0) break;
    // The kernel wakes this futex as a shared one, not a private one.
    const int error = futex_wait_unless_cancelled(thread.id, id, true, deadline);
    if (error == ETIMEDOUT || error == EINVAL) return error;
  }
  // A thread that has ended by the bare system call is still listed.
  if (thread.state == Thread::kJoinable) {
    atomic_add(running_threads, -1);
    const Guard guard(kThreadsLock);
    take_out(all_threads, thread);
  }
  if (result) *result = thread.result;
  unmap_thread(thread);
  return 0;
}

}  // namespace

int pthread_create(pthread_t* handle, const pthread_attr_t* given, void* (*function)(void*),
                   void* argument) {
  pthread_attr_t attributes;
  if (given) {
    attributes = *given;
  } else {
    pthread_attr_init(&attributes);
  }
  auto* own_stack = static_cast<char*>(attributes.__stack);
  if (own_stack && attributes.__stack_size < thread_storage_size() + kPageSize) return EINVAL;
  Thread* thread =
      own_stack ? place_on_stack(own_stack, attributes.__stack_size) : map_thread(attributes);
  if (!thread) return EAGAIN;
  thread->function = function;
  thread->argument = argument;
  thread->state = attributes.__detached ? Thread::kDetached : Thread::kJoinable;
  *handle = reinterpret_cast<pthread_t>(thread);

  if (__libc_single_threaded) become_multithreaded();
  atomic_add(running_threads, 1);
  char* top = thread->first_frame;
  int* id = &thread->id;
  const Guard guard(kThreadsLock);
  push_front(all_threads, *thread);
  const Reported call(SYS_clone, kCloneFlags, top, id, id, thread);
  const long result = __clone_thread(kCloneFlags, top, id, thread, start_thread, thread);
  if (!failed(call.result(result))) return 0;
  atomic_add(running_threads, -1);
  take_out(all_threads, *thread);
  unmap_thread(*thread);
  return EAGAIN;
}

void pthread_exit(void* result) {
  this_thread()->cancel.is_disabled = true;
  while (__cleanup* handler = this_thread()->cleanups) __cleanup_pop(handler, true);
  finish_thread(result);
}

int pthread_join(pthread_t handle, void** result) { return join(*thread_of(handle), result, {}); }

int pthread_timedjoin_np(pthread_t handle, void** result, const timespec* time) {
  return join(*thread_of(handle), result, {time});
}

int pthread_tryjoin_np(pthread_t handle, void** result) {
  const NoCancellation shield;
  return atomic_load(thread_of(handle)->id) != 0 ? EBUSY : pthread_join(handle, result);
}

int pthread_detach(pthread_t handle) {
  const NoCancellation shield;
  if (atomic_replace(thread_of(handle)->state, Thread::kJoinable, Thread::kDetached)) return 0;
  return pthread_join(handle, nullptr);
}

void __cleanup_push(__cleanup* handler, void (*function)(void*), void* argument) {
  *handler = {function, argument, this_thread()->cleanups};
  this_thread()->cleanups = handler;
}

void __cleanup_pop(__cleanup* handler, int run) {
  this_thread()->cleanups = handler->__outer;
  if (run) handler->__function(handler->__argument);
}
