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
#include <unistd.h>

#include "../../support/seen.h"

enum { kPage = 4096, kSetSeccomp = 22 };

static const char* volatile sink;
static _Alignas(kPage) char own_page[kPage] = "static";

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

// The runtime does not hear of this change.
static void protect_unseen(void) {
  take(own_page);
  signal(SIGSEGV, on_fault);
  long result = SYS_mprotect;
  __asm__ volatile("syscall"
                   : "+a"(result)
                   : "D"(own_page), "S"(kPage), "d"(PROT_NONE)
                   : "rcx", "r11", "memory");
  take_bad(own_page);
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

static void forbid_unusual_calls(void) {
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mincore, 1, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  if (prctl(kSetSeccomp, SECCOMP_MODE_FILTER, &filter) != 0) abort();
}

// Each argument is one step.
int main(int argc, char** argv) {
  setvbuf(stdout, NULL, _IONBF, 0);
  for (int i = 1; i < argc; i++) {
    sigset_t all;
    sigfillset(&all);
    if (strcmp(argv[i], "block") == 0) sigprocmask(SIG_BLOCK, &all, NULL);
    if (strcmp(argv[i], "filter") == 0) forbid_unusual_calls();
    if (strcmp(argv[i], "exec") == 0) execv("/proc/self/exe", argv + i);
    if (strcmp(argv[i], "wild") == 0) wild();
    if (strcmp(argv[i], "protect") == 0) protect_own_page();
    if (strcmp(argv[i], "shrink") == 0) shrink_heap();
    if (strcmp(argv[i], "watch") == 0) return watch_page(0);
    if (strcmp(argv[i], "watch-heap") == 0) return watch_page(1);
    if (strcmp(argv[i], "ignore") == 0) signal(SIGSEGV, SIG_IGN);
    if (strcmp(argv[i], "unseen") == 0) protect_unseen();
    pthread_t thread;
    if (strcmp(argv[i], "thread") == 0 && pthread_create(&thread, NULL, use_own_heap, NULL) == 0)
      pthread_join(thread, NULL);
  }
  return 0;
}
