// How to hear of two of the loader's functions, how to unwind from a thunk, and the like.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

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

}  // namespace ftrace::arch

// In clone.S. The child runs `function` on the stack that ends at `stack_top`, and exits with its
// result. Returns the child's id or the error.
extern "C" long ftrace_clone(unsigned long flags, void* stack_top, int (*function)(void*),
                             void* argument);
