// statfs, and statvfs, which gives the same facts in another layout.

#include <sys/statfs.h>
#include <sys/statvfs.h>

#include "libc/base/syscall.h"

using namespace libc;

namespace {

template <class File>
LIBC_INLINE int describe(long number, File file, struct statvfs& result) {
  constexpr unsigned long kFlagsAreValid = 0x20;
  struct {
    unsigned long type, block_size, blocks, free_blocks, available_blocks, files, free_files, id,
        longest_name, fragment_size, flags, spare[4];
  } facts = {};
  if (checked(number, file, &facts) != 0) return -1;
  result = {.f_bsize = facts.block_size,
            .f_frsize = facts.fragment_size,
            .f_blocks = facts.blocks,
            .f_bfree = facts.free_blocks,
            .f_bavail = facts.available_blocks,
            .f_files = facts.files,
            .f_ffree = facts.free_files,
            .f_favail = facts.free_files,
            .f_fsid = facts.id,
            .f_flag = facts.flags & ~kFlagsAreValid,
            .f_namemax = facts.longest_name};
  return 0;
}

}  // namespace

int statvfs(const char* path, struct statvfs* result) {
  return describe(SYS_statfs, path, *result);
}
int fstatvfs(int fd, struct statvfs* result) { return describe(SYS_fstatfs, fd, *result); }
int statfs(const char* path, struct statfs* result) { return checked(SYS_statfs, path, result); }
int fstatfs(int fd, struct statfs* result) { return checked(SYS_fstatfs, fd, result); }
