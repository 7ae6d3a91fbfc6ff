// Scenes for --ftrace-budget in a program that was not rebuilt.   usage: resting SCENE
// The budget takes hot()'s windows out and puts them back, while something stands inside them. A
// scene prints how often that function's first byte has changed.

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __clang__
#define KEPT __attribute__((noinline))
#else
#define KEPT __attribute__((noipa))
#endif
#define UNSEEN static inline __attribute__((always_inline))

enum { kJump = 0xe9, kStackBytes = 1 << 17, kMostBatches = 500000, kFewBatches = 3000 };

#define FUNCTION(name, body)                                                                     \
  __asm__(".pushsection .text; .p2align 4; .globl " #name "; .type " #name ", @function; " #name \
          ": .cfi_startproc;" body "; .cfi_endproc; .size " #name ", . - " #name "; .popsection")

// It spends most of its time just inside each of its two windows.
void hot(void (*callee)(void));
FUNCTION(
    hot,
    "push %rbx; .cfi_def_cfa_offset 16; pause; xor %ebx, %ebx; test %rdi, %rdi; jz 1f; call *%rdi;"
    "add $1, %ebx; add $1, %ebx; 1: add $1, %ebx; add $1, %ebx; pop %rbx; .cfi_def_cfa_offset 8; "
    "pause; ret");

// A loop starts at its return address, so that can have no return site.
void call_with_no_site(void (*callee)(void));
FUNCTION(call_with_no_site,
         "sub $8, %rsp; .cfi_def_cfa_offset 16; call *%rdi; 1: xor %eax, %eax; jnz 1b;"
         "add $8, %rsp; .cfi_def_cfa_offset 8; ret");

static volatile int sink, changes, is_done, is_in_fiber;
static void (*volatile hot_code)(void (*)(void)) = hot;
static volatile unsigned char first_byte = kJump;

UNSEEN int is_in(void) { return *(const volatile unsigned char*)hot_code == kJump; }

KEPT void batch(void) {
  for (int i = 0; i < 100; i++) hot(NULL);
  const unsigned char now = *(const volatile unsigned char*)hot_code;
  changes += now != first_byte;
  first_byte = now;
}

UNSEEN void await_changes(int more) {
  for (int goal = changes + more, i = 0; changes < goal; i++) {
    if (i == kMostBatches) exit(3);
    batch();
  }
}

UNSEEN void await_rest(void) { await_changes(is_in() ? 3 : 2); }

UNSEEN void run_briefly(void) {
  for (int i = 0; i < kFewBatches; i++) batch();
}

UNSEEN void set_timer(int microseconds) {
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = microseconds}, NULL);
}

KEPT void see_one_change(int signal) {
  await_changes(1);
  sink = signal;
}

// A fault's signal cannot wait for the tracer, which then reviews nothing until the handler is
// done.
KEPT void on_fault(int signal, siginfo_t* info, void* context) {
  Dl_info place = {0};
  dladdr((void*)((ucontext_t*)context)->uc_mcontext.gregs[REG_RIP], &place);
  if (place.dli_fname == NULL || strstr(place.dli_fname, "libftrace") == NULL)
    see_one_change(signal);
  sink = info->si_signo;
}

// Its frame lies below the signal stack, which is an array of main()'s.
KEPT void raise_another(int signal) {
  raise(SIGUSR1);
  sink = signal;
}

UNSEEN void interrupt_often(int signal, struct sigaction action) {
  timer_t timer;
  timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = signal}, &timer);
  sigaction(signal, &action, NULL);
  for (const int goal = changes + 12; changes < goal;) {
    sink = 0;
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 100000}, NULL);
    while (sink == 0) hot(NULL);
  }
}

UNSEEN void install_by_instruction(long signal, void (*handler)(int)) {
  const long action[4] = {(long)handler};
  register long set_bytes __asm__("r10") = 8;
  long number = SYS_rt_sigaction;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(signal), "S"(action), "d"(0), "r"(set_bytes)
                   : "rcx", "r11", "memory");
}

static volatile int is_first_sheltered = 1;

// The kernel has pushed both frames, and this handler runs before anything has for the first.
KEPT void look_at_first_frame(int signal, siginfo_t* info, void* context) {
  const greg_t* registers = ((ucontext_t*)context)->uc_mcontext.gregs;
  if (registers[REG_RDX] == registers[REG_RSP] + 8) {
    const long place =
        ((ucontext_t*)registers[REG_RDX])->uc_mcontext.gregs[REG_RIP] - (long)hot_code;
    is_first_sheltered &= place < 1 || place > 4;
  }
  sink = signal + info->si_errno;
}

KEPT void do_nothing(int signal) { (void)signal; }

UNSEEN void interrupt_twice_at_once(void) {
  timer_t timers[2];
  timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = SIGUSR1}, &timers[0]);
  timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = SIGUSR2}, &timers[1]);
  signal(SIGUSR1, do_nothing);
  sigaction(SIGUSR2,
            &(struct sigaction){.sa_sigaction = look_at_first_frame, .sa_flags = SA_SIGINFO}, NULL);
  for (int i = 0; i < 200; i++) {
    struct itimerspec soon = {0};
    clock_gettime(CLOCK_MONOTONIC, &soon.it_value);
    soon.it_value.tv_nsec = soon.it_value.tv_nsec < 999800000 ? soon.it_value.tv_nsec + 100000 : 0;
    sink = 0;
    for (int j = 0; j < 2; j++) timer_settime(timers[j], TIMER_ABSTIME, &soon, NULL);
    while (sink == 0) hot(NULL);
  }
  if (!is_first_sheltered) exit(4);
}

static sigjmp_buf before_signals;

KEPT void jump_out(int signal) { siglongjmp(before_signals, signal); }

// The timers drift past each other, so some jumps leave the first signal's relay.
KEPT void jump_out_of_relays(void) {
  static timer_t timers[2];
  static volatile int jumps;
  signal(SIGUSR1, do_nothing);
  signal(SIGUSR2, jump_out);
  if (sigsetjmp(before_signals, 1) == 0) {
    for (int i = 0; i < 2; i++) {
      timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = SIGUSR1 + 2 * i}, &timers[i]);
      timer_settime(timers[i], 0, &(struct itimerspec){{0, 47001 + 14012 * i}, {0, 1000000}}, NULL);
    }
  }
  if (jumps++ < 15000) {
    for (;;) sink++;
  }
  signal(SIGUSR2, SIG_IGN);
  for (int i = 0; i < 2; i++) timer_delete(timers[i]);
}

KEPT void* tell_if_in(void* result) {
  *(int*)result = is_in();
  return NULL;
}

static ucontext_t home, fiber;

KEPT void preempt(int signal) {
  if (is_in_fiber) swapcontext(&fiber, &home);
  sink = signal;
}

// It has no event while it runs, as hot() is resting and this is not traced.
KEPT void untraced_fiber(void) {
  is_in_fiber = 1;
  set_timer(100);
  while (!is_done) hot(NULL);
}

KEPT void nap(void) { usleep(20000); }
KEPT void jump_to_hot(void) { hot(nap); }
KEPT void later(void) { sink++; }

KEPT int untraced_wait(void* unused) {
  while (!is_done) sched_yield();
  return unused != NULL;
}

int main(int argc, char** argv) {
  const char* scene = argv[argc - 1];
  char stack[kStackBytes];
  await_rest();
  if (strcmp(scene, "handler") == 0) {
    interrupt_often(SIGALRM, (struct sigaction){.sa_handler = see_one_change});
  } else if (strcmp(scene, "fault-handler") == 0) {
    interrupt_often(SIGFPE, (struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO});
  } else if (strcmp(scene, "signal-stack") == 0) {
    sigaltstack(&(stack_t){stack, 0, sizeof stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = see_one_change, .sa_flags = SA_ONSTACK},
              NULL);
    interrupt_often(SIGALRM, (struct sigaction){.sa_handler = raise_another});
  } else if (strcmp(scene, "fiber") == 0) {
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){malloc(kStackBytes), 0, kStackBytes};
    fiber.uc_link = &home;
    makecontext(&fiber, untraced_fiber, 0);
    signal(SIGALRM, preempt);
    swapcontext(&home, &fiber);
    while (!is_in()) batch();
    is_done = 1;
    swapcontext(&home, &fiber);
  } else if (strcmp(scene, "thread") == 0) {
    pthread_t thread;
    int was_in = 0;
    pthread_create(&thread, NULL, tell_if_in, &was_in);
    pthread_join(thread, NULL);
    if (!was_in) return 4;
    batch();
    await_rest();
  } else if (strcmp(scene, "shared-memory") == 0) {
    const int child = clone(untraced_wait, stack + sizeof stack, CLONE_VM | SIGCHLD, NULL);
    batch();
    const int before = changes;
    run_briefly();
    is_done = 1;
    if (waitpid(child, NULL, 0) != child || !is_in() || changes != before) return 4;
  } else if (strcmp(scene, "unseen-handler") == 0) {
    void (*(*libcs_signal)(int, void (*)(int)))(int) =
        dlsym(dlopen("libc.so.6", RTLD_NOW), "signal");
    libcs_signal(SIGUSR2, see_one_change);
    signal(SIGUSR2, SIG_IGN);
    run_briefly();
    if (!is_in()) return 4;
  } else if (strcmp(scene, "raw-handler") == 0) {
    install_by_instruction(SIGUSR2, see_one_change);
    run_briefly();
  } else if (strcmp(scene, "two-signals") == 0) {
    interrupt_twice_at_once();
  } else if (strcmp(scene, "jumps") == 0) {
    jump_out_of_relays();
    await_changes(4);
  } else if (strcmp(scene, "query") == 0) {
    syscall(SYS_rt_sigaction, SIGINT, NULL, stack, 8);
    await_changes(4);
  } else if (strcmp(scene, "no-site") == 0) {
    for (int i = 0; i < 3; i++) {
      call_with_no_site(jump_to_hot);
      later();
      await_rest();
    }
  }
  printf("%d\n", changes);
  return 0;
}
