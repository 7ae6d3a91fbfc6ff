#include "tool/attach/thread_mover.h"

#include <ucontext.h>

#include <algorithm>
#include <cstring>

#include "ftrace/arch/cpu.h"
#include "ftrace/arch/x86_64/resume_frame.h"
#include "ftrace/arch/x86_64/unfinished_call.h"
#include "tool/attach/restart_syscall.h"

namespace ftrace::attach {
namespace {

constexpr uint64_t kWord = sizeof(uint64_t);
using arch::kPageBytes;
constexpr uint16_t kSyscallInstruction = 0x050f;
constexpr std::string_view kJumpToRcx = "\x3e\xff\xe1";
// A fiber's stack may lie in a large heap, where nothing says how far it goes.
constexpr uint64_t kLargestFiberStack = 8 << 20;
constexpr uint64_t kLargestStack = 1 << 30;
constexpr int kMostStacks = 16;

// The part of a ucontext_t that the kernel and glibc lay out alike.
struct SignalContext {
  uint64_t flags;
  uint64_t link;
  stack_t stack;
  mcontext_t machine;
};

// The kernel puts the vector registers just above it, at a multiple of 64.
bool is_signal_context(const SignalContext& context, uint64_t address) {
  constexpr uint64_t kKnownFlags = 7;
  constexpr uint16_t kCodeSegment = 0x33;
  constexpr uint64_t kFurthestVectors = 1024;
  const auto vectors = reinterpret_cast<uint64_t>(context.machine.fpregs);
  return context.flags <= kKnownFlags && context.link == 0 &&
         static_cast<uint16_t>(context.machine.gregs[REG_CSGSFS]) == kCodeSegment &&
         vectors % 64 == 0 && vectors > address && vectors - address <= kFurthestVectors;
}

bool holds(const stack_t& stack, uint64_t address) {
  return address - reinterpret_cast<uint64_t>(stack.ss_sp) < stack.ss_size;
}

}  // namespace

ThreadMover::ThreadMover(const Task& any_thread, const Memory& memory, uint64_t finish_call,
                         std::span<const ThreadMove> moves)
    : memory_(memory), mappings_(any_thread), moves_(moves), finish_call_(finish_call) {
  std::string code(128, '\0');
  memory.read(finish_call, code.data(), code.size());
  if (const size_t at = code.find(kJumpToRcx); at != code.npos) last_of_finish_ = finish_call + at;
}

uint64_t ThreadMover::moved(uint64_t address) const {
  const auto found = std::ranges::lower_bound(moves_, address, {}, &ThreadMove::from);
  return found != moves_.end() && found->from == address ? found->to : address;
}

void ThreadMover::move_word(uint64_t address) {
  const uint64_t from = memory_.read<uint64_t>(address).value_or(0);
  const uint64_t to = moved(from);
  if (to != from && written_.insert(address).second) memory_.write(address, to);
}

void ThreadMover::move(SeizedThread& thread, uint64_t lowest) {
  user_regs_struct registers = thread.registers();
  move_registers(registers);
  thread.set_registers(registers);
  for (int i = 0; i < kMostStacks && lowest != 0; i++) {
    lowest = search_stack(lowest, registers.fs_base);
  }
}

void ThreadMover::move_registers(user_regs_struct& registers) {
  if (is_finishing(registers.rip)) {
    registers.rcx = moved(registers.rcx);
    return move_unfinished_call(registers.rip, registers.rsp);
  }
  if (!will_restart(registers)) {
    registers.rip = moved(registers.rip);
    return;
  }
  // The kernel may step back over the system call or not, so the thread must stand just after one.
  const uint64_t call = registers.rip - kSyscallInstructionBytes;
  const uint64_t after = moved(registers.rip);
  if (moved(call) == call && after == registers.rip) return;
  constexpr uint64_t kLongestSled = 32;
  const uint64_t first = moved(call) != call ? moved(call) : after - kLongestSled;
  for (uint64_t at = first; at < first + kLongestSled; at++) {
    if (memory_.read<uint16_t>(at) != kSyscallInstruction) continue;
    registers.rip = at + kSyscallInstructionBytes;
    return;
  }
  registers = as_resumed(registers);
  registers.rip = moved(registers.rip);
}

void ThreadMover::move_unfinished_call(uint64_t rip, uint64_t rsp) {
  if (rip != last_of_finish_) move_word(rsp + offsetof(UnfinishedCall, rip));
}

uint64_t ThreadMover::search_stack(uint64_t lowest, uint64_t thread_pointer) {
  constexpr uint64_t kStride = 32 << 10;
  const Mapping* mapping = mappings_.at(lowest);
  if (mapping == nullptr) return 0;
  // mlock or madvise on a local buffer splits a stack into several mappings.
  const uint64_t end = [&] {
    for (const Mapping* each = mapping;;) {
      // glibc puts a thread's descriptor at the top of its stack.
      if (thread_pointer > lowest && thread_pointer < each->end)
        return std::min(thread_pointer, lowest + kLargestStack);
      const Mapping* next = mappings_.at(each->end);
      if (each->path == "[stack]") return each->end;
      if (next == nullptr || !next->is_writable() || next->inode != each->inode) {
        return std::min(each->end, lowest + kLargestFiberStack);
      }
      each = next;
    }
  }();
  std::vector<uint64_t> words;
  for (uint64_t start = lowest & -kWord; start < end; start += kStride) {
    words.resize(std::min(end - start, kStride + sizeof(SignalContext)) / kWord);
    if (!memory_.read(start, words.data(), words.size() * kWord)) break;
    for (size_t i = 0; i < std::min(words.size(), kStride / kWord); i++) {
      const uint64_t next = move_frame_at(start + i * kWord, std::span(words).subspan(i));
      if (next != 0) return next;
    }
  }
  return 0;
}

// A stale frame may still lie in an uninitialised buffer on the stack. Moving it does no harm.
uint64_t ThreadMover::move_frame_at(uint64_t address, std::span<const uint64_t> words) {
  if (words[0] == kStackLinkMark && words.size() > 1 && (address + 2 * kWord) % kPageBytes == 0) {
    return words[1];
  }
  if (words[0] == ResumeFrame::kMark) {
    const uint64_t frame = address - offsetof(ResumeFrame, mark);
    const uint64_t rip = memory_.read<uint64_t>(frame + offsetof(ResumeFrame, rip)).value_or(0);
    move_word(frame +
              (is_finishing(rip) ? offsetof(ResumeFrame, rcx) : offsetof(ResumeFrame, rip)));
    if (is_finishing(rip)) move_unfinished_call(rip, frame + sizeof(ResumeFrame) + kRedZoneBytes);
    return 0;
  }
  SignalContext context;
  if (address % 16 != 0 || words.size_bytes() < sizeof context) return 0;
  memcpy(&context, words.data(), sizeof context);
  if (!is_signal_context(context, address)) return 0;
  const uint64_t rip = context.machine.gregs[REG_RIP];
  const uint64_t rsp = context.machine.gregs[REG_RSP];
  const uint64_t saved = address + offsetof(SignalContext, machine.gregs);
  move_word(saved + (is_finishing(rip) ? REG_RCX : REG_RIP) * kWord);
  if (is_finishing(rip)) move_unfinished_call(rip, rsp);
  return holds(context.stack, address) && !holds(context.stack, rsp) ? rsp : 0;
}

}  // namespace ftrace::attach
