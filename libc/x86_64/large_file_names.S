// Every offset has 64 bits already. Our headers make these names macros, but libstdc++ and the
// system's other archives call them.

#include "libc/x86_64/other_name.inc"

OTHER_NAME alphasort64, alphasort
OTHER_NAME creat64, creat
OTHER_NAME fcntl64, fcntl
OTHER_NAME fopen64, fopen
OTHER_NAME freopen64, freopen
OTHER_NAME fseeko64, fseeko
OTHER_NAME fstat64, fstat
OTHER_NAME fstatat64, fstatat
OTHER_NAME fstatfs64, fstatfs
OTHER_NAME fstatvfs64, fstatvfs
OTHER_NAME ftello64, ftello
OTHER_NAME ftruncate64, ftruncate
OTHER_NAME getrlimit64, getrlimit
OTHER_NAME lockf64, lockf
OTHER_NAME lseek64, lseek
OTHER_NAME lstat64, lstat
OTHER_NAME mkstemp64, mkstemp
OTHER_NAME mmap64, mmap
OTHER_NAME open64, open
OTHER_NAME openat64, openat
OTHER_NAME posix_fadvise64, posix_fadvise
OTHER_NAME posix_fallocate64, posix_fallocate
OTHER_NAME pread64, pread
OTHER_NAME pwrite64, pwrite
OTHER_NAME readdir64, readdir
OTHER_NAME scandir64, scandir
OTHER_NAME sendfile64, sendfile
OTHER_NAME setrlimit64, setrlimit
OTHER_NAME stat64, stat
OTHER_NAME statfs64, statfs
OTHER_NAME statvfs64, statvfs
OTHER_NAME tmpfile64, tmpfile
OTHER_NAME truncate64, truncate
OTHER_NAME __xstat64, __xstat
OTHER_NAME __lxstat64, __lxstat
OTHER_NAME __fxstat64, __fxstat
OTHER_NAME __fxstatat64, __fxstatat
