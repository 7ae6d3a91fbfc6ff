// A function that can be traced. The record is the same for every session, and does not change
// while its module is loaded. It is never freed or moved, so a frame may point at one after its
// library has gone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "ftrace/base/bytes.h"

namespace ftrace {

struct Module;

// The name follows it, then a NUL, then spaces up to a multiple of kNameChunk bytes. So the log
// copies whole chunks, and most functions take one cache line in all.
struct alignas(32) Function {
  static constexpr size_t kNameChunk = 32;

  const char* c_name() const { return reinterpret_cast<const char*>(this + 1); }
  std::string_view name() const { return {c_name(), name_bytes}; }
  // This is empty unless the symbols at its address have different short names. Then it holds
  // noted_name() and each of those names, each ended by a NUL. It is stored after the name's
  // padding.
  std::string_view all_names() const { return {c_name() + name_room(name_bytes), all_names_bytes}; }
  // Its name with the note of any aliases: "on_open [or on_close]". That is also its name() if the
  // others may be functions that were folded into it.
  std::string_view noted_name() const { return all_names_bytes != 0 ? all_names().data() : name(); }
  std::string_view first_name() const {
    return all_names_bytes != 0 ? noted_name().end() + 1 : name();
  }
  static size_t name_room(size_t bytes) { return (bytes / kNameChunk + 1) * kNameChunk; }
  // Whether the return address lies in this function. It is false if the function's size is not
  // known.
  bool made_call(uintptr_t return_address) const { return return_address - address <= code_bytes; }

  uintptr_t address;
  uint32_t id;  // From 1, and unique in the process.
  uint16_t name_bytes;
  uint16_t code_bytes;  // 0 if the size is unknown, or does not fit.
  // A hash of the symbol without its suffixes, so it is the same for all of a function's pieces.
  uint16_t symbol_hash;
  bool is_part;         // The compiler has split it off a function, as a .part piece.
  bool is_system_call;  // See syscalls/functions.h.
  uint32_t all_names_bytes;
  const Module* module;  // It may be null.
};

static_assert(sizeof(Function) == Function::kNameChunk);

}  // namespace ftrace
