// Crashes under a handler of its own, which makes thousands of calls.   usage: crashes HOW
#include <ftrace.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "test/support/seen.h"

static const char* how;
static sigjmp_buf recovery;
static char* page;
static volatile long busy_calls;

#define IS(name) (strcmp(how, name) == 0)

SEEN void report_line(void) {}

SEEN void early_step(void) {}

SEEN void last_good_step(void) {}

SEEN void use(volatile char* pointer) { *pointer = 1; }

SEEN void bystander_step(void) {}

SEEN void busy_step(void) { busy_calls++; }

SEEN void on_crash(int number) {
  FTRACE_MARK("reporting");
  for (int i = 0; i < 20000; i++) report_line();
  if (IS("bystander")) busy_calls = 1;
  while (IS("bystander") && busy_calls < 50000) usleep(1000);
  if (IS("exit")) _exit(9);
  if (IS("reporter")) busy_calls = 1;
  while (IS("reporter")) pause();
  if (IS("kill")) raise(SIGKILL);
  if (IS("abort")) abort();
  if (IS("one_shot") || IS("assertion")) return;
  signal(number, SIG_DFL);
  if (!IS("return")) raise(number);
}

SEEN void recover(int number) {
  (void)number;
  report_line();
  if (IS("jumps") || IS("jumps_and_exits")) siglongjmp(recovery, 1);
  mprotect(page, 4096, PROT_READ | PROT_WRITE);
}

SEEN void* bystander(void* ready) {
  bystander_step();
  *(volatile int*)ready = 1;
  while (busy_calls == 0) usleep(1000);
  for (;;) busy_step();
}

SEEN void* reporter(void* unused) {
  while (busy_calls == 0) usleep(1000);
  _exit(9);
  return unused;
}

static void handle(int number, void (*handler)(int), int flags) {
  const struct sigaction action = {.sa_handler = handler, .sa_flags = flags | SA_ONSTACK};
  sigaction(number, &action, NULL);
}

SEEN void survive_faults(void) {
  page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  handle(SIGSEGV, recover, 0);
  early_step();
  for (volatile int i = 0; i < 3000; i++) {
    mprotect(page, 4096, PROT_NONE);
    if (sigsetjmp(recovery, 1) == 0) use(page);
  }
}

int main(int argc, char** argv) {
  how = argv[argc - 1];
  if (IS("jumps") || IS("repairs") || IS("jumps_and_exits")) survive_faults();
  if (IS("jumps_and_exits")) exit(0);
  if (IS("bystander")) {
    static volatile int ready;
    pthread_t thread;
    pthread_create(&thread, NULL, bystander, (void*)&ready);
    while (!ready) usleep(1000);
  }
  if (IS("reporter")) pthread_create(&(pthread_t){0}, NULL, reporter, NULL);
  handle(IS("assertion") ? SIGABRT : SIGSEGV, on_crash, IS("one_shot") ? SA_RESETHAND : 0);
  if (IS("unhandled")) signal(SIGSEGV, SIG_DFL);
  last_good_step();
  if (IS("assertion")) abort();
  use((char*)0x18);
  return 1;
}
