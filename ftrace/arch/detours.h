// What plans need to know of the processor.
#pragma once

#include "ftrace/arch/x86_64/detours.h"
