// A type of C or C++ as DWARF describes it, with its typedefs and qualifiers peeled off.
#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tool/values/definitions.h"

namespace ftrace::values {

struct Member;

struct Enumerator {
  std::string_view name;
  uint64_t value;  // With its sign extended, if the type has one.
};

// Where one of the standard library's strings of char keeps its text.
enum class StringLayout {
  kNone,
  kGnu,          // The pointer, then the length.
  kGnuShared,    // Before C++11: a pointer, with the length 24 bytes before the text.
  kLlvm,         // Inside itself if it is short.
  kLengthFirst,  // libstdc++'s string_view
  kLengthLast,   // libc++'s string_view
};

class Type {
 public:
  enum class Kind {
    kUnknown,
    kVoid,
    kInteger,
    kBool,
    kCharacter,  // Plain char.
    kEnum,
    kFloat,
    kComplex,
    kPointer,
    kReference,
    kMemberPointer,
    kArray,
    kVector,
    kStruct,
    kUnion,
  };

  Type() = default;
  // The type of a function's result, a parameter, a member or the like.
  static Type of(Dwarf_Die owner, Definitions& definitions);

  Kind kind() const { return kind_; }
  bool is(Kind kind) const { return kind_ == kind; }
  bool is_record() const { return is(Kind::kStruct) || is(Kind::kUnion); }
  bool is_const() const { return is_const_; }
  bool is_atomic() const { return is_atomic_; }
  // The outermost name that it goes by: "size_t". It may be empty.
  std::string_view name() const { return name_; }
  uint64_t size() const;
  bool is_signed() const;
  // For kFloat and kComplex: it is made of the x87's numbers of 10 bytes.
  bool is_extended() const;

  // Whether it is a struct with no members, or only members that are themselves empty.
  bool is_empty(int depth = 0) const;
  // Whether its unit only declares it. Then it has no size and no members.
  bool is_incomplete() const;
  // With the definition from another unit, if it is incomplete and there is one. This can be slow.
  Type completed() const;

  // For a float, the double that it becomes in a call with no prototype.
  Type promoted() const;
  // What it points to, or its element.
  Type target() const;
  // Of an array or a vector. It is 0 if unknown.
  uint64_t count() const;
  // Its fields and base classes, in order.
  std::vector<Member> members() const;
  std::vector<Enumerator> enumerators() const;
  StringLayout string_layout() const;

  Dwarf_Die die() const { return die_; }
  // The type of another entry in the same module.
  Type beside(Dwarf_Die owner) const { return of(owner, *definitions_); }
  // Whether a value of either type reads the same as one of the other.
  bool looks_like(const Type& other, int depth = 0) const;

 private:
  void find_kind();
  std::vector<uint64_t> extents() const;

  Kind kind_ = Kind::kUnknown;
  bool is_const_ = false;
  bool is_atomic_ = false;
  bool is_promoted_ = false;
  size_t dimension_ = 0;  // How many of an array's indices have been given.
  std::string_view name_;
  Dwarf_Die die_ = {};
  Definitions* definitions_ = nullptr;
};

struct Member {
  std::string_view name;  // Empty for a base class, and for an anonymous struct or union.
  Type type;
  std::optional<uint64_t> bit_offset;  // A virtual base has none.
  uint64_t bit_width = 0;              // 0 unless it is a bit-field.
  uint64_t alignment = 0;              // 0 unless the source sets it.
  bool is_artificial = false;          // The pointer to the virtual table.
};

// The low `bits` bits of `value`, extended to 64.
uint64_t extended(uint64_t value, uint64_t bits, bool is_signed);

}  // namespace ftrace::values
