#include "ftrace/host/surrounded.h"

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "ftrace/base/bytes.h"
#include "ftrace/calls/callers.h"
#include "ftrace/control/signals.h"
#include "ftrace/host/interposed.h"
#include "ftrace/host/interposed_kinds.h"
#include "ftrace/outputs/spared_descriptors.h"
#include "ftrace/session/held_streams.h"

namespace ftrace::glibc {
namespace {

// None of the functions takes more arguments, or one that is not an integer or a pointer.
[[gnu::noinline]] long surround(long a, long b, long c, long d, long e, long f, size_t index) {
  const auto call = [&] {
    using Any = long(long, long, long, long, long, long);
    return reinterpret_cast<Any*>(real_function(index))(a, b, c, d, e, f);
  };
  const Kind kind = kKinds[index];
  if (kind == Kind::kSigset) {
    sys::SignalAction old = {static_cast<uintptr_t>(call()), 0, 0, 0};
    signals::as_program_sees(static_cast<int>(a), old);
    signals::changed(static_cast<int>(a));
    return static_cast<long>(old.handler);
  }
  const auto* stream = reinterpret_cast<const FILE*>(kind == Kind::kFclose ? a : c);
  const long fd = kind == Kind::kClose    ? a
                  : kind == Kind::kDup    ? b
                  : kind == Kind::kDaemon ? -1
                                          : stream->_fileno;
  const long result = call();
  after_closing(static_cast<int>(fd));
  return result;
}

template <size_t kIndex>
long surround_one(long a, long b, long c, long d, long e, long f) {
  return surround(a, b, c, d, e, f, kIndex);
}

template <size_t... kIndices>
void* surround_at(size_t index, std::index_sequence<kIndices...> /*all*/) {
  void* found = nullptr;
  const auto consider = [&]<size_t kIndex>() {
    if constexpr (kKinds[kIndex] >= Kind::kClose) {
      if (index == kIndex) found = reinterpret_cast<void*>(surround_one<kIndex>);
    }
  };
  (consider.template operator()<kIndices>(), ...);
  return found;
}

}  // namespace

void* surrounded(size_t index) {
  return surround_at(index, std::make_index_sequence<kInterposed>());
}

// Many programs close stderr in an exit handler, and then the trace's end is still to be printed.
// exit() never returns, so a return address into it is never left over from an earlier call.
void after_closing(int fd) {
  constexpr uintptr_t kExitBytes = 32;
  constexpr uintptr_t kHandlerBytes = 2048;
  if (spared::may_be_source(fd) &&
      !is_called_from(address_of(exit), kExitBytes, address_of(__builtin_frame_address(0)),
                      kHandlerBytes)) {
    release_held_streams();
  }
}

}  // namespace ftrace::glibc
