// The process's sessions and threads. A Registry object holds their lock while it lives, and is the
// only way to reach them. Every thread needs that lock for its first call and after each change, so
// its holder never reads or writes a file. Make one only inside a CriticalSection.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ftrace/base/lock.h"
#include "ftrace/session/session.h"
#include "ftrace/session/thread.h"

namespace ftrace {

// The one session that the fast paths serve, if there is one.
struct FastChoice {
  size_t pipeline = 0;  // 0 if there is none.
  uint32_t slot = 0;
  OutputMask outputs = 0;
};

// Whether a session that runs has --strace, and whether one has --ftrace-syscalls.
inline constinit bool is_strace_on = false;
inline constinit bool are_system_calls_traced = false;

class Registry {
 public:
  Registry();

  // False if every slot is taken.
  bool add(Session& session);
  void remove(Session& session);
  SessionRef session(size_t slot) const;

  // Makes every thread's next event take the generic path, and read the sessions again.
  void publish(const FastChoice& fast);
  uint64_t generation() const;
  FastChoice fast_choice() const;
  // The process is ending, and from the next publish() on, only this thread is traced.
  void set_survivor(uint32_t tid);
  bool is_traced(const Thread& thread) const;

  // State for the calling thread. The state of a thread which has ended is reused, but only once
  // the kernel says that it is gone, because traced code may run after every hook that a libc
  // offers. Null if there is no memory.
  Thread* acquire_thread(HomeStack home);
  void mark_ending(Thread& thread);
  // Gives the thread a trace in each session, and takes those of closing sessions away.
  void update_traces(Thread& thread);
  // Takes the traces of closing sessions away from every thread that is between events. All cores
  // must have been serialised since those sessions were published as closing. False if another
  // thread has kept one.
  bool reclaim_traces();

  // In a forked child, none of the threads is here. The one that forked comes back by enlist().
  void forget_threads();
  void enlist(Thread& thread);

  // These need no lock, and may be used from anywhere.
  static bool has_sessions();
  static bool has_forked();  // True in a child until follow_fork() has run.
  // Whether this is a child of vfork, or of clone with shared memory.
  static bool is_borrowed_memory();
  // The program has damaged the runtime's memory. Every trace is over, and none can begin.
  static bool is_abandoned();
  static void abandon();
  static bool is_clock_in_use(Clock::Kind kind);

 private:
  Thread* take_gone();
  Thread* create_thread();

  Lock::Held held_;
};

// The sessions as they were when it was made. It holds no lock, and keeps them from being freed.
class Sessions {
 public:
  enum Which { kOpen, kClosingToo };

  explicit Sessions(Which which = kOpen);

  const SessionRef* begin() const { return sessions_; }
  const SessionRef* end() const { return sessions_ + size_; }
  size_t size() const { return size_; }

  // The first that passes the test, or null.
  template <typename Test>
  SessionRef find(Test test) const {
    for (const SessionRef& session : *this) {
      if (test(*session)) return SessionRef(&*session);
    }
    return {};
  }
  // The one that the program has from its flags or from ftrace_configure(), or null.
  SessionRef own() const {
    return find([](Session& session) { return session.origin() != Origin::kAttach; });
  }

 private:
  SessionRef sessions_[kMaxTraces];
  size_t size_ = 0;
};

}  // namespace ftrace
