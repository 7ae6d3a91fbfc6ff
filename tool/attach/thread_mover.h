// Moves stopped threads out of bytes that are about to change. A thread can come back to such bytes
// from a signal handler, or from a routine that a tool has sent it to, so its stacks are searched.
#pragma once

#include <set>
#include <span>

#include "ftrace/abi/errand.h"
#include "tool/attach/seized_thread.h"

namespace ftrace::attach {

class ThreadMover {
 public:
  // The moves are in order of `from`.
  ThreadMover(const Task& any_thread, const Memory& memory, uint64_t finish_call,
              std::span<const ThreadMove> moves);

  // `lowest` is its stack pointer, or the ResumeFrame below that.
  void move(SeizedThread& thread, uint64_t lowest);

 private:
  uint64_t moved(uint64_t address) const;
  void move_word(uint64_t address);
  void move_registers(user_regs_struct& registers);
  void move_unfinished_call(uint64_t rip, uint64_t rsp);
  bool is_finishing(uint64_t rip) const { return rip >= finish_call_ && rip <= last_of_finish_; }
  // Each returns the address at which the stack goes on elsewhere, or 0.
  uint64_t search_stack(uint64_t lowest, uint64_t thread_pointer);
  uint64_t move_frame_at(uint64_t address, std::span<const uint64_t> words);

  const Memory& memory_;
  const Mappings mappings_;
  const std::span<const ThreadMove> moves_;
  const uint64_t finish_call_;
  uint64_t last_of_finish_ = 0;  // Its last instruction, which jumps to %rcx.
  // No word moves twice, though stacks may be searched twice.
  std::set<uint64_t> written_;
};

}  // namespace ftrace::attach
