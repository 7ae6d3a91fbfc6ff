/* A timer behind a descriptor. */
#ifndef _SYS_TIMERFD_H
#define _SYS_TIMERFD_H

#include <features.h>
#include <time.h>

__BEGIN_DECLS

#define TFD_NONBLOCK 0x800
#define TFD_CLOEXEC 0x80000
#define TFD_TIMER_ABSTIME 0x1
#define TFD_TIMER_CANCEL_ON_SET 0x2

struct itimerspec;

int timerfd_create(int, int);
int timerfd_gettime(int, struct itimerspec*);
int timerfd_settime(int, int, const struct itimerspec*, struct itimerspec*);

__END_DECLS

#endif
