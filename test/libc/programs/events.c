/* Timers, descriptors that report events, scheduling, and the system's settings. */
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <pty.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/inotify.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

static const struct itimerspec kSoon = {{0, 0}, {0, 1000}};
static const struct itimerspec kOften = {{0, 1500000}, {0, 1000}};
static const struct itimerspec kLate = {{7, 0}, {1000, 0}};

static sigset_t block(int number) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, number);
  sigprocmask(SIG_BLOCK, &set, NULL);
  return set;
}

static void signal_by_timer(void) {
  const sigset_t user = block(SIGUSR1);
  const sigset_t alarm = block(SIGALRM);
  sigset_t set;
  SHOW(sigandset(&set, &user, &alarm) + sigisemptyset(&set));
  sigorset(&set, &user, &alarm);
  SHOW(sigisemptyset(&set));
  struct sigevent event = {.sigev_value = {42}, .sigev_signo = SIGUSR1};
  struct sigevent* const events[] = {&event, NULL};
  for (size_t i = 0; i < COUNT(events); i++) {
    timer_t timer = 0;
    siginfo_t info;
    struct itimerspec left;
    TRY(timer_create(CLOCK_MONOTONIC, events[i], &timer));
    TRY(timer_settime(timer, 0, &kLate, NULL));
    TRY(timer_gettime(timer, &left));
    SHOW(left.it_value.tv_sec / 100 + left.it_interval.tv_sec);
    TRY(timer_settime(timer, 0, &kSoon, &left));
    TRY(sigwaitinfo(&set, &info));
    printf("%d %d %d\n", info.si_code, events[i] ? info.si_value.sival_int : 0, info.si_overrun);
    TRY(timer_getoverrun(timer));
    TRY(timer_delete(timer));
  }
  timer_t timer = 0;
  TRY(timer_create(1000, NULL, &timer));
  clockid_t clock = 0;
  SHOW(clock_getcpuclockid(0, &clock));
  SHOW(clock);
  SHOW(clock_getcpuclockid(1 << 23, &clock));
}

static void* wait_for_ever(void* unused) {
  for (;;) pause();
  return unused;
}

/* None of this may disturb the timer. */
static void post(union sigval semaphore) {
  sigset_t none;
  pthread_t thread = 0;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, NULL);
  pthread_create(&thread, NULL, wait_for_ever, NULL);
  ppoll(NULL, 0, &(struct timespec){0, 2000000}, &none);
  pthread_cancel(thread);
  pthread_join(thread, NULL);
  sem_post(semaphore.sival_ptr);
  pthread_exit(NULL);
}

static void call_by_timer(void) {
  static sem_t calls;
  struct sigevent event = {.sigev_value.sival_ptr = &calls, .sigev_notify = SIGEV_THREAD};
  event.sigev_notify_function = post;
  timer_t timer = 0;
  TRY(timer_create(1000, &event, &timer));
  TRY(timer_create(CLOCK_MONOTONIC, &event, &timer));
  TRY(timer_settime(timer, 0, &kOften, NULL));
  for (int i = 0; i < 3; i++) TRY(sem_wait(&calls));
  TRY(setuid(getuid()));
  TRY(timer_delete(timer));
}

static void read_events(void) {
  uint64_t count = 0;
  struct itimerspec left;
  const int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
  TRY(timerfd_settime(timer, 0, &kSoon, NULL));
  TRY(read(timer, &count, sizeof count));
  TRY(timerfd_gettime(timer, &left));
  SHOW(count + left.it_value.tv_nsec);

  const sigset_t set = block(SIGUSR2);
  struct signalfd_siginfo info;
  sigqueue(getpid(), SIGUSR2, (union sigval){7});
  TRY(read(signalfd(-1, &set, SFD_NONBLOCK), &info, sizeof info));
  printf("%u %d %d\n", info.ssi_signo, info.ssi_code, info.ssi_int);

  const int changes = inotify_init();
  const int watch = inotify_add_watch(changes, ".", IN_CREATE);
  const int file = creat("new", 0600);
  struct inotify_event event[8];
  TRY(read(changes, event, sizeof event));
  printf("%d %x %s\n", event->wd == watch, event->mask, (const char*)&event[1]);
  TRY(inotify_rm_watch(changes, watch));
  TRY(inotify_add_watch(changes, "none", IN_MODIFY));
  TRY(fallocate(file, FALLOC_FL_KEEP_SIZE, 0, 100));
  TRY(lseek(file, 0, SEEK_END));
}

static void schedule(void) {
  struct sched_param rank = {0};
  struct timespec slice;
  int policy = -1;
  TRY(sched_get_priority_min(SCHED_FIFO) + sched_get_priority_max(SCHED_RR));
  TRY(sched_get_priority_max(77));
  TRY(sched_setscheduler(0, SCHED_BATCH, &rank));
  TRY(sched_getscheduler(0));
  TRY(sched_setparam(0, &rank) + sched_getparam(0, &rank) + sched_rr_get_interval(0, &slice));
  SHOW(pthread_setschedparam(pthread_self(), SCHED_OTHER, &rank));
  SHOW(pthread_getschedparam(pthread_self(), &policy, &rank));
  SHOW(policy);
  SHOW(pthread_setschedparam(pthread_self(), SCHED_FIFO, &rank));
  cpu_set_t usable;
  sched_getaffinity(0, sizeof usable, &usable);
  const int processor = sched_getcpu();
  SHOW(CPU_ISSET(processor, &usable));
  cpu_set_t* large = CPU_ALLOC(2000);
  const size_t size = CPU_ALLOC_SIZE(2000);
  CPU_ZERO_S(size, large);
  for (int cpu = 0; cpu < 3000; cpu += 7) CPU_SET_S(cpu, size, large);
  CPU_CLR_S(14, size, large);
  printf("%zu %d %d %d %d\n", size, CPU_COUNT_S(size, large), CPU_ISSET_S(1995, size, large),
         CPU_ISSET_S(2996, size, large), CPU_EQUAL(large, &usable));
  CPU_FREE(large);
}

static pthread_rwlock_t held = PTHREAD_RWLOCK_INITIALIZER;
static sem_t tried;

static void* wait_by_each_clock(void* result) {
  const struct timespec past = {1, 0};
  sem_t empty;
  sem_init(&empty, 0, 0);
  for (clockid_t clock = CLOCK_REALTIME; clock <= CLOCK_PROCESS_CPUTIME_ID; clock++) {
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    SHOW(pthread_mutex_clocklock(&mutex, clock, &past));
    SHOW(pthread_rwlock_clockrdlock(&held, clock, &past));
    SHOW(pthread_rwlock_clockwrlock(&held, clock, &past));
    TRY(sem_clockwait(&empty, clock, &past));
  }
  sem_post(&tried);
  pthread_rwlock_rdlock(&held);
  return result;
}

static void wait_with_deadlines(void) {
  static _Alignas(kPage) char stack[1 << 18];
  pthread_t thread = 0;
  pthread_attr_t attributes;
  void* result = NULL;
  size_t size = 0;
  pthread_rwlock_wrlock(&held);
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, stack, sizeof stack);
  pthread_create(&thread, &attributes, wait_by_each_clock, "result");
  sem_wait(&tried);
  pthread_getattr_np(thread, &attributes);
  pthread_attr_getstack(&attributes, &result, &size);
  SHOW(size + offset(result, stack));
  SHOW(pthread_tryjoin_np(thread, &result));
  SHOW(pthread_timedjoin_np(thread, &result, &(struct timespec){1, 0}));
  pthread_rwlock_unlock(&held);
  SHOW(pthread_timedjoin_np(thread, &result, &(struct timespec){time(NULL) + 100, 0}));
  TEXT(result);
}

static void lock_across_processes(void) {
  struct {
    pthread_rwlock_t lock;
    pthread_barrier_t barrier;
    int value;
  }* shared = mmap(NULL, kPage, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  pthread_rwlockattr_t of_lock;
  pthread_barrierattr_t of_barrier;
  int sharing[2];
  pthread_rwlockattr_init(&of_lock);
  pthread_barrierattr_init(&of_barrier);
  for (int value = 2; value > 0; value--) {
    SHOW(pthread_rwlockattr_setpshared(&of_lock, value));
    SHOW(pthread_barrierattr_setpshared(&of_barrier, value));
    pthread_rwlockattr_getpshared(&of_lock, &sharing[0]);
    pthread_barrierattr_getpshared(&of_barrier, &sharing[1]);
    SHOW(sharing[0] + sharing[1]);
  }
  pthread_rwlock_init(&shared->lock, &of_lock);
  pthread_barrier_init(&shared->barrier, &of_barrier, 2);
  pthread_rwlock_wrlock(&shared->lock);
  if (fork() == 0) {
    pthread_barrier_wait(&shared->barrier);
    _exit(pthread_rwlock_rdlock(&shared->lock) + shared->value);
  }
  pthread_barrier_wait(&shared->barrier);
  usleep(20000);
  shared->value = 5;
  pthread_rwlock_unlock(&shared->lock);
  int status = 0;
  wait(&status);
  SHOW(status);
}

static void ask_for_settings(void) {
  // clang-format off
  static const int names[] = {
      _SC_2_VERSION, _SC_ATEXIT_MAX, _SC_BARRIERS, _SC_BC_BASE_MAX, _SC_CLOCK_SELECTION,
      _SC_DELAYTIMER_MAX, _SC_IPV6, _SC_MAPPED_FILES, _SC_REALTIME_SIGNALS, _SC_REGEXP,
      _SC_RTSIG_MAX, _SC_SEM_NSEMS_MAX, _SC_SIGQUEUE_MAX, _SC_THREAD_DESTRUCTOR_ITERATIONS,
      _SC_THREAD_PROCESS_SHARED, _SC_THREAD_THREADS_MAX, _SC_TIMERS, _SC_TRACE, _SC_V7_LP64_OFF64,
      -1, 1000};
  // clang-format on
  for (size_t i = 0; i < COUNT(names); i++) TRY(sysconf(names[i]));
  for (int name = _PC_MAX_CANON; name <= _PC_2_SYMLINKS + 1; name++) {
    if (name != _PC_ASYNC_IO && name != _PC_FILESIZEBITS) TRY(pathconf(".", name));
  }
}

static void class_addresses(void) {
  static const uint8_t bytes[] = {0, 0, 0, 0, 1, 2, 5, 8, 0x1e, 0xc0, 0xfe, 0xff};
  for (int i = 0; i < 2000; i++) {
    struct in6_addr a = {0};
    a.s6_addr[0] = PICK(bytes);
    a.s6_addr[1] = PICK(bytes);
    a.s6_addr[12 + below(4)] = PICK(bytes);
    printf("%d%d%d%d%d%d%d%d%d\n", IN6_IS_ADDR_SITELOCAL(&a), IN6_IS_ADDR_V4COMPAT(&a),
           IN6_IS_ADDR_MC_NODELOCAL(&a), IN6_IS_ADDR_MC_LINKLOCAL(&a), IN6_IS_ADDR_MC_SITELOCAL(&a),
           IN6_IS_ADDR_MC_ORGLOCAL(&a), IN6_IS_ADDR_MC_GLOBAL(&a),
           IN6_ARE_ADDR_EQUAL(&a, &in6addr_any), IN_MULTICAST((uint32_t)i << 22));
  }
  TRY(sockatmark(socket(AF_INET, SOCK_STREAM, 0)));
  TRY(sockatmark(-1));
}

static void ask_for_a_password(void) {
  int terminal = -1;
  fflush(stdout);
  if (forkpty(&terminal, NULL, NULL, NULL) == 0) exit(puts(getpass("?")) < 0);
  for (char c = 0; read(terminal, &c, 1) == 1; putchar(c)) {
    if (c == '?') write(terminal, "secret\n", 7);
  }
  wait(NULL);
}

int main(void) {
  signal_by_timer();
  read_events();
  schedule();
  lock_across_processes();
  ask_for_settings();
  class_addresses();
  ask_for_a_password();
  wait_with_deadlines();
  call_by_timer();
}
