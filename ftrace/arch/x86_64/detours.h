// Processor-specific helpers for plans: hooking two of the loader's functions, unwinding from a
// thunk, and clone.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "ftrace/base/bytes.h"

namespace ftrace::arch {

inline constexpr size_t kJumpBytes = 5;

// If `code` starts with a function that only returns, and enough padding follows it, this is where
// a jump can take the place of that return. Otherwise it is 0. The jump's first byte is all that a
// thread can be running.
uintptr_t place_in_empty_function(std::string_view code);
void encode_jump(uintptr_t from, uintptr_t to, std::span<char, kJumpBytes> out);

// If `code` starts with a function that only jumps through a field of a structure that it finds in
// the GOT, this is the address of that field. Otherwise it is 0.
uintptr_t field_jumped_through(std::string_view code);

// What _dl_find_object() fills in.
struct FoundObject {
  uint64_t flags;
  uintptr_t start;
  uintptr_t end;
  const void* link_map;
  const void* eh_frame_header;
};

// The body of a CIE that holds anywhere in a block of thunks: what follows its length and its id.
std::string_view thunk_unwind_rules();

// Where there is none, the instruction does nothing.
inline bool has_shadow_stack() {
  uintptr_t pointer = 0;
  asm volatile("rdsspq %0" : "+r"(pointer));
  return pointer != 0;
}

// Whether a plan's window leads to its trampoline by a call, and not by a jump.
inline bool is_calling_window(std::string_view code) {
  return has_prefix(tail(code, code.find_first_not_of('\x2e')), "\xe8");
}

// A jump from anywhere to a function, at a place where %rax is dead.
inline std::array<char, 12> far_jump_to(uintptr_t function) {
  std::array<char, 12> code = {'\x48', '\xb8'};       // mov $function, %rax
  store_text(store(&code[2], function), "\xff\xe0");  // jmp *%rax
  return code;
}

}  // namespace ftrace::arch

// In clone.S. The child runs `function` on the stack that ends at `stack_top`, and exits with its
// result. Returns the child's id or the error.
extern "C" long ftrace_clone(unsigned long flags, void* stack_top, int (*function)(void*),
                             void* argument);
