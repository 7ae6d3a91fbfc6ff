/* The thread types. Their sizes are the platform's usual ones, which the compiler's own libraries
 * were built with, and all zeros is each one's default state. */
#ifndef _BITS_PTHREAD_TYPES_H
#define _BITS_PTHREAD_TYPES_H

typedef unsigned long pthread_t;
typedef unsigned pthread_key_t;
typedef int pthread_once_t;
typedef int pthread_spinlock_t;

typedef struct {
  void* __stack;
  unsigned long __stack_size;
  unsigned long __guard_size;
  int __detached;
  int __unused[7];
} pthread_attr_t;

typedef struct {
  int __state;
  unsigned __depth;
  void* __owner;
  int __type;
  int __shared;
  long __unused[2];
} pthread_mutex_t;

typedef struct {
  short __type;
  short __shared;
} pthread_mutexattr_t;

typedef struct {
  int __sequence;
  int __waiters;
  int __clock;
  int __shared;
  long __unused[4];
} pthread_cond_t;

typedef struct {
  short __clock;
  short __shared;
} pthread_condattr_t;

typedef struct {
  int __holders;
  int __waiters;
  void* __writer;
  int __shared;
  int __unused[9];
} pthread_rwlock_t;

typedef struct {
  long __shared;
} pthread_rwlockattr_t;

typedef struct {
  int __lock;
  int __size;
  int __arrived;
  int __round;
  int __inside;
  int __shared;
  int __unused[2];
} pthread_barrier_t;

typedef struct {
  int __shared;
} pthread_barrierattr_t;

#endif
