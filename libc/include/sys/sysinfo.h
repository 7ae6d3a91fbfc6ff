/* The machine's memory, load and processors. */
#ifndef _SYS_SYSINFO_H
#define _SYS_SYSINFO_H

#include <features.h>

__BEGIN_DECLS

struct sysinfo {
  long uptime;
  unsigned long loads[3];
  unsigned long totalram, freeram, sharedram, bufferram, totalswap, freeswap;
  unsigned short procs;
  unsigned long totalhigh, freehigh;
  unsigned mem_unit;
};

#define SI_LOAD_SHIFT 16

int sysinfo(struct sysinfo*);
int get_nprocs(void);
int get_nprocs_conf(void);

__END_DECLS

#endif
