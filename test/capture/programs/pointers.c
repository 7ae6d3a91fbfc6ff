// Passes pointers that cannot be followed. It prints each one whose address the trace should show.

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#include "../../support/seen.h"

enum { kPage = 4096, kSetSeccomp = 22 };

static const char* volatile sink;
static _Alignas(kPage) char own_page[kPage] = "static";
static _Alignas(kPage) char spare_page[kPage];

SEEN void take(const char* text) { sink = text; }

static void take_bad(const char* text) {
  take(text);
  printf("%p\n", (const void*)text);
}

static char* map(size_t bytes) {
  return mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void wild(void) {
  take(NULL);
  take_bad((const char*)8);
  take_bad((const char*)0xdeadbeefdeadbeef);
  take_bad((const char*)-1);
  char* pages = map((size_t)2 * kPage);
  memset(pages, 'x', (size_t)2 * kPage);
  take(pages + kPage - 100);
  pages[kPage + 155] = '\0';
  take(pages + kPage - 100);
  mprotect(pages + kPage, kPage, PROT_NONE);
  take(pages + kPage - 3);
  take_bad(pages + kPage);
  pages[kPage - 1] = '\0';
  take(pages + kPage - 3);
  munmap(pages, kPage);
  take_bad(pages + kPage - 3);
}

static void on_fault(int signal) { _exit(signal); }

static void protect_own_page(void) {
  take(own_page);
  mprotect(own_page, kPage, PROT_NONE);
  take_bad(own_page);
  mprotect(own_page, kPage, PROT_READ);
  signal(SIGSEGV, on_fault);
  take(own_page);
  mprotect(own_page, kPage, PROT_NONE);
  take_bad(own_page);
}

static void* use_own_heap(void* unused) {
  char* page = aligned_alloc(kPage, kPage);
  memcpy(page, "arena", sizeof "arena");
  take(page);
  take(page);
  mprotect(page, kPage, PROT_NONE);
  take_bad(page);
  return unused;
}

// The runtime does not hear of these.
static long raw(long number, long a, long b, long c, long d) {
  register long fourth __asm__("r10") = d;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(a), "S"(b), "d"(c), "r"(fourth)
                   : "rcx", "r11", "memory");
  return number;
}

static void hide(char* page) { raw(SYS_mprotect, (long)page, kPage, PROT_NONE, 0); }

static void take_hidden_page(int signal) {
  (void)signal;
  hide(own_page);
  take_bad(own_page);
}

// The page is read twice, and then `how` keeps a fault from reaching the runtime.
static void protect_unseen(const char* how) {
  sigset_t all;
  sigfillset(&all);
  const struct sigaction action = {.sa_handler = take_hidden_page, .sa_mask = all};
  sigaction(SIGUSR2, &action, NULL);
  take(own_page);
  take(own_page);
  if (strcmp(how, "handler") == 0) signal(SIGSEGV, on_fault);
  if (strcmp(how, "ignored") == 0) signal(SIGSEGV, SIG_IGN);
  if (strcmp(how, "sigprocmask") == 0) sigprocmask(SIG_BLOCK, &all, NULL);
  if (strcmp(how, "pthread_sigmask") == 0) pthread_sigmask(SIG_BLOCK, &all, NULL);
  if (strcmp(how, "syscall") == 0) syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, 8);
  if (strcmp(how, "default") == 0) syscall(SYS_rt_sigaction, SIGSEGV, (long[4]){0}, NULL, 8);
  if (strcmp(how, "raw-mask") == 0) raw(SYS_rt_sigprocmask, SIG_BLOCK, (long)&all, 0, 8);
  if (strcmp(how, "raw-default") == 0) raw(SYS_rt_sigaction, SIGSEGV, (long)(long[4]){0}, 0, 8);
#ifdef WITH_SIGHOLD
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  if (strcmp(how, "sighold") == 0) sighold(SIGSEGV);
#endif
  if (strcmp(how, "setcontext") == 0) {
    static ucontext_t context;
    getcontext(&context);
    if (!sigismember(&context.uc_sigmask, SIGSEGV)) {
      sigaddset(&context.uc_sigmask, SIGSEGV);
      setcontext(&context);
    }
  }
  if (strcmp(how, "sa_mask") == 0) {
    kill(getpid(), SIGUSR2);
  } else if (strcmp(how, "sigsuspend") == 0) {
    sigdelset(&all, SIGALRM);
    signal(SIGALRM, take_hidden_page);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 20000}, NULL);
    sigsuspend(&all);
  } else {
    take_hidden_page(0);
  }
}

// The runtime's fault must leave the handler for the program's own.
static void keep_one_shot_handler(void) {
  struct sigaction action = {.sa_handler = take_hidden_page, .sa_flags = SA_RESETHAND};
  sigaction(SIGSEGV, &action, NULL);
  take(own_page);
  take_hidden_page(0);
  raise(SIGSEGV);
  sigaction(SIGSEGV, NULL, &action);
  if (action.sa_handler != SIG_DFL) abort();
}

// The mask and the mapping both change unseen.
static void unmap_unseen(void) {
  char* page = strcpy(map(kPage), "mapped");
  take(page);
  take(page);
  const long all = -1;
  raw(SYS_rt_sigprocmask, SIG_BLOCK, (long)&all, 0, sizeof all);
  take(page);
  raw(SYS_munmap, (long)page, kPage, 0, 0);
  take_bad(page);
}

// Only the mask changes unseen.
static void replace_own_page(const char* how) {
  take(own_page);
  take(own_page);
  const long all = -1;
  raw(SYS_rt_sigprocmask, SIG_BLOCK, (long)&all, 0, sizeof all);
  if (strcmp(how, "munmap") == 0) munmap(own_page, kPage);
  if (strcmp(how, "syscall") == 0) syscall(SYS_mprotect, own_page, kPage, PROT_NONE);
  if (strcmp(how, "mmap") == 0 &&
      mmap(own_page, kPage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != own_page)
    abort();
  take_bad(own_page);
}

// A read then raises SIGBUS.
static void truncate_file(void) {
  const int fd = memfd_create("file", 0);
  if (write(fd, "file", 4) != 4) abort();
  const char* page = mmap(NULL, kPage, PROT_READ, MAP_SHARED, fd, 0);
  if (*(const volatile char*)page != 'f') abort();
  take(page);
  take(page);
  if (ftruncate(fd, 0) != 0) abort();
  take_bad(page);
}

// A read would bring the page into memory.
static void leave_page_out(void) { take_bad(map(kPage)); }

// That it has been read before says nothing of a page now.
static void drop_page_that_was_read(char* page, useconds_t pause) {
  take(memcpy(page, "dropped", sizeof "dropped"));
  take(page);
  madvise(page, kPage, MADV_DONTNEED);
  usleep(pause);
  take_bad(page);
}

static void protect_constants(void) {
  static const _Alignas(kPage) char constant[kPage] = "constant";
  take(constant);
  take(constant);
  hide((char*)constant);
  take_bad(constant);
}

static char* racing_page;

static void* flip_protection(void* unused) {
  for (;;) {
    hide(racing_page);
    raw(SYS_mprotect, (long)racing_page, kPage, PROT_READ, 0);
  }
  return unused;
}

// With `toggles`, every other call is made with all signals blocked.
static void race(char* page, int toggles) {
  racing_page = memcpy(page, "race", sizeof "race");
  pthread_t thread;
  pthread_create(&thread, NULL, flip_protection, NULL);
  sigset_t all;
  sigfillset(&all);
  for (int i = 0; i < (toggles ? 200000 : 3000); i++) {
    if (toggles) pthread_sigmask(i % 2 != 0 ? SIG_BLOCK : SIG_UNBLOCK, &all, NULL);
    take(racing_page);
  }
}

static void shrink_heap(void) {
  char* top = (char*)sbrk((intptr_t)3 * kPage) + (size_t)2 * kPage;
  memcpy(top, "heap", sizeof "heap");
  take(top);
  sbrk((intptr_t)-3 * kPage);
  take_bad(top);
}

// Nobody serves these faults, so a read would wait for ever.
static int watch_page(int is_on_heap) {
  char* page = is_on_heap ? memcpy(aligned_alloc(kPage, kPage), "heap", sizeof "heap") : map(kPage);
  if (is_on_heap) take(page);
  madvise(page, kPage, MADV_DONTNEED);
  const int fd = (int)syscall(SYS_userfaultfd, 0);
  struct uffdio_api api = {.api = UFFD_API};
  struct uffdio_register range = {{(size_t)page, kPage}, UFFDIO_REGISTER_MODE_MISSING, 0};
  if (ioctl(fd, UFFDIO_API, &api) != 0 || ioctl(fd, UFFDIO_REGISTER, &range) != 0) return 77;
  take_bad(page);
  return 0;
}

static void forbid_unusual_calls(int is_unseen) {
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mincore, 1, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  if (is_unseen ? raw(SYS_prctl, kSetSeccomp, SECCOMP_MODE_FILTER, (long)&filter, 0) != 0
                : prctl(kSetSeccomp, SECCOMP_MODE_FILTER, &filter) != 0)
    abort();
}

// Each argument is one step, or says how to take the step before it.
int main(int argc, char** argv) {
  setvbuf(stdout, NULL, _IONBF, 0);
  for (int i = 1; i < argc; i++) {
    sigset_t all;
    sigfillset(&all);
    if (strcmp(argv[i], "block") == 0) sigprocmask(SIG_BLOCK, &all, NULL);
    if (strcmp(argv[i], "filter") == 0) forbid_unusual_calls(0);
    if (strcmp(argv[i], "unseen-filter") == 0) forbid_unusual_calls(1);
    if (strcmp(argv[i], "exec") == 0) execv("/proc/self/exe", argv + i);
    if (strcmp(argv[i], "wild") == 0) wild();
    if (strcmp(argv[i], "protect") == 0) protect_own_page();
    if (strcmp(argv[i], "shrink") == 0) shrink_heap();
    if (strcmp(argv[i], "watch") == 0) return watch_page(0);
    if (strcmp(argv[i], "watch-heap") == 0) return watch_page(1);
    if (strcmp(argv[i], "ignore") == 0) signal(SIGSEGV, SIG_IGN);
    if (strcmp(argv[i], "unseen") == 0) protect_unseen(argv[i + 1]);
    if (strcmp(argv[i], "replace") == 0) replace_own_page(argv[i + 1]);
    if (strcmp(argv[i], "one-shot") == 0) keep_one_shot_handler();
    if (strcmp(argv[i], "unmap") == 0) unmap_unseen();
    if (strcmp(argv[i], "truncate") == 0) truncate_file();
    if (strcmp(argv[i], "out") == 0) leave_page_out();
    if (strcmp(argv[i], "dropped") == 0) drop_page_that_was_read(map(kPage), 0);
    if (strcmp(argv[i], "dropped-own") == 0) drop_page_that_was_read(spare_page, 40000);
    if (strcmp(argv[i], "constants") == 0) protect_constants();
    if (strcmp(argv[i], "race") == 0) race(map(kPage), 0);
    if (strcmp(argv[i], "race-masks") == 0) race(map(kPage), 1);
    if (strcmp(argv[i], "race-masks-own") == 0) race(own_page, 1);
    pthread_t thread;
    if (strcmp(argv[i], "thread") == 0 && pthread_create(&thread, NULL, use_own_heap, NULL) == 0)
      pthread_join(thread, NULL);
  }
  return 0;
}
