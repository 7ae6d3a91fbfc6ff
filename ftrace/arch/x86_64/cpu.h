// The few instructions that the runtime needs and C++ cannot spell.
#pragma once

#include <cpuid.h>
#include <elf.h>
#include <ucontext.h>

#include <atomic>
#include <csignal>
#include <cstddef>
#include <cstdint>

namespace ftrace::arch {

inline constexpr uint16_t kElfMachine = EM_X86_64;
inline constexpr uintptr_t kPageBytes = 4096;
inline constexpr char kVdsoClock[] = "__vdso_clock_gettime";

// The runtime knows a call by its stack pointer as seen from a stub: after the sled's own call has
// pushed its return address. These two convert from the program's stack pointer, and to the place
// where a function that is at its entry or its exit has its return address.
constexpr uintptr_t as_seen_by_stub(uintptr_t stack_pointer) { return stack_pointer - 8; }
constexpr uintptr_t return_slot(uintptr_t stub_stack_pointer) { return stub_stack_pointer + 8; }

// The kernel's struct sigaction.
struct SignalAction {
  static constexpr uint64_t kHasRestorer = 0x04000000;

  uintptr_t handler;
  uint64_t flags;
  uintptr_t restorer;
  uint64_t mask;
};

// No frame that the kernel pushes for a signal handler is smaller.
inline constexpr uintptr_t kSmallestSignalFrame = 1024;

inline long system_call(long number, long a = 0, long b = 0, long c = 0, long d = 0, long e = 0,
                        long f = 0) {
  register long r10 asm("r10") = d;
  register long r8 asm("r8") = e;
  register long r9 asm("r9") = f;
  asm volatile("syscall"
               : "+a"(number)
               : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
               : "rcx", "r11", "memory");
  return number;
}

inline bool fills_got_slot(uint32_t relocation) {
  return relocation == R_X86_64_JUMP_SLOT || relocation == R_X86_64_GLOB_DAT;
}

// Whether code may read such a slot for the function's address, and not only to call it.
inline bool may_hold_address(uint32_t relocation) { return relocation == R_X86_64_GLOB_DAT; }

// These treat four bytes of code as an operand's displacement. The first returns the address that
// it refers to, and the second whether the instruction calls or jumps through that address.
inline uintptr_t operand_of(const char* field) {
  int32_t distance = 0;
  __builtin_memcpy(&distance, field, sizeof distance);
  return reinterpret_cast<uintptr_t>(field) + sizeof distance + distance;
}
inline bool is_branch_operand(const char* field) {
  return field[-2] == '\xff' && (field[-1] == '\x15' || field[-1] == '\x25');
}

inline uint64_t read_tsc() { return __builtin_ia32_rdtsc(); }

// No later instruction begins until the earlier ones have their results.
inline void await_results() { asm volatile("lfence" ::: "memory"); }

// Whether the TSC keeps one rate through every power state.
inline bool has_invariant_tsc() {
  unsigned a = 0, b = 0, c = 0, d = 0;
  return __get_cpuid(0x80000007, &a, &b, &c, &d) != 0 && (d & 1U << 8) != 0;
}

// The best way that this processor has to save its vector and x87 registers. kWideXsave has room
// for those of AVX-512. calls.S knows these numbers.
enum class VectorSave : uint8_t { kFxsave = 0, kXsave = 1, kWideXsave = 2, kThoseInUse = 3 };

inline VectorSave find_vector_save() {
  unsigned a = 0, b = 0, c = 0, d = 0;
  if (__get_cpuid(1, &a, &b, &c, &d) == 0 || (c & bit_OSXSAVE) == 0) return VectorSave::kFxsave;
  __get_cpuid_count(7, 0, &a, &b, &c, &d);
  const bool has_narrow_masks = (b & (bit_AVX512F | bit_AVX512BW)) == bit_AVX512F;
  const bool is_wide = (b & bit_AVX512F) != 0;
  constexpr unsigned kTellsWhatIsInUse = 1 << 2;
  constexpr unsigned kNeeded = kTellsWhatIsInUse | bit_XSAVEC;
  __get_cpuid_count(0xd, 1, &a, &b, &c, &d);
  if ((a & kNeeded) == kNeeded && !has_narrow_masks) return VectorSave::kThoseInUse;
  return is_wide ? VectorSave::kWideXsave : VectorSave::kXsave;
}

// It asks only once, because cpuid takes microseconds in a virtual machine.
inline VectorSave best_vector_save() {
  static std::atomic<int> known = -1;
  if (known < 0) known = static_cast<int>(find_vector_save());
  return static_cast<VectorSave>(known.load());
}

// Below this size, `rep` takes longer to start than a loop takes to finish.
inline constexpr size_t kBulkBytes = 64;

inline void bulk_copy(char* to, const char* from, size_t size) {
  asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

inline void bulk_fill(char* to, int byte, size_t size) {
  asm volatile("rep stosb" : "+D"(to), "+c"(size) : "a"(byte) : "memory");
}

inline uintptr_t stack_pointer_of(const ucontext_t& context) {
  return context.uc_mcontext.gregs[REG_RSP];
}

// Copies `size` bytes, at least 1, or with `is_string` those before a NUL. Returns how many, or -1
// if it has faulted and the handler has called end_faulting_copy().
extern "C" [[gnu::visibility("hidden")]] long ftrace_try_copy(char* to, const char* from,
                                                              bool is_string, size_t size);
extern "C" [[gnu::visibility("hidden")]] const char ftrace_copy_has_faulted[];

// False if the fault was elsewhere.
inline bool end_faulting_copy(ucontext_t& context) {
  greg_t& instruction = context.uc_mcontext.gregs[REG_RIP];
  const auto end = reinterpret_cast<greg_t>(ftrace_copy_has_faulted);
  if (instruction < reinterpret_cast<greg_t>(ftrace_try_copy) || instruction >= end) return false;
  instruction = end;
  return true;
}

inline const greg_t& saved_instruction_of(const ucontext_t& context) {
  return context.uc_mcontext.gregs[REG_RIP];
}
// It changes nothing unless the context would still resume at `from`.
inline void move_resumption(ucontext_t& context, uintptr_t from, uintptr_t to) {
  __sync_bool_compare_and_swap(&context.uc_mcontext.gregs[REG_RIP], from, to);
}

// A faulting instruction runs again when its handler returns. This makes a trap recur as well.
inline void repeat_trap(int signal, ucontext_t& context) {
  constexpr greg_t kSystemCallBytes = 2;
  if (signal == SIGSYS) context.uc_mcontext.gregs[REG_RIP] -= kSystemCallBytes;
  if (signal == SIGTRAP) asm volatile("int3");
}

// Whether a function that was entered with this stack pointer and these arguments is a signal
// handler. The kernel has then just pushed a return address, a ucontext and a siginfo.
inline bool is_signal_frame(uintptr_t stack_pointer, uintptr_t info, uintptr_t context) {
  constexpr uintptr_t kKernelContextBytes = 304;
  return context == stack_pointer + 8 && info == context + kKernelContextBytes;
}

// If the thread was interrupted at the very start of another handler, the context that the kernel
// has given that one. Otherwise null.
inline ucontext_t* context_of_interrupted_handler(const ucontext_t& interrupted) {
  const greg_t* registers = interrupted.uc_mcontext.gregs;
  return is_signal_frame(registers[REG_RSP], registers[REG_RSI], registers[REG_RDX])
             ? reinterpret_cast<ucontext_t*>(registers[REG_RDX])
             : nullptr;
}

// Whether this memory is a context that the kernel has pushed. That points to the saved vector
// registers, which lie just above it and the siginfo.
inline bool is_pushed_context(const ucontext_t& context) {
  constexpr uintptr_t kContextAndInfoBytes = 432;
  const auto vectors = reinterpret_cast<uintptr_t>(context.uc_mcontext.fpregs);
  return vectors % 64 == 0 &&
         vectors - reinterpret_cast<uintptr_t>(&context) - kContextAndInfoBytes < 64;
}

// What the stack pointer was at the entry of a function with this canonical frame address.
inline uintptr_t entry_stack_pointer(uintptr_t frame_address) { return frame_address - 8; }

// Where the kernel would have put a signal's frame on the interrupted stack. The frame's `bytes`
// end on a multiple of 64, which the saved vector registers need.
inline uintptr_t place_for_signal_frame(const ucontext_t& interrupted, size_t bytes) {
  constexpr uintptr_t kRedZoneBytes = 128;
  return ((stack_pointer_of(interrupted) - kRedZoneBytes) & ~uintptr_t{63}) - bytes;
}

inline void move_signal_frame(uintptr_t frame, size_t bytes, uintptr_t place) {
  __builtin_memcpy(reinterpret_cast<void*>(place), reinterpret_cast<void*>(frame), bytes);
  fpregset_t& vectors = reinterpret_cast<ucontext_t*>(place + 8)->uc_mcontext.fpregs;
  if (vectors == nullptr) return;
  vectors = reinterpret_cast<fpregset_t>(reinterpret_cast<uintptr_t>(vectors) - frame + place);
}

// The entries of ftrace_relays().
inline constexpr size_t kRelays = 32;
inline constexpr size_t kRelayBytes = 8;

inline void pause() { __builtin_ia32_pause(); }

// The word at the thread pointer holds its own address for the thread's whole life.
inline uintptr_t thread_pointer() {
  uintptr_t pointer;
  asm("mov %%fs:0, %0" : "=r"(pointer));
  return pointer;
}

// (value << shift) / divisor, or the largest number if that does not fit.
inline uint64_t shift_and_divide(uint64_t value, int shift, uint64_t divisor) {
  uint64_t high = value >> (64 - shift);
  uint64_t low = value << shift;
  if (high >= divisor) return UINT64_MAX;
  asm("divq %2" : "+a"(low), "+d"(high) : "r"(divisor) : "cc");
  return low;
}

}  // namespace ftrace::arch

// In calls.S.
extern "C" {
void ftrace_call_on_stack(void (*function)(void*), void* argument, void* stack_top);
// Calls code that is not ours, and that may use the vector and x87 registers. Takes 3 KiB of stack.
void ftrace_call_foreign(void (*function)(void*), void* argument, ftrace::arch::VectorSave how);
// What a signal handler returns to.
void ftrace_signal_restorer();
// In relays.S.
void ftrace_relays();
// Up to here, a relay has its arguments and the stack as the kernel gave them.
void ftrace_relay_is_marked();
}
