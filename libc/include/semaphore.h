/* Semaphores. */
#ifndef _SEMAPHORE_H
#define _SEMAPHORE_H

#include <bits/timespec.h>
#include <features.h>
#include <sys/types.h>

__BEGIN_DECLS

typedef struct {
  int __value;
  int __waiters;
  long __unused[3];
} __attribute__((__aligned__(8))) sem_t;

#define SEM_FAILED ((sem_t*)0)

sem_t* sem_open(const char*, int, ...);
int sem_close(sem_t*);
int sem_unlink(const char*);
int sem_init(sem_t*, int, unsigned);
int sem_destroy(sem_t*);
int sem_getvalue(sem_t* __restrict, int* __restrict);
int sem_post(sem_t*);
int sem_wait(sem_t*);
int sem_trywait(sem_t*);
int sem_timedwait(sem_t* __restrict, const struct timespec* __restrict);

#ifdef __MINI_GNU
int sem_clockwait(sem_t* __restrict, clockid_t, const struct timespec* __restrict);
#endif

__END_DECLS

#endif
