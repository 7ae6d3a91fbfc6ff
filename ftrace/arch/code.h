// The processor's machine code: the bytes of sleds and thunks, and the registers at a sled.
#pragma once

#ifdef __x86_64__
#include "ftrace/arch/x86_64/registers.h"
#include "ftrace/arch/x86_64/sled_code.h"
#include "ftrace/arch/x86_64/thunks.h"
#endif
