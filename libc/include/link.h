/* The program's own segments, as unwinders look for them. */
#ifndef _LINK_H
#define _LINK_H

#include <bits/size_t.h>
#include <features.h>
#include <stdint.h>

__BEGIN_DECLS

#define ElfW(type) Elf64_##type

typedef uint16_t Elf64_Half;
typedef uint32_t Elf64_Word;
typedef uint64_t Elf64_Addr, Elf64_Off, Elf64_Xword;

typedef struct {
  Elf64_Word p_type;
  Elf64_Word p_flags;
  Elf64_Off p_offset;
  Elf64_Addr p_vaddr;
  Elf64_Addr p_paddr;
  Elf64_Xword p_filesz;
  Elf64_Xword p_memsz;
  Elf64_Xword p_align;
} Elf64_Phdr;

#define PT_LOAD 1
#define PT_DYNAMIC 2
#define PT_NOTE 4
#define PT_TLS 7
#define PT_GNU_EH_FRAME 0x6474e550
#define PF_X 1
#define PF_W 2
#define PF_R 4

struct dl_phdr_info {
  Elf64_Addr dlpi_addr;
  const char* dlpi_name;
  const Elf64_Phdr* dlpi_phdr;
  Elf64_Half dlpi_phnum;
};

int dl_iterate_phdr(int (*)(struct dl_phdr_info*, size_t, void*), void*);

__END_DECLS

#endif
