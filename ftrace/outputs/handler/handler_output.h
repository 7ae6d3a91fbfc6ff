// The user's own ftrace_handler, as an output.
#pragma once

#include "ftrace/base/bytes.h"
#include "ftrace/base/host.h"
#include "ftrace/outputs/output.h"

namespace ftrace {

// It needs the call's registers, so it has a Pipeline of its own.
class HandlerWriter : public OutputWriter {
 public:
  static constexpr bool kHearsExits = true;

  void put_entry(const Call& call) { run(FTRACE_ENTRY, call); }
  void put_exit(const Call& call, bool /*room*/) {
    run(call.values.empty() ? FTRACE_UNWIND : FTRACE_EXIT, call);
  }
  void enter(const Call& call, bool is_resumed) {
    is_resumed ? run(FTRACE_RESUME, call) : put_entry(call);
  }
  void leave(const Call& call, bool /*has_returned*/) { put_exit(call, true); }

 private:
  friend class HandlerOutput;

  [[gnu::noinline]] void run(ftrace_event_kind kind, const Call& call) {
    const Function& function = *call.frame.function;
    if (function.is_system_call) return;
    event_.kind = kind;
    event_.depth = call.depth;
    event_.name = function.c_name();
    event_.address = function.address;
    event_.nanoseconds = clock_->since_origin_ns(call.ticks);
    for (size_t i = 0; i < std::size(event_.values); i++) {
      const size_t at = i * sizeof(uint64_t);
      event_.values[i] = at < call.values.size() ? load<uint64_t>(&call.values[at]) : 0;
    }
    thread_->guard->set_in_user_handler(true);
    ftrace_call_foreign(call_handler, this, vector_save_);
    thread_->guard->set_in_user_handler(false);
  }

  static void call_handler(void* writer) {
    auto& self = *static_cast<HandlerWriter*>(writer);
    if (self.errno_ == nullptr) self.errno_ = host.errno_location();
    const int saved = *self.errno_;
    const UserHandler& handler = self.thread_->state.handler;
    handler.function(&self.event_, handler.context);
    *self.errno_ = saved;
  }

  ftrace_event event_ = {};
  const ThreadCalls* thread_ = nullptr;
  Clock* clock_ = nullptr;
  int* errno_ = nullptr;
  arch::VectorSave vector_save_ = {};
};

class HandlerOutput : public Output<HandlerWriter> {
 public:
  using Output::Output;

  bool is_wanted() const { return trace_.state.handler.function != nullptr; }

  bool start(HandlerWriter& writer, ThreadCalls& thread) {
    writer.thread_ = &thread;
    writer.clock_ = &trace_.clock;
    writer.errno_ = nullptr;
    writer.vector_save_ = arch::best_vector_save();
    return true;
  }
};

}  // namespace ftrace
