// Makes calls under conditions that a write with no signal blocked must mind.
// usage: flush_quirks QUIRK [TERMINAL]
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "test/support/seen.h"

static volatile long steps;
static volatile int is_parked;

SEEN void step(void) { steps++; }

SEEN void meanwhile(void) {}

static void* step_for_ever(void* unused) {
  while (steps >= 0) step();
  return unused;
}

static pthread_t start_stepping(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, step_for_ever, NULL);
  while (steps == 0) usleep(100);
  return thread;
}

static void park(int number, siginfo_t* info, void* context) {
  (void)number, (void)info, (void)context;
  for (is_parked = 1; is_parked;) usleep(200);
}

// The signal has a value, so the runtime cannot postpone it. Only the other thread takes it.
static void call_while_parked(void) {
  const struct sigaction action = {.sa_sigaction = park, .sa_flags = SA_SIGINFO | SA_RESTART};
  sigaction(SIGUSR1, &action, NULL);
  start_stepping();
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGUSR1);
  pthread_sigmask(SIG_BLOCK, &set, NULL);
  for (int i = 0; i < 20; i++) {
    sigqueue(getpid(), SIGUSR1, (union sigval){0});
    while (!is_parked) usleep(100);
    meanwhile();
    const long before = steps;
    is_parked = 0;
    while (steps == before) usleep(100);
  }
}

static void outgrow_limit(int keeps_own_signal) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGXFSZ);
  const long by_default[4] = {0};
  if (keeps_own_signal) {
    sigprocmask(SIG_BLOCK, &set, NULL);
  } else {
    syscall(SYS_rt_sigaction, SIGXFSZ, by_default, NULL, sizeof(long));
  }
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, 4096});
  if (keeps_own_signal && pwrite(open("own", O_WRONLY | O_CREAT, 0600), "x", 1, 5000) > 0) return;
  for (int i = 0; i < 20000; i++) step();
  sigpending(&set);
  printf("pending: %d\n", sigismember(&set, SIGXFSZ));
}

static void call_in_background(const char* terminal) {
  int status = 0;
  if (fork() != 0) {
    wait(&status);
    return;
  }
  setsid();
  const int fd = open(terminal, O_RDWR);
  struct termios settings;
  tcgetattr(fd, &settings);
  settings.c_lflag |= TOSTOP;
  tcsetattr(fd, TCSANOW, &settings);
  const pid_t job = fork();
  if (job == 0) {
    setpgid(0, 0);
    step();
    _exit(0);
  }
  waitpid(job, &status, WUNTRACED);
  if (WIFSTOPPED(status)) kill(job, SIGKILL);
  puts(WIFSTOPPED(status) ? "stopped" : "not stopped");
}

#define IS(name) (argc > 1 && strcmp(argv[1], name) == 0)

int main(int argc, char** argv) {
  if (IS("park")) call_while_parked();
  if (IS("pending") || IS("reset")) outgrow_limit(IS("pending"));
  if (IS("background")) call_in_background(argv[2]);
  if (IS("exit")) {
    start_stepping();
    usleep(200000);
  }
}
