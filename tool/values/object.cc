#include "tool/values/object.h"

#include <algorithm>
#include <bit>

namespace ftrace::values {
namespace {

using Op = value_plan::Op;
using Source = Piece::Source;

// An offset is a step's 32-bit operand.
bool is_near(__int128 bytes) { return bytes > INT32_MIN && bytes < INT32_MAX - 64; }

Steps failure() { return Steps().add(Op::kFail); }

}  // namespace

Steps& Steps::add(Op op, uint8_t a, uint8_t b, int32_t c) {
  last_ = steps_.size();
  steps_.push_back({op, 0, a, b, c});
  return *this;
}

Steps& Steps::add(const Steps& more) {
  if (!more.steps_.empty()) last_ = steps_.size() + more.last_;
  steps_.insert(steps_.end(), more.steps_.begin(), more.steps_.end());
  return *this;
}

Steps& Steps::constant(uint64_t value) {
  add(Op::kConstant).steps_.push_back(std::bit_cast<value_plan::Step>(value));
  return *this;
}

Steps& Steps::put(uint64_t bytes) {
  steps_[last_].put = bytes;
  return *this;
}

Object::Object(Type type, const Place& place) : type_(type), pieces_(place.pieces) {
  if (place.is_indirect) base_ = load_bytes(0, 8);
  (place.is_indirect ? unfilled_ : unfilled_target_) = place.unfilled;
}

Object Object::word(const Place& place) {
  Object object(Type(), place);
  object.has_type_ = false;
  return object;
}

Object Object::if_vectors_are(size_t count) const {
  Object object = *this;
  object.guard_.add(Op::kRegister, value_plan::kRax)
      .add(Op::kAdd, 0, 0, -static_cast<int32_t>(count))
      .add(Op::kBits, 0, 8)
      .add(Op::kSkipIfZero, 0, 0, 1)
      .add(Op::kFail);
  return object;
}

Object Object::part(const Type& type, int64_t offset) const {
  Object part = *this;
  part.type_ = type;
  part.is_buffer = false;
  part.length.reset();
  if (is_near(bit_offset_ / 8 + __int128{offset})) {
    part.bit_offset_ += offset * 8;
  } else {
    part.base_ = failure();
  }
  return part;
}

Object Object::member(const Member& member) const {
  if (!member.bit_offset) return {member.type, {}};
  Object field = part(member.type, static_cast<int64_t>(*member.bit_offset / 8));
  field.bit_offset_ += static_cast<int64_t>(*member.bit_offset % 8);
  field.bit_width_ = member.bit_width;
  return field;
}

Object Object::target() const {
  Object target(type_.target(), {});
  target.has_type_ = has_type_;
  target.unfilled_ = unfilled_target_;
  target.base_ = load_bytes(0, 8);
  return target;
}

bool Object::is_filled(int64_t first, uint64_t bytes) const {
  for (uint64_t i = 0; unfilled_ && i < bytes; i++) {
    if (first + i < unfilled_->size() && (*unfilled_)[first + i]) return false;
  }
  return true;
}

Steps Object::fetch(uint64_t first_bit, uint64_t bits, uint64_t& shift) const {
  const int64_t first = bit_offset_ + static_cast<int64_t>(first_bit);
  const int64_t byte = first >> 3;
  shift = first & 7;
  const uint64_t bytes = (shift + bits + 7) / 8;
  if (bits == 0 || bytes > 8 || !is_filled(byte, bytes)) return failure();
  if (base_) return Steps(*base_).add(Op::kLoad, bytes, 0, static_cast<int32_t>(byte));
  const auto piece =
      std::ranges::find_if(pieces_, [&](const Piece& each) { return each.holds(byte, bytes); });
  if (byte < 0 || piece == pieces_.end()) return failure();
  const uint64_t within = byte - piece->offset;
  if (piece->source == Source::kStack) {
    if (!is_near(__int128{piece->where} + within)) return failure();
    return Steps(guard_).add(Op::kStack, 0, 0, piece->where + within).add(Op::kLoad, bytes);
  }
  shift += within * 8;
  if (piece->source == Source::kCodeAddress)
    return Steps().add(Op::kStack).add(Op::kLoad, 8).add(Op::kAdd, 0, 0, piece->where);
  return piece->source == Source::kRegister ? Steps(guard_).add(Op::kRegister, piece->where)
                                            : Steps().constant(piece->where);
}

Steps Object::load(uint64_t first_bit, uint64_t bits, bool is_signed) const {
  uint64_t shift = 0;
  Steps steps = fetch(first_bit, bits, shift);
  if (bits != 0 && bits < 64) steps.add(Op::kBits, shift, bits, is_signed ? 1 : 0);
  return steps;
}

Steps Object::load_bytes(uint64_t offset, uint64_t bytes) const {
  uint64_t shift = 0;
  Steps steps = fetch(offset * 8, bytes * 8, shift);
  return shift == 0 ? steps : load(offset * 8, bytes * 8, false);
}

std::optional<Steps> Object::address() const {
  const int64_t byte = bit_offset_ >> 3;
  // If more than its first byte is there, a text has been stored as a whole.
  if (!is_filled(byte, 2)) return failure();
  if (base_) return byte == 0 ? *base_ : Steps(*base_).add(Op::kAdd, 0, 0, byte);
  for (const Piece& piece : pieces_) {
    if (piece.source == Source::kStack && byte >= 0 && piece.holds(byte, type_.size()) &&
        is_near(__int128{piece.where} + byte)) {
      return Steps().add(Op::kStack, 0, 0, piece.where + byte - piece.offset);
    }
  }
  return pieces_.empty() ? std::optional(failure()) : std::nullopt;
}

Object parameter_of(const Layout& layout, size_t index) {
  const Parameter& parameter = layout.signature.parameters[index];
  Object object(parameter.is_promoted ? parameter.type.promoted() : parameter.type,
                layout.parameters[index]);
  object.is_buffer = parameter.is_buffer;
  if (parameter.length) {
    const Object length(layout.signature.parameters[*parameter.length].type,
                        layout.parameters[*parameter.length]);
    object.length = length.load(0, length.bits(), false);
  }
  return object;
}

Object result_of(const Layout& layout) {
  Object object(layout.signature.result, layout.result);
  object.is_buffer = layout.signature.returns_buffer;
  return object;
}

}  // namespace ftrace::values
