/* Threads that are cancelled while they wait, before they wait, and while they compute. */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/socket.h>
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

int main(void) {
  void (*const waits[])(void) = {in_read,  in_recv,      in_poll,       in_sleep,
                                 in_pause, in_join,      in_semaphore,  in_stream,
                                 in_test,  in_condition, in_computation};
  main_thread = pthread_self();
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
  stream = fdopen(ends[0], "r");
  for (size_t i = 0; i < 2 * COUNT(waits); i++) cancel((struct Plan){waits[i / 2], i % 2});
  SHOW(ftrylockfile(stream));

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
  pthread_join(thread, &result);
  SHOW(result == PTHREAD_CANCELED);
}
