/* Copying between descriptors inside the kernel. */
#ifndef _SYS_SENDFILE_H
#define _SYS_SENDFILE_H

#include <features.h>
#include <sys/types.h>

__BEGIN_DECLS

ssize_t sendfile(int, int, off_t*, size_t);

#if defined __MINI_GNU || defined _LARGEFILE64_SOURCE
#define sendfile64 sendfile
#endif

__END_DECLS

#endif
