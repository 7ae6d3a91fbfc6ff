/* Clocks, calendars and time zones. */
#ifndef _TIME_H
#define _TIME_H

#include <bits/size_t.h>
#include <bits/time_t.h>
#include <features.h>

__BEGIN_DECLS

#define CLOCKS_PER_SEC ((clock_t)1000000)

struct tm {
  int tm_sec;
  int tm_min;
  int tm_hour;
  int tm_mday;
  int tm_mon;
  int tm_year;
  int tm_wday;
  int tm_yday;
  int tm_isdst;
  long tm_gmtoff;
  const char* tm_zone;
};

clock_t clock(void);
time_t time(time_t*);
double difftime(time_t, time_t);
time_t mktime(struct tm*);
struct tm* gmtime(const time_t*);
struct tm* localtime(const time_t*);
char* asctime(const struct tm*);
char* ctime(const time_t*);
size_t strftime(char* __restrict, size_t, const char* __restrict, const struct tm* __restrict);

#ifdef __MINI_C11
#include <bits/timespec.h>
#define TIME_UTC 1
int timespec_get(struct timespec*, int);
#endif

#ifdef __MINI_POSIX
#include <bits/timespec.h>
#include <sys/types.h>
#define CLOCK_REALTIME 0
#define CLOCK_MONOTONIC 1
#define CLOCK_PROCESS_CPUTIME_ID 2
#define CLOCK_THREAD_CPUTIME_ID 3
#define CLOCK_MONOTONIC_RAW 4
#define CLOCK_REALTIME_COARSE 5
#define CLOCK_MONOTONIC_COARSE 6
#define CLOCK_BOOTTIME 7
#define CLOCK_TAI 11
#define TIMER_ABSTIME 1

struct itimerspec {
  struct timespec it_interval;
  struct timespec it_value;
};

struct sigevent;

extern char* tzname[2];

void tzset(void);
int clock_getres(clockid_t, struct timespec*);
int clock_gettime(clockid_t, struct timespec*);
int clock_settime(clockid_t, const struct timespec*);
int clock_nanosleep(clockid_t, int, const struct timespec*, struct timespec*);
int nanosleep(const struct timespec*, struct timespec*);
int clock_getcpuclockid(pid_t, clockid_t*);
int timer_create(clockid_t, struct sigevent* __restrict, timer_t* __restrict);
int timer_delete(timer_t);
int timer_getoverrun(timer_t);
int timer_gettime(timer_t, struct itimerspec*);
int timer_settime(timer_t, int, const struct itimerspec* __restrict, struct itimerspec* __restrict);
struct tm* gmtime_r(const time_t* __restrict, struct tm* __restrict);
struct tm* localtime_r(const time_t* __restrict, struct tm* __restrict);
char* asctime_r(const struct tm* __restrict, char* __restrict);
char* ctime_r(const time_t*, char*);
#endif

#ifdef __MINI_XSI
extern int daylight;
extern long timezone;
#endif

#if defined __MINI_GNU || defined _XOPEN_SOURCE
char* strptime(const char* __restrict, const char* __restrict, struct tm* __restrict);
#endif

#ifdef __MINI_MISC
time_t timegm(struct tm*);
time_t timelocal(struct tm*);
#endif

#ifdef __MINI_POSIX2008
#include <bits/locale_t.h>
size_t strftime_l(char* __restrict, size_t, const char* __restrict, const struct tm* __restrict,
                  locale_t);
#endif

#ifdef __MINI_GNU
char* strptime_l(const char* __restrict, const char* __restrict, struct tm* __restrict, locale_t);
#endif

__END_DECLS

#endif
