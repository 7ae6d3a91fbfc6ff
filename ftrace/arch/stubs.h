// The stubs that sleds lead to. Only code that uses no vector register can include this.
#pragma once

#ifdef __x86_64__
#include "ftrace/arch/x86_64/budget_stubs.h"
#include "ftrace/arch/x86_64/stubs.h"
#include "ftrace/arch/x86_64/tuned_outputs.h"
#include "ftrace/arch/x86_64/tuned_stats.h"
#include "ftrace/arch/x86_64/tuned_stubs.h"
#include "ftrace/arch/x86_64/tuned_values.h"
#endif
