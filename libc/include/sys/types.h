/* The POSIX types. */
#ifndef _SYS_TYPES_H
#define _SYS_TYPES_H

#include <bits/exact_ints.h>
#include <bits/off_t.h>
#include <bits/pthread_types.h>
#include <bits/size_t.h>
#include <bits/time_t.h>
#include <features.h>

typedef long blksize_t, blkcnt_t, suseconds_t;
typedef unsigned long dev_t, ino_t, nlink_t, fsblkcnt_t, fsfilcnt_t;
typedef int pid_t, clockid_t, key_t;
typedef void* timer_t;
typedef unsigned mode_t, uid_t, gid_t, id_t, useconds_t, socklen_t;

#if defined __MINI_GNU || defined _LARGEFILE64_SOURCE
typedef ino_t ino64_t;
#endif

#ifdef __MINI_MISC
typedef unsigned char u_char, u_int8_t;
typedef unsigned short u_short, ushort, u_int16_t;
typedef unsigned u_int, uint, u_int32_t;
typedef unsigned long u_long, ulong, u_int64_t;
typedef char* caddr_t;
typedef long loff_t, quad_t, register_t;
typedef unsigned long u_quad_t;
typedef int daddr_t;
#include <endian.h>
#include <sys/select.h>
#endif

#endif
