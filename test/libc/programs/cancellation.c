/* Threads that are cancelled while they wait, before they wait, and while they compute. */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support.h"

static int ends[2];
static FILE* stream;
static sem_t started, never, may_go_on;
static pthread_t main_thread;
static pthread_mutex_t mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;

static void in_read(void) { read(ends[0], &(char){0}, 1); }
static void in_recv(void) { recv(ends[0], &(char){0}, 1, 0); }
static void in_poll(void) { poll(NULL, 0, -1); }
static void in_sleep(void) { sleep(1000); }
static void in_pause(void) { pause(); }
static void in_semaphore(void) { sem_wait(&never); }
static void in_join(void) { pthread_join(main_thread, NULL); }
static void in_stream(void) { fgetc(stream); }

static void in_system(void) { system("exec sleep 1000"); }

static void in_test(void) {
  for (;;) pthread_testcancel();
}

static void unlock(void* held) { SHOW(pthread_mutex_unlock(held)); }

static void in_condition(void) {
  pthread_mutex_lock(&mutex);
  pthread_cleanup_push(unlock, &mutex);
  pthread_cond_wait(&condition, &mutex);
  pthread_cleanup_pop(0);
}

static void in_computation(void) {
  pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
  for (;;) continue;
}

struct Plan {
  void (*wait)(void);
  int is_cancelled_first;
};

static void say(void* text) {
  usleep(1);
  puts(text);
}

static void* follow(void* argument) {
  const struct Plan* plan = argument;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
  sem_post(&started);
  if (plan->is_cancelled_first) TRY(sem_wait(&may_go_on));
  pthread_cleanup_push(say, "cleaned up");
  pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
  plan->wait();
  pthread_cleanup_pop(0);
  return NULL;
}

static void cancel(struct Plan plan) {
  pthread_t thread = 0;
  void* result = NULL;
  pthread_create(&thread, NULL, follow, &plan);
  sem_wait(&started);
  usleep(3000);
  const int error = pthread_cancel(thread);
  if (plan.is_cancelled_first) sem_post(&may_go_on);
  pthread_join(thread, &result);
  printf("%d %d\n", error, result == PTHREAD_CANCELED);
}

static void* pass_what_is_no_point(void* passed) {
  pthread_cancel(pthread_self());
  free(malloc(1 << 22));
  if (shm_open("/", O_RDONLY, 0) >= 0) abort();
  pthread_mutex_lock(&mutex);
  pthread_mutex_unlock(&mutex);
  *(int*)passed = 1;
  close(-1);
  return NULL;
}

static void* read_bytes(void* unused) {
  for (;;) in_read();
  return unused;
}

static _Atomic int has_been_cancelled;

static void compute_for_a_while(int signal) {
  (void)signal;
  sem_post(&started);
  while (!has_been_cancelled) continue;
}

static void in_flush(void) { fflush(stream); }
static void in_flush_of_all(void) { fflush(NULL); }
static void in_close(void) { fclose(stream); }
static void in_reopening(void) { freopen("fifo", "r", stream); }

/* Leaves `stream` with output that a full pipe will not take. */
static void clog(int pipe_ends[2]) {
  static const char page[kPage];
  pipe(pipe_ends);
  fcntl(pipe_ends[1], F_SETPIPE_SZ, kPage);
  write(pipe_ends[1], page, kPage);
  stream = fdopen(pipe_ends[1], "w");
  fputs("abc", stream);
}

static void cancel_flush(void (*flush)(void)) {
  int pipe_ends[2];
  char text[kPage];
  clog(pipe_ends);
  fflush(stdout);
  cancel((struct Plan){flush, 0});
  read(pipe_ends[0], text, kPage);
  /* POSIX does not say what a cancelled fclose leaves. */
  if (flush == in_close) return;
  TRY(fclose(stream));
  printf("%.*s\n", (int)read(pipe_ends[0], text, kPage), text);
}

static sigjmp_buf timed_out;
static void time_out(int signal) { siglongjmp(timed_out, signal); }

static void overwrite_stack(void) {
  char room[2 * kPage];
  memset(room, 0xff, sizeof room);
  __asm__ volatile("" : : "r"(room) : "memory");
}

/* Jumps out of the first function, and then runs the second. */
static void* jump_out(void* argument) {
  void (**steps)(void) = argument;
  if (!sigsetjmp(timed_out, 1)) {
    sem_post(&started);
    steps[0]();
  }
  overwrite_stack();
  sem_post(&started);
  steps[1]();
  return NULL;
}

static void in_unlocked_stream(void) { fgetc_unlocked(stream); }
static void end_thread(void) { pthread_exit(NULL); }

static void interrupt(void (*wait)(void), void (*then)(void)) {
  void (*steps[])(void) = {wait, then};
  pthread_t thread = 0;
  void* result = NULL;
  signal(SIGUSR2, time_out);
  pthread_create(&thread, NULL, jump_out, steps);
  sem_wait(&started);
  usleep(3000);
  pthread_kill(thread, SIGUSR2);
  sem_wait(&started);
  usleep(3000);
  if (then != end_thread) pthread_cancel(thread);
  pthread_join(thread, &result);
  SHOW(result == PTHREAD_CANCELED);
}

int main(void) {
  alarm(60);
  void (*const waits[])(void) = {in_read,  in_recv,      in_poll,        in_sleep,
                                 in_pause, in_join,      in_semaphore,   in_stream,
                                 in_test,  in_condition, in_computation, in_system};
  main_thread = pthread_self();
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
  stream = fdopen(ends[0], "r");
  for (size_t i = 0; i < 2 * COUNT(waits); i++) cancel((struct Plan){waits[i / 2], i % 2});
  SHOW(ftrylockfile(stream));
  funlockfile(stream);

  pthread_t thread = 0;
  void* result = NULL;
  int count = 0;
  pthread_create(&thread, NULL, pass_what_is_no_point, &count);
  pthread_join(thread, &result);
  printf("%d %d\n", count, result == PTHREAD_CANCELED);

  /* The request comes while a handler has interrupted the wait. */
  signal(SIGUSR1, compute_for_a_while);
  pthread_create(&thread, NULL, read_bytes, NULL);
  usleep(3000);
  pthread_kill(thread, SIGUSR1);
  sem_wait(&started);
  pthread_cancel(thread);
  usleep(3000);
  has_been_cancelled = 1;
#if !defined __FTRACE__ && __GLIBC_MINOR__ >= 41
  /* This glibc goes back to the wait, and sees the request only at the next one. */
  write(ends[1], "x", 1);
#endif
  pthread_join(thread, &result);
  SHOW(result == PTHREAD_CANCELED);

  interrupt(in_unlocked_stream, end_thread);
  interrupt(in_read, in_computation);
  interrupt(in_read, in_read);

  mkfifo("fifo", 0600);
  cancel((struct Plan){in_reopening, 0});
  cancel_flush(in_flush);
  cancel_flush(in_flush_of_all);
  cancel_flush(in_close);
}
