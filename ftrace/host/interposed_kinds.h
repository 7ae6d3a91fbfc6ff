// The functions in ftrace/abi/interposed.h, by what the runtime has to do around them.
#pragma once

#include <cstdint>

#include "ftrace/abi/interposed.h"

namespace ftrace::glibc {

// Those that leave the program come first.
enum class Kind : uint8_t {
  kExit,
  kQuickExit,
  kVfork,
  kExec,
  kExecl,
  kExecle,
  kExeclp,
  kSigaction,
  kInnerSigaction,  // The name by which a static glibc calls it.
  kSignal,
  kSysvSignal,
  kSiginterrupt,
  kSigaltstack,
  kCloseRange,
  kCloseFrom,
  kLockAll,
  kMakeContext,
  kPrctl,
  kSyscall,
  // ftrace/host/surrounded.h has the rest.
  kClose,
  kDup,
  kFclose,
  kFreopen,
  kDaemon,
  kSigset,
};

#define FTRACE_INTERPOSED_KIND(name, kind) Kind::kind,
inline constexpr Kind kKinds[] = {FTRACE_INTERPOSED(FTRACE_INTERPOSED_KIND)
                                      FTRACE_REBOUND(FTRACE_INTERPOSED_KIND)};

}  // namespace ftrace::glibc
