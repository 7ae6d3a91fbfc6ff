// A write that a signal handler may interrupt anywhere.
#pragma once

#ifdef __x86_64__
#include "ftrace/arch/x86_64/noted_write.h"
#endif
