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
#define SCHED_RESET_ON_FORK 0x40000000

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

/* The _S forms take a set of any size, in bytes. A processor past its end is not in it. */
#define CPU_ALLOC_SIZE(count) (((size_t)(count) + 63) / 64 * 8)
#define CPU_ALLOC(count) ((cpu_set_t*)__builtin_malloc(CPU_ALLOC_SIZE(count)))
#define CPU_FREE(set) __builtin_free(set)
#define CPU_ZERO_S(size, set) ((void)__builtin_memset(set, 0, size))
#define CPU_SET_S(cpu, size, set) __cpu_put(cpu, size, set, 1)
#define CPU_CLR_S(cpu, size, set) __cpu_put(cpu, size, set, 0)
#define CPU_ISSET_S(cpu, size, set) __cpu_has(cpu, size, set)
#define CPU_COUNT_S(size, set) __sched_cpucount(size, set)
#define CPU_EQUAL_S(size, a, b) (__builtin_memcmp(a, b, size) == 0)
#define CPU_ZERO(set) CPU_ZERO_S(sizeof(cpu_set_t), set)
#define CPU_SET(cpu, set) CPU_SET_S(cpu, sizeof(cpu_set_t), set)
#define CPU_CLR(cpu, set) CPU_CLR_S(cpu, sizeof(cpu_set_t), set)
#define CPU_ISSET(cpu, set) CPU_ISSET_S(cpu, sizeof(cpu_set_t), set)
#define CPU_COUNT(set) __cpu_count(set)
#define CPU_EQUAL(a, b) CPU_EQUAL_S(sizeof(cpu_set_t), a, b)

void __cpu_put(size_t, size_t, cpu_set_t*, int);
int __cpu_has(size_t, size_t, const cpu_set_t*);
int __cpu_count(const cpu_set_t*);
int __sched_cpucount(size_t, const cpu_set_t*);
int sched_getcpu(void);
int sched_getaffinity(pid_t, size_t, cpu_set_t*);
int sched_setaffinity(pid_t, size_t, const cpu_set_t*);
#endif

__END_DECLS

#endif
