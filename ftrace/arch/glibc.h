// What `ftrace run` knows of glibc on this processor.
#pragma once

#ifdef __x86_64__
#include "ftrace/arch/x86_64/diversion.h"
#endif
