// Something in the traced program that a VALUE names, and the steps that fetch it.
#pragma once

#include <optional>
#include <stdexcept>
#include <vector>

#include "ftrace/abi/value_plan.h"
#include "tool/values/language.h"
#include "tool/values/layout.h"

namespace ftrace::values {

// One line that says why a VALUE or a CONDITION does not fit a function.
class Misfit : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Steps {
 public:
  using Op = value_plan::Op;

  Steps& add(Op op, uint8_t a = 0, uint8_t b = 0, int32_t c = 0);
  Steps& add(const Steps& more);
  Steps& constant(uint64_t value);
  // Makes the last step put this many bytes into the call's data.
  Steps& put(uint64_t bytes);

  const std::vector<value_plan::Step>& all() const { return steps_; }
  std::string_view bytes() const {
    return {reinterpret_cast<const char*>(steps_.data()), steps_.size() * sizeof steps_[0]};
  }
  bool operator==(const Steps& other) const { return bytes() == other.bytes(); }

 private:
  std::vector<value_plan::Step> steps_;
  size_t last_ = 0;
};

class Object {
 public:
  Object(Type type, const Place& place);
  // Eight bytes of no known type.
  static Object word(const Place& place);

  // It is unknown unless the caller has passed so many vector registers, as %al says.
  Object if_vectors_are(size_t count) const;

  const Type& type() const { return type_; }
  bool has_type() const { return has_type_; }
  bool is_bit_field() const { return bit_width_ != 0; }
  uint64_t bits() const { return bit_width_ != 0 ? bit_width_ : has_type_ ? type_.size() * 8 : 64; }

  Object member(const Member& member) const;
  // The object of this type that lies so many bytes into this one.
  Object part(const Type& type, int64_t offset) const;
  // What it points to, or for a word, the word that it points to.
  Object target() const;
  // Itself, or what it refers to.
  Object dereferenced() const { return type_.is(Type::Kind::kReference) ? target() : *this; }

  // These leave A with the result, or fail. They keep B.
  Steps load(uint64_t first_bit, uint64_t bits, bool is_signed) const;
  // Like load(), but the bits above the low `bytes` are left as they are, which is quicker.
  Steps load_bytes(uint64_t offset, uint64_t bytes) const;
  // Nothing for an object in registers.
  std::optional<Steps> address() const;

  // What libc's prototypes say of a pointer: that it is not yet a string, and how to get its
  // length.
  bool is_buffer = false;
  std::optional<Steps> length;

 private:
  bool is_filled(int64_t first, uint64_t bytes) const;
  Steps fetch(uint64_t first_bit, uint64_t bits, uint64_t& shift) const;

  Type type_;
  bool has_type_ = true;
  // Of the memory at `base_`, and of that which the object points to.
  std::optional<Bytes> unfilled_;
  std::optional<Bytes> unfilled_target_;
  Steps guard_;  // It comes before any piece is read, and may fail.
  std::vector<Piece> pieces_;
  std::optional<Steps> base_;  // If it is there, the object lies in memory, and has no pieces.
  int64_t bit_offset_ = 0;
  uint64_t bit_width_ = 0;
};

Object parameter_of(const Layout& layout, size_t index);
Object result_of(const Layout& layout);

}  // namespace ftrace::values
