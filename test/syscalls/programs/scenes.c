// usage: scenes SCENE
// Each scene makes system calls of one sort, by functions that make the same ones on either libc.
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SCENE __attribute__((noinline)) static void
#define CHECK(condition) \
  if (!(condition)) _exit(99)

static int ends[2];
static sigjmp_buf way_out;

SCENE load(void) {
  CHECK(open("missing.conf", O_RDONLY) == -1 && errno == ENOENT);
  const int fd = open("data", O_RDONLY);
  char text[16];
  CHECK(read(fd, text, sizeof text) == 6 && close(fd) == 0 && errno == ENOENT);
}

SCENE save(void) {
  const int fd = open("new", O_WRONLY | O_CREAT | O_TRUNC, 0640);
  CHECK(write(fd, "saved\n", 6) == 6 && rename("new", "data") == 0);
  CHECK(fsync(fd) == 0 && close(fd) == 0);
}

SCENE files(void) {
  save();
  load();
}

SCENE nap(long milliseconds) {
  CHECK(syscall(SYS_nanosleep, &(struct timespec){0, milliseconds * 1000000}, NULL) == 0);
}

SCENE request(int number) {
  getppid();
  if (number == 7) nap(200);
}

SCENE requests(void) {
  for (int i = 0; i < 2000; i++) request(i);
}

SCENE odd_names(void) {
  const int fd = open("caf\xc3\xa9 >,\"\n\x1b[1m\xff) = 1 <", O_WRONLY | O_CREAT, 0600);
  CHECK(fsync(fd) == 0);
  static char path[3000];
  CHECK(rename(memset(path, 1, sizeof path - 1), path) == -1);
  strcpy((char*)memset(path, '/', 1000) + 1000, "name.conf");
  CHECK(chdir(path) == -1);
  CHECK(connect(-1, (void*)&(struct sockaddr_un){AF_UNIX, "sockJUNK"}, 6) == -1);
  CHECK(connect(-1, (void*)&(struct sockaddr_un){AF_UNIX, "\0abstractJUNK"}, 11) == -1);
  const struct sockaddr_in6 loopback = {
      .sin6_family = AF_INET6, .sin6_port = htons(80), .sin6_addr.s6_addr[15] = 1};
  CHECK(connect(-1, (const void*)&loopback, sizeof loopback) == -1);
}

SCENE bad_pointers(void) {
  char* page = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  munmap(page + 4096, 4096);
  CHECK(chdir(memset(page + 4093, 'e', 3)) == -1 && errno == EFAULT);
  CHECK(syscall(SYS_chdir, 8) == -1 && syscall(SYS_writev, -1, 16, 2) == -1);
  CHECK(syscall(SYS_pipe2, page + 4092, 0) == -1 && syscall(999, 1, 2, 3, 4, 5, 6) == -1);
}

SCENE read_a_byte(void) {
  char byte;
  if (read(ends[0], &byte, 1) < 0) CHECK(errno == EINTR);
}

static void await_blocked_reader(int tid) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/syscall", tid);
  for (char state[2] = ""; memcmp(state, "0 ", 2) != 0; usleep(1000)) {
    const int fd = open(path, O_RDONLY);
    CHECK(read(fd, state, 2) == 2);
    close(fd);
  }
}

static void* send_signal(void* unused) {
  await_blocked_reader(getpid());
  syscall(SYS_tgkill, getpid(), getpid(), SIGUSR1);
  return unused;
}

SCENE feed(int signal) { CHECK(write(ends[1], "x", 1) == 1 && signal == SIGUSR1); }
SCENE jump_out(int signal) { siglongjmp(way_out, signal); }

static void read_until_signal(void (*handler)(int), int flags) {
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
  pthread_t thread;
  pthread_create(&thread, NULL, send_signal, NULL);
  if (sigsetjmp(way_out, 0) == 0) read_a_byte();
  getppid();
  pthread_join(thread, NULL);
}

SCENE interrupted(void) { read_until_signal(feed, 0); }
SCENE restarted(void) { read_until_signal(feed, SA_RESTART); }
SCENE abandoned(void) { read_until_signal(jump_out, 0); }

static volatile int reader_tid;

static void* reader(void* unused) {
  reader_tid = gettid();
  read_a_byte();
  return unused;
}

static pthread_t start_blocked_reader(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, reader, NULL);
  while (reader_tid == 0) usleep(1000);
  await_blocked_reader(reader_tid);
  return thread;
}

SCENE blocked(void) { start_blocked_reader(); }

SCENE cancelled(void) {
  const pthread_t thread = start_blocked_reader();
  void* result = NULL;
  CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
  CHECK(result == PTHREAD_CANCELED);
  nap(200);
}

static void expect_status(pid_t child, int wanted) {
  int status = 0;
  CHECK(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == wanted);
}

SCENE children(void) {
  char* const command[] = {"sh", "-c", "exit 3", NULL};
  pid_t child = fork();
  if (child == 0) _exit(1);
  expect_status(child, 1);
  child = vfork();
  if (child == 0) _exit(2);
  expect_status(child, 2);
  CHECK(posix_spawn(&child, "/bin/sh", NULL, NULL, command, NULL) == 0);
  expect_status(child, 3);
  execv("/missing", command);
  execve("/bin/true", command, NULL);
}

#ifdef __GLIBC__
static int ask_for_parent(void* unused) { return getppid() <= 0 || unused != NULL; }

// The child's thread pointer leads to memory that cannot be read.
SCENE foreign_child(void) {
  static char stack[1 << 16];
  char* nothing = mmap(NULL, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  getppid();  // The child could not have the loader bind it.
  const pid_t child = clone(ask_for_parent, stack + sizeof stack, CLONE_VM | CLONE_SETTLS | SIGCHLD,
                            NULL, NULL, nothing + (1 << 19));
  int status = 1;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
}
#endif

SCENE crash(void) {
  files();
  *(volatile int*)8 = 0;
}

int main(int argc, char** argv) {
#define ENTRY(name) \
  { #name, name }
  static const struct {
    const char* name;
    void (*play)(void);
  } kScenes[] = {ENTRY(files),       ENTRY(requests),  ENTRY(odd_names), ENTRY(bad_pointers),
                 ENTRY(interrupted), ENTRY(restarted), ENTRY(abandoned), ENTRY(blocked),
                 ENTRY(cancelled),   ENTRY(children),  ENTRY(crash)};
  CHECK(argc == 2 && pipe2(ends, 0) == 0);
  for (size_t i = 0; i < sizeof kScenes / sizeof *kScenes; i++) {
    if (strcmp(argv[1], kScenes[i].name) == 0) kScenes[i].play();
  }
#ifdef __GLIBC__
  if (strcmp(argv[1], "foreign_child") == 0) foreign_child();
#endif
  puts("done");
}
