// Puts its threads where an attach could do harm, as its argument says, and keeps them there until
// the file "go" exists. The exit status is 0 if nothing was amiss. Between steps it removes the
// file "tell", to show that it has run.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int steps;
static pthread_barrier_t holders;

static int exists(const char* path) { return access(path, F_OK) == 0; }

static void await(const char* path) {
  while (!exists(path)) usleep(1000);
}

static void say(const char* line) {
  if (write(STDOUT_FILENO, line, strlen(line)) < 0) _exit(2);
}

__attribute__((noinline)) void step(void) { steps++; }

static int repeat(void (*work)(void)) {
  say("ready\n");
  while (!exists("go")) {
    work();
    step();
    unlink("tell");
  }
  return 0;
}

static void nap(void) { usleep(1000); }

// With one thread, malloc takes no lock, so a call from the middle of another corrupts the heap.
static void allocate(void) {
  static unsigned char* blocks[64];
  for (int i = 0; i < 20000; i++) {
    const int slot = i * 7 % 64;
    if (blocks[slot] != NULL && *blocks[slot] != slot) abort();
    free(blocks[slot]);
    blocks[slot] = malloc(1 + i % 3000);
    *blocks[slot] = slot;
  }
}

static int hold_loader(struct dl_phdr_info* info, size_t size, void* unused) {
  pthread_barrier_wait(&holders);
  await("go");
  return info != unused && size != 0;
}

static void* hold_locks(void* unused) {
  flockfile(stdout);
  dl_iterate_phdr(hold_loader, NULL);
  funlockfile(stdout);
  return unused;
}

static int with_locks_held(void) {
  pthread_t holder;
  pthread_barrier_init(&holders, NULL, 2);
  pthread_create(&holder, NULL, hold_locks, NULL);
  pthread_barrier_wait(&holders);
  repeat(allocate);
  return pthread_join(holder, NULL);
}

static int (*volatile closer)(int);

__attribute__((noinline)) int is_closer_the_same(void) { return closer == close; }

// Checks that an attach preserves a pending signal, the signal mask, a function's address and
// dlerror's message.
static int with_state(void) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGUSR1);
  sigprocmask(SIG_SETMASK, &set, NULL);
  raise(SIGUSR1);
  dlopen("libabsent.so", RTLD_NOW);
  closer = close;
  repeat(nap);
  if (!is_closer_the_same()) return 1;
  sigset_t pending;
  sigpending(&pending);
  sigprocmask(SIG_SETMASK, NULL, &set);
  const char* message = dlerror();
  return !(sigismember(&pending, SIGUSR1) && sigismember(&set, SIGUSR1) &&
           !sigismember(&set, SIGUSR2) && message != NULL && strstr(message, "libabsent") != NULL);
}

// Its second instruction lies in the five bytes that a jump will cover.
int load_word(const int* address);
__asm__(
    ".text\n.globl load_word\n.type load_word, @function\n"
    "load_word: .cfi_startproc\n"
    "  xor %eax, %eax\n  add (%rdi), %eax\n  add $1, %eax\n  add $2, %eax\n  add $3, %eax\n  ret\n"
    ".cfi_endproc\n.size load_word, . - load_word\n");

static int* closed_page;

static void on_nested(int signal) {
  say("ready\n");
  await("leave");
  steps += signal;
}

// The buffer splits the stack's mapping, between the two signals' frames.
static void on_fault(int signal) {
  char buffer[3 * 4096];
  madvise(buffer + 4096 - (size_t)buffer % 4096, 4096, MADV_DONTDUMP);
  raise(SIGUSR1);
  mprotect(closed_page, 4096, PROT_READ);
  steps += signal;
}

// It waits, until the file "leave" exists, in a handler on a stack of its own. That has interrupted
// another handler, which has interrupted load_word().
static int in_handlers(void) {
  const stack_t stack = {malloc(1 << 17), 0, 1 << 17};
  const struct sigaction nested = {.sa_handler = on_nested, .sa_flags = SA_ONSTACK};
  sigaltstack(&stack, NULL);
  sigaction(SIGUSR1, &nested, NULL);
  signal(SIGSEGV, on_fault);
  closed_page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (load_word(closed_page) != 6) return 1;
  say("left\n");
  return repeat(nap);
}

__attribute__((noinline)) void* once_in_each_thread(void* unused) {
  step();
  return unused;
}

// Each thread gets the stack and the descriptor of one that has ended.
static void start_threads(void) {
  pthread_t threads[2];
  for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, once_in_each_thread, NULL);
  for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
  nap();
}

static void open_and_close(void) {
  if (!exists("open")) return;
  void* library = dlopen("libm.so.6", RTLD_NOW);
  double (*cube_root)(double) = library != NULL ? (double (*)(double))dlsym(library, "cbrt") : NULL;
  if (cube_root == NULL || cube_root(8) != 2) abort();
  dlclose(library);
}

static int install_filter(int call, unsigned action) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, action),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  const struct sock_fprog filter = {4, rules};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

static int with_filter(int call, unsigned action) {
  return install_filter(call, action) != 0 ? 2 : repeat(nap);
}

static void install_filter_when_told(void) {
  if (unlink("filter") == 0 && install_filter(SYS_mprotect, SECCOMP_RET_KILL_PROCESS) != 0) abort();
  nap();
}

static int write_under_filter(void) {
  static char bytes[1 << 20];
  int ends[2];
  if (pipe(ends) != 0) return 2;
  if (fork() == 0) {
    close(ends[1]);
    await("go");
    while (read(ends[0], bytes, sizeof bytes) > 0) continue;
    _exit(0);
  }
  if (install_filter(SYS_mremap, SECCOMP_RET_KILL_PROCESS) != 0) return 2;
  say("ready\n");
  return write(ends[1], bytes, sizeof bytes) != sizeof bytes;
}

// Until its child ends, the thread cannot be stopped.
static void* wait_in_vfork(void* unused) {
  // NOLINTBEGIN(clang-analyzer-unix.Vfork): the child only makes system calls
  if (vfork() == 0) {
    say("ready\n");
    await("leave");
    _exit(0);
  }
  // NOLINTEND(clang-analyzer-unix.Vfork)
  return unused;
}

static int with_uninterruptible_thread(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, wait_in_vfork, NULL);
  for (; !exists("go"); nap()) unlink("tell");
  return pthread_join(thread, NULL);
}

static void spawn_by_vfork(void) {
  // NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork): it is what is tested
  const pid_t child = vfork();
  if (child == 0) _exit(0);
  waitpid(child, NULL, 0);
}

static void* keep_spawning(void* unused) {
  while (!exists("go")) spawn_by_vfork();
  return unused;
}

static int with_vforks(void) {
  pthread_t thread;
  return pthread_create(&thread, NULL, keep_spawning, NULL) || repeat(nap) ||
         pthread_join(thread, NULL);
}

static int wait_to_go(void* unused) {
  while (syscall(SYS_access, "go", F_OK) != 0) sched_yield();
  return unused != NULL;
}

static int with_memory_shared(void) {
  static _Alignas(16) char stack[1 << 16];
  const int child = clone(wait_to_go, stack + sizeof stack, CLONE_VM | SIGCHLD, NULL);
  return repeat(nap) || waitpid(child, NULL, 0) != child;
}

// There is no /proc, no libftrace.so and not even the program's own file.
static int in_jail(void) {
  return chroot(".") != 0 || setgid(65534) != 0 || setuid(65534) != 0 ? 2 : repeat(nap);
}

int main(int argc, char** argv) {
  const char* mode = argv[argc - 1];
  if (strcmp(mode, "malloc") == 0) return repeat(allocate);
  if (strcmp(mode, "locks") == 0) return with_locks_held();
  if (strcmp(mode, "state") == 0) return with_state();
  if (strcmp(mode, "handlers") == 0) return in_handlers();
  if (strcmp(mode, "threads") == 0) return repeat(start_threads);
  if (strcmp(mode, "dlopen") == 0) return repeat(open_and_close);
  if (strcmp(mode, "vforks") == 0) return with_vforks();
  if (strcmp(mode, "shared") == 0) return with_memory_shared();
  if (strcmp(mode, "jail") == 0) return in_jail();
  if (strcmp(mode, "uninterruptible") == 0) return with_uninterruptible_thread();
  if (strcmp(mode, "lethal") == 0) return write_under_filter();
  if (strcmp(mode, "later") == 0) return repeat(install_filter_when_told);
  if (strcmp(mode, "harmless") == 0) return with_filter(SYS_reboot, SECCOMP_RET_KILL_PROCESS);
  repeat(nap);
  if (strcmp(mode, "_exit") == 0) _exit(7);
  if (strcmp(mode, "quick_exit") == 0) quick_exit(7);
  if (strcmp(mode, "daemon") == 0) return daemon(1, 1);
  return strcmp(mode, "return") == 0 ? 7 : 0;
}
