// Leaves functions from their first instructions, which a plan has moved: by an exception from a
// fault, and by cancellation. It is built with -fnon-call-exceptions.
#include <pthread.h>

#include <atomic>
#include <csignal>
#include <cstdio>

#include "test/support/seen.h"

static std::atomic<int> destroyed;
// An atomic's store is noexcept, so a cancellation there would end the program.
static volatile bool is_spinning;

struct Guard {
  ~Guard() { destroyed++; }
};

// NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the fault is the test
SEEN int fetch(const volatile int* pointer) { return *pointer + 1; }

SEEN int guarded_fetch(const volatile int* pointer) {
  const Guard guard;
  return fetch(pointer);
}

SEEN void on_fault(int /*signal*/) { throw 7; }

// No function with a destructor can be left from any instruction.
SEEN void fetch_for_ever() {
  static const int value = 0;
  for (;;) is_spinning = fetch(&value) != 0;
}

SEEN void* spin(void* /*unused*/) {
  const Guard guard;
  pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, nullptr);
  fetch_for_ever();
  return nullptr;
}

int main() {
  struct sigaction action = {};
  action.sa_handler = on_fault;
  action.sa_flags = SA_NODEFER;
  sigaction(SIGSEGV, &action, nullptr);
  int caught = 0;
  try {
    guarded_fetch(nullptr);
  } catch (int thrown) {
    caught = thrown;
  }
  for (int i = 0; i < 20; i++) {
    is_spinning = false;
    pthread_t thread;
    pthread_create(&thread, nullptr, spin, nullptr);
    while (!is_spinning) sched_yield();
    pthread_cancel(thread);
    pthread_join(thread, nullptr);
  }
  std::printf("caught %d, destroyed %d\n", caught, destroyed.load());
}
