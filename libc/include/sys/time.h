/* Times in microseconds, and interval timers. */
#ifndef _SYS_TIME_H
#define _SYS_TIME_H

#include <features.h>
#include <sys/select.h>

__BEGIN_DECLS

#define ITIMER_REAL 0
#define ITIMER_VIRTUAL 1
#define ITIMER_PROF 2

struct itimerval {
  struct timeval it_interval;
  struct timeval it_value;
};

struct timezone {
  int tz_minuteswest;
  int tz_dsttime;
};

int gettimeofday(struct timeval* __restrict, void* __restrict);
int getitimer(int, struct itimerval*);
int setitimer(int, const struct itimerval* __restrict, struct itimerval* __restrict);
int utimes(const char*, const struct timeval[2]);

#ifdef __MINI_MISC
int futimes(int, const struct timeval[2]);
int lutimes(const char*, const struct timeval[2]);
int settimeofday(const struct timeval*, const struct timezone*);

#define timerisset(t) ((t)->tv_sec || (t)->tv_usec)
#define timerclear(t) ((t)->tv_sec = (t)->tv_usec = 0)
/* NOLINTNEXTLINE(bugprone-macro-parentheses): op is an operator */
#define timercmp(a, b, op) \
  ((a)->tv_sec == (b)->tv_sec ? (a)->tv_usec op(b)->tv_usec : (a)->tv_sec op(b)->tv_sec)
#define timeradd(a, b, sum)                       \
  do {                                            \
    (sum)->tv_sec = (a)->tv_sec + (b)->tv_sec;    \
    (sum)->tv_usec = (a)->tv_usec + (b)->tv_usec; \
    if ((sum)->tv_usec >= 1000000) {              \
      (sum)->tv_sec++;                            \
      (sum)->tv_usec -= 1000000;                  \
    }                                             \
  } while (0)
#define timersub(a, b, rest)                       \
  do {                                             \
    (rest)->tv_sec = (a)->tv_sec - (b)->tv_sec;    \
    (rest)->tv_usec = (a)->tv_usec - (b)->tv_usec; \
    if ((rest)->tv_usec < 0) {                     \
      (rest)->tv_sec--;                            \
      (rest)->tv_usec += 1000000;                  \
    }                                              \
  } while (0)
#endif

__END_DECLS

#endif
