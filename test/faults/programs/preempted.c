// Fibers that meet signals: preempted SCENE SWITCH. A switch is by "libc" or by "hand".
#include <limits.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "test/faults/programs/fiber_kit.h"

enum { kStackBytes = 128 << 10, kAutoDisarm = INT_MIN };

static int stack_flags;
static void (*in_handler)(void);

STEPS(parse, )
STEPS(format, )
STEPS(wait_io, yield(), parse())

SEEN void on_signal(int number) {
  in_handler();
  steps += number;
}

UNSEEN static void use_signal_stack(char* bottom) {
  const stack_t stack = {.ss_sp = bottom, .ss_flags = stack_flags, .ss_size = kStackBytes};
  if (sigaltstack(&stack, NULL) != 0) abort();
}

// A fiber's signal stack lies below its own stack or above it.
UNSEEN static char* signal_stack_of(const struct fiber* fiber) {
  return fiber->stack + (fiber->number % 2 == 0 ? -kStackBytes : kStackBytes);
}

UNSEEN static struct fiber* create_between_stacks(void (*body)(void), int number) {
  stack_bytes = (size_t)3 * kStackBytes;
  char* stacks = make_stack();
  stack_bytes = kStackBytes;
  return create(body, number, stacks + kStackBytes);
}

STEPS(do_read, use_signal_stack(signal_stack_of(running)), raise(SIGUSR1), format())
STEPS(reader, do_read(), do_read())

UNSEEN static void resume_on_its_signal_stack(struct fiber* fiber) {
  use_signal_stack(signal_stack_of(fiber));
  resume(fiber);
}

// Each fiber yields inside its handler twice.
UNSEEN static void preempt(void (*run)(struct fiber*)) {
  static struct fiber* fibers[4];
  in_handler = wait_io;
  for (int i = 0; i < count; i++) fibers[i] = create_between_stacks(reader, i);
  for (int round = 0; round < 3; round++) {
    for (int i = 0; i < count; i++) (round == 1 ? run : resume)(fibers[i]);
  }
}

// The thread's own calls are interrupted, and the handler runs a fiber.
static struct fiber* guest;
STEPS(visitor, wait_io())
UNSEEN static void run_guest(void) {
  struct context back;
  running = guest;
  guest->back = &back;
  SWITCH(&back, &guest->context);
  guest->back = NULL;
  format();
  steps++;
}

SEEN void host(int number) {
  guest = create_between_stacks(visitor, number);
  in_handler = run_guest;
  use_signal_stack(signal_stack_of(guest));
  while (!guest->has_ended) raise(SIGUSR1);
}

// The handler yields, and then jumps back into the fiber.
static sigjmp_buf landing;
STEPS(escape, yield(), siglongjmp(landing, 1))
STEPS(escaper, if (sigsetjmp(landing, 0) == 0) do_read(); parse())

// With one call open, it raises a signal as soon as it has resumed: from the libc, or by itself.
STEPS(lone, SWITCH(&running->context, running->back); kill(getpid(), SIGUSR1))
SEEN void lone_and_busy(void) {
  const long process = getpid();
  long result = SYS_kill;
  SWITCH(&running->context, running->back);
  __asm__ volatile("syscall" : "+a"(result) : "D"(process), "S"(SIGUSR1) : "rcx", "r11", "memory");
  steps++;
}

UNSEEN static void run_to_end(void (*body)(void), void (*handler)(void)) {
  struct fiber* fiber = create_between_stacks(body, 0);
  in_handler = handler;
  while (!fiber->has_ended) resume(fiber);
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const char* scene = argv[1];
  by_hand = strcmp(argv[2], "hand") == 0;
  const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK | SA_NODEFER};
  sigaction(SIGUSR1, &action, NULL);
  count = strcmp(scene, "alone") == 0 ? 1 : 4;
  if (strcmp(scene, "disarmed") == 0) stack_flags = kAutoDisarm;
  if (count == 1 || stack_flags != 0 || strcmp(scene, "changed") == 0) preempt(resume);
  if (strcmp(scene, "restored") == 0) preempt(resume_on_its_signal_stack);
  if (strcmp(scene, "migrating") == 0) preempt(resume_in_new_thread);
  if (strcmp(scene, "hosting") == 0) {
    host(0);
    host(1);
  }
  if (strcmp(scene, "escaping") == 0) run_to_end(escaper, escape);
  if (strcmp(scene, "lone") == 0) {
    run_to_end(lone, parse);
    run_to_end(lone_and_busy, parse);
  }
  return 0;
}
