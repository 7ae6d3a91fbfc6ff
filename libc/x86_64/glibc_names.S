// glibc's headers rename these functions. An object that was compiled with those headers, as one
// built by hand with -pg may be, asks for them by these names.

#include "libc/x86_64/other_name.inc"

OTHER_NAME __isoc99_scanf, scanf
OTHER_NAME __isoc99_vscanf, vscanf
OTHER_NAME __isoc99_fscanf, fscanf
OTHER_NAME __isoc99_vfscanf, vfscanf
OTHER_NAME __isoc99_sscanf, sscanf
OTHER_NAME __isoc99_vsscanf, vsscanf
OTHER_NAME __isoc99_wscanf, wscanf
OTHER_NAME __isoc99_vwscanf, vwscanf
OTHER_NAME __isoc99_fwscanf, fwscanf
OTHER_NAME __isoc99_vfwscanf, vfwscanf
OTHER_NAME __isoc99_swscanf, swscanf
OTHER_NAME __isoc99_vswscanf, vswscanf
OTHER_NAME __sigsetjmp, sigsetjmp
OTHER_NAME __getdelim, getdelim
OTHER_NAME __mbrlen, mbrlen
