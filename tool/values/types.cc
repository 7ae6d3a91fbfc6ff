#include "tool/values/types.h"

#include <algorithm>

#include "tool/values/dies.h"

namespace ftrace::values {
namespace {

using Kind = Type::Kind;

// These bound the work on a damaged file, and keep sums of sizes from overflowing.
constexpr int kMaxTypedefs = 32;
constexpr uint64_t kMaxSize = uint64_t{1} << 40;

bool is_alias(int tag) {
  return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
         tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type || tag == DW_TAG_template_alias;
}

Kind kind_of_base_type(Dwarf_Die die) {
  const uint64_t size = number_of(die, DW_AT_byte_size).value_or(0);
  const std::string_view name = name_of(die);
  // A _BitInt has bits that mean nothing.
  if (size == 0 || size > 32 || (size & (size - 1)) != 0 || has(die, DW_AT_bit_size) ||
      name.find("BitInt") != std::string_view::npos) {
    return Kind::kUnknown;
  }
  const uint64_t encoding = number_of(die, DW_AT_encoding).value_or(0);
  if (encoding == DW_ATE_complex_float) return Kind::kComplex;
  if (size > 16) return Kind::kUnknown;
  switch (encoding) {
    case DW_ATE_boolean:
      return Kind::kBool;
    case DW_ATE_signed_char:
    case DW_ATE_unsigned_char:
    case DW_ATE_signed:
    case DW_ATE_unsigned:
    case DW_ATE_UTF:
      return size == 1 && (name == "char" || name == "char8_t") ? Kind::kCharacter : Kind::kInteger;
    case DW_ATE_float:
      return Kind::kFloat;
    default:
      return Kind::kUnknown;
  }
}

std::optional<uint64_t> byte_offset_of(Dwarf_Die member) {
  Dwarf_Attribute attribute;
  if (dwarf_attr(&member, DW_AT_data_member_location, &attribute) == nullptr) return 0;
  if (const auto offset = number_of(member, DW_AT_data_member_location)) return offset;
  // DWARF 2 has an expression for it.
  Dwarf_Op* steps = nullptr;
  size_t count = 0;
  if (dwarf_getlocation(&attribute, &steps, &count) != 0 || count != 1 ||
      steps->atom != DW_OP_plus_uconst) {
    return {};
  }
  return steps->number;
}

std::optional<uint64_t> bit_offset_of(Dwarf_Die die, const Member& member) {
  if (has(die, DW_AT_data_bit_offset)) return number_of(die, DW_AT_data_bit_offset);
  const std::optional<uint64_t> bytes = byte_offset_of(die);
  if (!bytes || *bytes > kMaxSize) return {};
  const std::optional<uint64_t> from_top = number_of(die, DW_AT_bit_offset);
  if (!from_top) return *bytes * 8;
  // Before DWARF 5, it counts down from the top of a word of the member's type.
  const uint64_t word = number_of(die, DW_AT_byte_size).value_or(member.type.size());
  return (*bytes + word) * 8 - *from_top - member.bit_width;
}

}  // namespace

uint64_t extended(uint64_t value, uint64_t bits, bool is_signed) {
  if (bits == 0 || bits >= 64) return value;
  value <<= 64 - bits;
  return is_signed ? static_cast<uint64_t>(static_cast<int64_t>(value) >> (64 - bits))
                   : value >> (64 - bits);
}

Type Type::of(Dwarf_Die owner, Definitions& definitions) {
  Type type;
  type.definitions_ = &definitions;
  for (int i = 0; i < kMaxTypedefs; i++) {
    if (!has(owner, DW_AT_type)) {
      type.kind_ = Kind::kVoid;
      break;
    }
    std::optional<Dwarf_Die> next = entry_of(owner, DW_AT_type);
    if (next && has(*next, DW_AT_signature)) next = entry_of(*next, DW_AT_signature);
    if (!next) break;
    owner = *next;
    if (type.name_.empty()) type.name_ = name_of(owner);
    type.is_const_ |= tag_of(owner) == DW_TAG_const_type;
    type.is_atomic_ |= tag_of(owner) == DW_TAG_atomic_type;
    if (is_alias(tag_of(owner))) continue;
    type.die_ = owner;
    type.find_kind();
    break;
  }
  return type;
}

void Type::find_kind() {
  switch (tag_of(die_)) {
    case DW_TAG_base_type:
      kind_ = kind_of_base_type(die_);
      break;
    case DW_TAG_enumeration_type:
      kind_ = Kind::kEnum;
      if (size() == 0 || size() > 8) kind_ = Kind::kUnknown;
      break;
    case DW_TAG_pointer_type:
      kind_ = Kind::kPointer;
      break;
    case DW_TAG_unspecified_type:
      if (name_of(die_) == "decltype(nullptr)") kind_ = Kind::kPointer;
      break;
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
      kind_ = Kind::kReference;
      break;
    case DW_TAG_ptr_to_member_type:
      kind_ = Kind::kMemberPointer;
      break;
    case DW_TAG_array_type:
      kind_ = has(die_, DW_AT_GNU_vector) ? Kind::kVector : Kind::kArray;
      break;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
      kind_ = Kind::kStruct;
      break;
    case DW_TAG_union_type:
      // GCC leaves out the members of a transparent union, such as glibc's of socket addresses.
      kind_ = number_of(die_, DW_AT_byte_size) == 8 && dwarf_haschildren(&die_) == 0
                  ? Kind::kPointer
                  : Kind::kUnion;
      break;
    default:
      break;
  }
}

uint64_t Type::size() const {
  if (is_promoted_) return 8;
  Type element = *this;
  uint64_t count = 1;
  for (int i = 0; element.is(Kind::kArray) || element.is(Kind::kVector); i++) {
    // A vector of three has room for four.
    if (i == 0 && is(Kind::kVector) && has(die_, DW_AT_byte_size)) break;
    if (i == kMaxTypedefs || __builtin_mul_overflow(count, element.count(), &count)) return 0;
    element = element.target();
  }
  uint64_t size = 8;
  if (element.is(Kind::kUnknown) || element.is(Kind::kVoid)) return 0;
  if (element.is(Kind::kMemberPointer)) {
    const std::optional<Dwarf_Die> member = entry_of(element.die_, DW_AT_type);
    if (member && tag_of(*member) == DW_TAG_subroutine_type) size = 16;
  } else if (!element.is(Kind::kPointer) && !element.is(Kind::kReference)) {
    size = number_of(element.die_, DW_AT_byte_size).value_or(0);
  }
  return __builtin_mul_overflow(size, count, &size) || size > kMaxSize ? 0 : size;
}

bool Type::is_signed() const {
  if (!is(Kind::kEnum) && !is(Kind::kInteger) && !is(Kind::kCharacter)) return false;
  std::optional<uint64_t> encoding = number_of(die_, DW_AT_encoding);
  if (const Type underlying = encoding ? Type() : target(); underlying.die_.addr != nullptr)
    encoding = number_of(underlying.die_, DW_AT_encoding);
  return !encoding || encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
}

bool Type::is_extended() const {
  const uint64_t part = is(Kind::kComplex) ? size() / 2 : is(Kind::kFloat) ? size() : 0;
  return part == 16 && name_of(die_).find("128") == std::string_view::npos;
}

bool Type::is_incomplete() const { return is_record() && is_declaration(die_); }

bool Type::is_empty(int depth) const {
  constexpr uint64_t kLargest = 256;
  if (!is_record() || is_incomplete() || size() > kLargest || depth > 4) return false;
  return std::ranges::all_of(members(),
                             [&](const Member& each) { return each.type.is_empty(depth + 1); });
}

Type Type::completed() const {
  Type type = *this;
  if (is_incomplete()) type.die_ = definitions_->complete(die_).value_or(die_);
  return type;
}

Type Type::promoted() const {
  Type type = *this;
  type.is_promoted_ = true;
  return type;
}

std::vector<uint64_t> Type::extents() const {
  std::vector<uint64_t> extents;
  for (const Dwarf_Die& range : children_of(die_)) {
    if (tag_of(range) != DW_TAG_subrange_type) continue;
    const std::optional<uint64_t> last = number_of(range, DW_AT_upper_bound);
    extents.push_back(number_of(range, DW_AT_count).value_or(last ? *last + 1 : 0));
  }
  return extents;
}

uint64_t Type::count() const {
  const std::vector<uint64_t> all = extents();
  return dimension_ < all.size() && all[dimension_] <= kMaxSize ? all[dimension_] : 0;
}

Type Type::target() const {
  if (die_.addr == nullptr) return {};
  if (!is(Kind::kArray) || dimension_ + 1 >= extents().size()) return of(die_, *definitions_);
  Type row = *this;
  row.dimension_++;
  return row;
}

std::vector<Member> Type::members() const {
  std::vector<Member> members;
  if (!is_record()) return members;
  for (const Dwarf_Die& die : children_of(die_)) {
    const int tag = tag_of(die);
    // Rust's enums have variants. They count as a member of which nothing is known.
    if (tag == DW_TAG_variant_part) members.emplace_back();
    if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) || is_declaration(die)) continue;
    Member member = {.name = name_of(die),
                     .type = of(die, *definitions_),
                     .bit_offset = {},
                     .bit_width = std::min(number_of(die, DW_AT_bit_size).value_or(0), kMaxSize),
                     .alignment = number_of(die, DW_AT_alignment).value_or(0),
                     .is_artificial = has(die, DW_AT_artificial)};
    if (!has(die, DW_AT_virtuality)) member.bit_offset = bit_offset_of(die, member);
    if (member.bit_offset > kMaxSize * 8) member.bit_offset.reset();
    members.push_back(member);
  }
  return members;
}

std::vector<Enumerator> Type::enumerators() const {
  std::vector<Enumerator> enumerators;
  if (!is(Kind::kEnum)) return enumerators;
  const uint64_t bits = size() * 8;
  const bool has_sign = is_signed();
  for (const Dwarf_Die& die : children_of(die_)) {
    const std::optional<uint64_t> value = number_of(die, DW_AT_const_value);
    if (tag_of(die) == DW_TAG_enumerator && value)
      enumerators.push_back({name_of(die), extended(*value, bits, has_sign)});
  }
  return enumerators;
}

// It goes by the name, because clang only declares a class that the library instantiates.
StringLayout Type::string_layout() const {
  if (!is(Kind::kStruct)) return StringLayout::kNone;
  const std::string_view name = name_of(die_);
  const bool is_view = name.starts_with("basic_string_view<char, std::");
  const bool is_string =
      name.starts_with("basic_string<char, std::") &&
      (name.ends_with("::allocator<char> >") || name.ends_with("::allocator<char>>"));
  if (!is_view && !is_string) return StringLayout::kNone;
  const std::string& scope = definitions_->scope_of(die_);
  if (scope == "std::") return is_view ? StringLayout::kLengthFirst : StringLayout::kGnuShared;
  if (scope == "std::__1::") return is_view ? StringLayout::kLengthLast : StringLayout::kLlvm;
  return scope == "std::__cxx11::" && is_string ? StringLayout::kGnu : StringLayout::kNone;
}

bool Type::looks_like(const Type& other, int depth) const {
  if (kind_ != other.kind_ || is_signed() != other.is_signed()) return false;
  if (die_.addr == other.die_.addr) return true;
  if (is_record() || is(Kind::kEnum)) {
    return name_of(die_) == name_of(other.die_) && (!name_of(die_).empty() || name_ == other.name_);
  }
  return size() == other.size() && depth < kMaxTypedefs &&
         target().looks_like(other.target(), depth + 1);
}

}  // namespace ftrace::values
