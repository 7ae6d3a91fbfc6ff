// The runtime's side of abi/errand.h. Only the holder of the Controller may use it.
#pragma once

#include <span>
#include <string_view>

#include "ftrace/abi/errand.h"
#include "ftrace/base/text.h"
#include "ftrace/session/session.h"

namespace ftrace::plans {

[[gnu::visibility("hidden")]] extern Errand errand;

// Whether a tool that is attached through this session is there to be asked.
bool has_tool(Session& session);

// Asks that tool to write a plan to `answer_fd`. If `module_fd` is negative, it finds the file by
// the module's `header`. On failure `error` has the cause.
bool ask_attached_tool(Session& session, int module_fd, const void* header, std::string_view path,
                       int answer_fd, Text& error, Errand::Kind kind = Errand::Kind::kPlan,
                       bool ignores_sleds = false);

// While it lives, every other thread is stopped, perhaps with a lock of the runtime's held. So
// nothing may be allocated meanwhile.
class HeldThreads {
 public:
  // On failure `error` has the cause.
  HeldThreads(Session& session, std::span<const ThreadMove> moves, Text& error);
  HeldThreads(const HeldThreads&) = delete;
  HeldThreads& operator=(const HeldThreads&) = delete;
  ~HeldThreads();

  explicit operator bool() const { return is_held_; }

 private:
  bool is_held_;
};

}  // namespace ftrace::plans
