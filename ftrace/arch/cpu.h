// The processor's primitives. This header includes nothing of ours, so every folder may use it.
#pragma once

#ifdef __x86_64__
#include "ftrace/arch/x86_64/cpu.h"
#else
#error "ftrace runs only on x86-64"
#endif
