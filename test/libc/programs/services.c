/* What daemons and GNU's tools use: messages, walks of trees, and named objects. */
#include <error.h>
#include <fcntl.h>
#include <ftw.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <syslog.h>
#include <unistd.h>
#include <wchar.h>

#include "support.h"

static void print_own_name(void) { fputs("own name> ", stderr); }

static void report_errors(void) {
  errno = EDOM;
  perror("first");
  SHOW(fwide(stderr, 0));
  program_invocation_name = "folder/program";
  error(0, 0, "plain %d", 1);
  error(0, ENOENT, "with %s", "a reason");
  error_at_line(0, 5000, NULL, 1, "nowhere");
  for (int i = 0; i < 6; i++) {
    error_one_per_line = i >= 2;
    error_at_line(0, EIO, "file.c", 7 + i / 4, "round %d", i);
  }
  error_print_progname = print_own_name;
  error_at_line(0, 0, "other.c", 8, "named");
  SHOW(error_message_count);
  fflush(stdout);
  if (fork() == 0) error(3, 0, "fatal");
  int status = 0;
  wait(&status);
  SHOW(WEXITSTATUS(status));
}

/* The messages go to a /dev/log of our own, so nothing is logged unless the root has moved. */
static void write_to_a_logger(void) {
  enum { kNewUserNamespace = 0x10000000 };
  mkdir("dev", 0700);
  const int logger = socket(AF_UNIX, SOCK_DGRAM, 0);
  const struct sockaddr_un address = {AF_UNIX, "dev/log"};
  if (bind(logger, (const struct sockaddr*)&address, sizeof address) != 0) abort();
  if (chroot(".") != 0 && (syscall(SYS_unshare, kNewUserNamespace) != 0 || chroot(".") != 0))
    return;
  program_invocation_short_name = "program";
  syslog(LOG_ERR, "before openlog");
  openlog("name", LOG_PERROR | LOG_NDELAY, LOG_LOCAL3);
  errno = EACCES;
  syslog(LOG_NOTICE, "%d: %m", 5);
  syslog(LOG_MAIL | LOG_INFO, "%2000s\n", "long");
  SHOW(setlogmask(LOG_UPTO(LOG_WARNING)));
  syslog(LOG_NOTICE, "masked");
  closelog();
  openlog(NULL, LOG_PID, 0);
  syslog(LOG_WARNING, "with an id");
  char message[4096];
  for (ssize_t size = 0; (size = recv(logger, message, sizeof message - 1, MSG_DONTWAIT)) > 0;) {
    message[size] = '\0';
    const char* stamp = strchr(message, '>') + 1;
    char* id = strchr(message, '[');
    if (id) SHOW(strtol(id + 1, &id, 10) == getpid());
    printf("%.*s %.1s%.1s%.*s%s\n", (int)(stamp - message), message, stamp + 9, stamp + 12,
           (int)strcspn(stamp + 15, "["), stamp + 15, id ? id : "");
  }
}

static char lines[64][128];
static int line_count;
static size_t root_size;

static int note_file(const char* path, const struct stat* status, int kind, struct FTW* place) {
  char here[4096];
  if (!getcwd(here, sizeof here)) abort();
  snprintf(lines[line_count++], sizeof lines[0], "%s %d %d %d %d in %.40s", path, kind, place->base,
           place->level, kind != FTW_NS && S_ISDIR(status->st_mode), here + root_size);
  return 0;
}

static int note_kind(const char* path, const struct stat* status, int kind) {
  return note_file(path, status, kind, &(struct FTW){0, 0});
}

static int remove_file(const char* path, const struct stat* status, int kind, struct FTW* place) {
  (void)status, (void)kind;
  return place->level == 0 ? 9 : remove(path);
}

/* A folder's members come in no fixed order. */
static void print_walk(int result) {
  printf("%d %s\n", result, result < 0 ? strerror(errno) : "");
  qsort(lines, line_count, sizeof lines[0], (int (*)(const void*, const void*))strcmp);
  for (int i = 0; i < line_count; i++) puts(lines[i]);
  line_count = 0;
}

static void walk_trees(void) {
  char here[4096];
  if (!getcwd(here, sizeof here)) abort();
  root_size = strlen(here);
  if (system("mkdir -p top/a/b/c top/empty other && touch top/a/file other/far && cd top &&"
             "ln -s none dangling && ln -s ../other out && ln -s ../.. a/b/up") != 0)
    abort();
  const char* const roots[] = {"top", "./top/a/b/c//", "top/a/file", "top/dangling", "none", ""};
  for (size_t i = 0; i < COUNT(roots); i++) {
    for (int flags = 0; flags < 16; flags++) print_walk(nftw(roots[i], note_file, 8, flags));
    print_walk(ftw(roots[i], note_kind, 1));
  }
  SHOW(nftw("top", remove_file, 1, FTW_DEPTH | FTW_PHYS));
  TRY(rmdir("top"));
}

static void share_by_name(void) {
  char name[64];
  snprintf(name, sizeof name, "/ftrace-test-%d", getpid());
  TRY_POINTER(sem_open(name, 0));
  TRY_POINTER(sem_open("/a/b", O_CREAT, 0600, 0));
  TRY_POINTER(sem_open(name, O_CREAT, 0600, -1));
  sem_t* semaphore = sem_open(name, O_CREAT | O_EXCL, 0600, 1);
  TRY_POINTER(sem_open(name, O_CREAT | O_EXCL, 0600, 1));
  SHOW(sem_open(name, O_CREAT, 0600, 7) == semaphore);
  TRY(sem_close(semaphore));
  const int fd = shm_open(name, O_RDWR | O_CREAT | O_EXCL, 0600);
  SHOW(fcntl(fd, F_GETFD));
  fflush(stdout);
  if (fork() == 0) {
    sem_close(semaphore);
    _exit(write(shm_open(name, O_RDWR, 0), "shared", 7) < 0 || sem_post(sem_open(name, 0)));
  }
  char text[8];
  TRY(sem_wait(semaphore) || sem_wait(semaphore) || read(fd, text, sizeof text) != 7);
  TEXT(text);
  wait(NULL);
  TRY(sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE));
  for (int round = 0; round < 2; round++) {
    TRY(sem_unlink(name));
    TRY(shm_unlink(name));
    TRY(sem_close(semaphore));
  }
}

static void keep_settings(void) {
  int old = -1;
  for (int value = 2; value >= 0; value--) {
    SHOW(pthread_setcancelstate(value, &old));
    SHOW(old);
    SHOW(pthread_setcanceltype(value, &old));
    SHOW(old);
  }
  sigset_t all;
  sigset_t blocked;
  memset(&all, 0xff, sizeof all);
  sigprocmask(SIG_BLOCK, &all, &all);
  sigprocmask(SIG_SETMASK, &all, &blocked);
  sigfillset(&all);
  for (int number = SIGSYS; number <= SIGRTMIN; number++) {
    printf("%d %d ", sigismember(&all, number), sigismember(&blocked, number));
    TRY(sigaddset(&blocked, number));
    TRY(signal(number, SIG_DFL));
  }
  FILE* pipe = popen("true", "r");
  SHOW(fwide(pipe, 0));
  pclose(pipe);
}

int main(void) {
  report_errors();
  walk_trees();
  share_by_name();
  keep_settings();
  write_to_a_logger();
}
