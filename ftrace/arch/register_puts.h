// The values that the hand-written stubs can record.
#pragma once

#ifdef __x86_64__
#include "ftrace/arch/x86_64/register_puts.h"
#endif
