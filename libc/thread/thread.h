// A thread's control block, and the memory around it:
//
//   guard | stack, growing down | thread-local variables | Thread
//                                                        ^ the thread pointer
#pragma once

#include <pthread.h>
#include <stdint.h>
#include <unistd.h>

#include "libc/x86_64/cpu.h"

namespace libc {

struct Thread {
  enum State : int { kJoinable, kDetached, kFinished };

  // The ABI fixes the places of `self` and `canary`.
  Thread* self;
  uintptr_t reserved[4];
  uintptr_t canary;

  int id;  // the kernel clears it when the thread is gone
  int state;
  void* (*function)(void*);
  void* argument;
  void* result;
  __cleanup* cleanups;

  char* mapping;  // null if there is nothing to unmap
  size_t mapping_size;
  char* stack;        // its lowest address; null for the main thread
  size_t stack_size;  // with the variables and the Thread
  char* first_frame;
  size_t guard_size;

  struct Cancellation {
    bool is_requested;
    bool is_disabled;
    bool is_asynchronous;
    bool is_at_point;
  } cancel;
  Thread* previous;
  Thread* next;
};
static_assert(offsetof(Thread, canary) == 0x28);

LIBC_INLINE Thread* this_thread() { return static_cast<Thread*>(thread_pointer()); }
LIBC_INLINE Thread* thread_of(pthread_t handle) { return reinterpret_cast<Thread*>(handle); }

// The value by which a lock identifies its owner. After a fork two processes have the same Thread,
// so a lock that processes share goes by the thread's id.
LIBC_INLINE void* owner_name(bool shared) {
  return shared ? reinterpret_cast<void*>(long{gettid()}) : this_thread();
}

// Guarded by kThreadsLock. It is empty until there is a second thread.
extern Thread* all_threads;
// The number of threads that have not finished. The last one to finish calls exit.
extern int running_threads;
// How many forks of a multithreaded process lie between the first process and this one.
// pthread_once uses it to recognise a call whose thread was lost in a fork.
extern int fork_depth;

// Enough for the thread-local variables and the Thread, however the memory is aligned.
size_t thread_storage_size();

struct ThreadStorage {
  Thread* thread;
  char* bottom;  // the first byte that it uses
};

// Lays out a fresh thread's variables and Thread just below `top`.
ThreadStorage place_thread_storage(char* top);

void set_up_main_thread();

}  // namespace libc
