/* Scheduling policies, and the choice of processors. */
#ifndef _SCHED_H
#define _SCHED_H

#include <bits/timespec.h>
#include <features.h>
#include <sys/types.h>

__BEGIN_DECLS

#define SCHED_OTHER 0
#define SCHED_FIFO 1
#define SCHED_RR 2
#define SCHED_BATCH 3
#define SCHED_IDLE 5

struct sched_param {
  int sched_priority;
};

int sched_yield(void);
int sched_get_priority_max(int);
int sched_get_priority_min(int);
int sched_getparam(pid_t, struct sched_param*);
int sched_setparam(pid_t, const struct sched_param*);
int sched_getscheduler(pid_t);
int sched_setscheduler(pid_t, int, const struct sched_param*);
int sched_rr_get_interval(pid_t, struct timespec*);

#ifdef __MINI_GNU
#define CPU_SETSIZE 1024

typedef struct {
  unsigned long __words[CPU_SETSIZE / 64];
} cpu_set_t;

#define CPU_ZERO(set) ((void)__builtin_memset(set, 0, sizeof(cpu_set_t)))
#define CPU_SET(cpu, set) ((void)((set)->__words[(cpu) / 64] |= 1UL << (cpu) % 64))
#define CPU_CLR(cpu, set) ((void)((set)->__words[(cpu) / 64] &= ~(1UL << (cpu) % 64)))
#define CPU_ISSET(cpu, set) (((set)->__words[(cpu) / 64] >> (cpu) % 64 & 1) != 0)
#define CPU_COUNT(set) __cpu_count(set)

int __cpu_count(const cpu_set_t*);
int sched_getcpu(void);
int sched_getaffinity(pid_t, size_t, cpu_set_t*);
int sched_setaffinity(pid_t, size_t, const cpu_set_t*);
#endif

__END_DECLS

#endif
