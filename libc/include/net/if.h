/* The names and numbers of network interfaces. */
#ifndef _NET_IF_H
#define _NET_IF_H

#include <features.h>
#include <sys/socket.h>

__BEGIN_DECLS

#define IF_NAMESIZE 16
#define IFNAMSIZ 16

unsigned if_nametoindex(const char*);
char* if_indextoname(unsigned, char*);

__END_DECLS

#endif
