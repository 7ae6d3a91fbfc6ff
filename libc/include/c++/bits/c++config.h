/* Goes in front of libstdc++'s configuration, which assumes glibc, and takes back what the mini
 * libc lacks. */
#ifndef _MINI_CXX_CONFIG_H
#define _MINI_CXX_CONFIG_H

/* Its one question to glibc is how new that is. The newest needs no workarounds. */
#define __GLIBC_PREREQ(major, minor) 1
#include_next <bits/c++config.h>

#undef _GLIBCXX_USE_UCHAR_C8RTOMB_MBRTOC8_CXX20
#undef _GLIBCXX_USE_UCHAR_C8RTOMB_MBRTOC8_FCHAR8_T

/* std::string is then compiled with the program, not taken from the library. */
#undef _GLIBCXX_EXTERN_TEMPLATE
#define _GLIBCXX_EXTERN_TEMPLATE (-1)

#endif
