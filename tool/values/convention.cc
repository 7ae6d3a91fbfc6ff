#include "tool/values/convention.h"

#include <algorithm>
#include <array>

#include "ftrace/base/bytes.h"
#include "tool/values/dies.h"

namespace ftrace::values {
namespace {

using Kind = Type::Kind;
using Source = Piece::Source;

// These bound the work on one type.
constexpr int kMaxNesting = 32;
constexpr int kMaxVisits = 20'000;

// The ABI's classes of an eightbyte.
enum class Class { kNone, kInteger, kSse, kSseUp, kX87, kX87Up, kMemory };

struct Passing {
  enum class Way { kUnknown, kByClasses, kInMemory, kByAddress };
  Way way = Way::kUnknown;
  std::array<Class, 2> classes = {};
  uint64_t size = 0;
  uint64_t alignment = 1;
};
using Way = Passing::Way;

Class merged(Class a, Class b) {
  if (a == b || b == Class::kNone) return a;
  if (a == Class::kNone) return b;
  if (a == Class::kMemory || b == Class::kMemory) return Class::kMemory;
  if (a == Class::kInteger || b == Class::kInteger) return Class::kInteger;
  return a >= Class::kX87 || b >= Class::kX87 ? Class::kMemory : Class::kSse;
}

std::string_view without_template_arguments(std::string_view name) {
  return name.substr(0, name.find('<'));
}

// If the function's first parameter is a reference to its own class, returns that reference's DWARF
// tag, and otherwise 0. `has_more` says whether there must be further parameters, or none.
int copied_by(Dwarf_Die function, const Type& type, bool has_more = false) {
  std::vector<Dwarf_Die> given = children_of(function);
  std::erase_if(given, [](const Dwarf_Die& die) {
    return tag_of(die) != DW_TAG_formal_parameter || has(die, DW_AT_artificial);
  });
  const Type parameter =
      !given.empty() && (given.size() > 1) == has_more ? type.beside(given[0]) : Type();
  return parameter.is(Kind::kReference) && parameter.target().looks_like(type)
             ? tag_of(parameter.die())
             : 0;
}

// Whether its own members make a class "non-trivial for the purposes of calls". clang says so
// outright. For GCC it follows from the constructors and the destructor.
bool needs_an_address(const Type& type) {
  if (const auto said = number_of(type.die(), DW_AT_calling_convention))
    return said == DW_CC_pass_by_reference;
  const std::string_view own_name = without_template_arguments(name_of(type.die()));
  bool declares_copy = false;
  bool can_be_copied = false;
  for (const Dwarf_Die& member : children_of(type.die())) {
    if (number_of(member, DW_AT_virtuality).value_or(0) != 0) return true;
    if (tag_of(member) != DW_TAG_subprogram || has(member, DW_AT_artificial)) continue;
    const std::string_view name = name_of(member);
    const bool is_deleted = has(member, DW_AT_deleted);
    const bool is_written =
        !is_deleted && number_of(member, DW_AT_defaulted) != DW_DEFAULTED_in_class;
    if (name.starts_with('~') && is_written) return true;
    if (name == own_name && copied_by(member, type) != 0) {
      if (is_written) return true;
      declares_copy = true;
      can_be_copied |= !is_deleted;
    } else if (name == "operator=" && copied_by(member, type) == DW_TAG_rvalue_reference_type) {
      declares_copy = true;
    }
  }
  return declares_copy && !can_be_copied;
}

// GCC's DWARF does not say whether the further parameters have defaults.
bool may_have_copy_constructor(const Type& type) {
  const std::string_view own_name = without_template_arguments(name_of(type.die()));
  return !has(type.die(), DW_AT_calling_convention) &&
         std::ranges::any_of(children_of(type.die()), [&](const Dwarf_Die& member) {
           return tag_of(member) == DW_TAG_subprogram && name_of(member) == own_name &&
                  copied_by(member, type, true) != 0;
         });
}

class Classifier {
 public:
  Passing classify(const Type& given) {
    const Type type = is_a_string(given) ? given : given.completed();
    passing_.size = type.size();
    passing_.alignment = add(type, 0, 0);
    // The compilers differ on whether a large struct with no data takes room.
    is_unknown_ |= passing_.size > 16 && type.is_empty();
    passing_.way = way();
    return passing_;
  }

 private:
  static bool is_a_string(const Type& type) {
    const StringLayout layout = type.string_layout();
    return layout != StringLayout::kNone && layout < StringLayout::kLengthFirst;
  }

  Way way() {
    auto& [low, high] = passing_.classes;
    if (needs_address_) return Way::kByAddress;
    if (is_unknown_ || may_need_address_) return Way::kUnknown;
    if (passing_.size > 16 || low == Class::kMemory || high == Class::kMemory ||
        (high == Class::kX87Up && low != Class::kX87)) {
      // Whether a wide vector travels in a register depends on the compiler's options.
      return has_wide_vector_ ? Way::kUnknown : Way::kInMemory;
    }
    if (high == Class::kSseUp && low != Class::kSse) high = Class::kSse;

    const bool is_in_doubt = ((holes_ & 1) != 0 && low != Class::kInteger) ||
                             ((holes_ & 2) != 0 && high != Class::kInteger);
    return is_in_doubt ? Way::kUnknown : Way::kByClasses;
  }

  void mark(uint64_t offset, uint64_t size, Class first, Class rest) {
    for (uint64_t i = offset / 8; i < 2 && i * 8 < offset + size; i++)
      passing_.classes[i] = merged(passing_.classes[i], i == offset / 8 ? first : rest);
  }

  // Room that alignment does not explain is an unnamed bit-field, which DWARF leaves out. That is
  // an integer to GCC, and to most versions of clang it is nothing.
  void note_hole(uint64_t start, uint64_t end) {
    if (start < end && end <= 16) holes_ |= 1 << start / 8 | 1 << (end - 1) / 8;
  }

  // Each of these returns the type's alignment.
  uint64_t add(const Type& type, uint64_t offset, int depth) {
    const uint64_t size = type.size();
    uint64_t alignment = std::max<uint64_t>(size, 1);
    if (depth > kMaxNesting || ++visits_ > kMaxVisits) {
      is_unknown_ = true;
      return 1;
    }
    switch (type.kind()) {
      case Kind::kUnknown:
      case Kind::kVoid:
        is_unknown_ = true;
        break;
      case Kind::kStruct:
      case Kind::kUnion:
        return add_record(type, offset, depth);
      case Kind::kArray:
        return add_array(type, offset, depth);
      case Kind::kComplex:
        alignment = std::max<uint64_t>(size / 2, 1);
        mark(offset, size, Class::kSse, Class::kSse);
        break;
      case Kind::kVector:
        has_wide_vector_ |= size > 16;
        is_unknown_ |= size < 8 || type.count() < 2;
        [[fallthrough]];
      case Kind::kFloat:
        type.is_extended() ? mark(offset, size, Class::kX87, Class::kX87Up)
                           : mark(offset, size, Class::kSse, Class::kSseUp);
        break;
      default:
        if (type.is(Kind::kMemberPointer)) alignment = 8;
        mark(offset, size, Class::kInteger, Class::kInteger);
    }
    if (offset % alignment != 0) mark(0, 1, Class::kMemory, Class::kMemory);
    return alignment;
  }

  uint64_t add_array(const Type& type, uint64_t offset, int depth) {
    // The compilers differ on a struct that ends in a flexible array.
    is_unknown_ |= type.count() == 0;
    const Type element = type.target();
    const uint64_t alignment = add(element, offset, depth + 1);
    const uint64_t step = std::max<uint64_t>(element.size(), 1);
    for (uint64_t i = 1; i < type.count() && offset + i * step < 16; i++)
      add(element, offset + i * step, depth + 1);
    return alignment;
  }

  uint64_t add_record(const Type& given, uint64_t offset, int depth) {
    const Type type = needs_address_ || is_a_string(given) ? given : given.completed();
    needs_address_ |= is_a_string(type) || needs_an_address(type);
    may_need_address_ |= may_have_copy_constructor(type);
    is_unknown_ |= type.is_incomplete();
    if (needs_address_ || is_unknown_) return 1;
    uint64_t alignment = 1;
    uint64_t end = 0;
    for (const Member& member : type.members()) {
      const uint64_t first = member.bit_offset.value_or(0);
      // clang puts a struct with an _Atomic member in memory, and GCC does not.
      is_unknown_ |= !member.bit_offset || (member.type.is_atomic() && passing_.size <= 16);
      if (member.bit_width != 0) {
        mark(offset + first / 8, (first % 8 + member.bit_width + 7) / 8, Class::kInteger,
             Class::kInteger);
        alignment = std::max(alignment, member.type.size());
      } else {
        const uint64_t own =
            std::max(member.alignment, add(member.type, offset + first / 8, depth + 1));
        note_hole(offset + round_up(end, own), offset + first / 8);
        alignment = std::max(alignment, own);
      }
      end =
          std::max(end, first / 8 + (member.bit_width != 0 ? (first % 8 + member.bit_width + 7) / 8
                                                           : member.type.size()));
    }
    if (type.size() % alignment != 0) alignment = 1;  // It is packed.
    alignment = std::max(alignment, number_of(type.die(), DW_AT_alignment).value_or(1));
    note_hole(offset + round_up(std::max<uint64_t>(end, 1), alignment), offset + type.size());
    return alignment;
  }

  Passing passing_;
  bool needs_address_ = false;
  bool may_need_address_ = false;
  bool is_unknown_ = false;
  bool has_wide_vector_ = false;
  unsigned holes_ = 0;  // A bit for each eightbyte.
  int visits_ = 0;
};

// The piece of the value that is its eightbyte of this index.
Piece in_register(const Passing& passing, size_t index, uint64_t name) {
  return {index * 8, std::min<uint64_t>(passing.size - index * 8, 8), Source::kRegister, name};
}

std::optional<Place> place_of_result(const Type& type, Spare& spare) {
  Place place;
  if (type.is(Kind::kVoid)) return place;
  if (type.is(Kind::kComplex) && type.is_extended()) {
    for (uint64_t i = 0; i < 4; i++)
      place.pieces.push_back({i * 8, 8, Source::kRegister, value_plan::kSt0 + i});
    return place;
  }
  const Passing passing = Classifier().classify(type);
  if (passing.way == Way::kUnknown) return {};
  if (passing.way != Way::kByClasses) {
    spare.integer++;
    return Place{{{0, 8, Source::kRegister, value_plan::kRax}}, true};
  }
  size_t integers = 0;
  size_t vectors = 0;
  for (size_t i = 0; i < 2; i++) {
    const Class each = passing.classes[i];
    if (each == Class::kNone) continue;
    uint64_t name = value_plan::kSt0 + i;
    if (each == Class::kInteger) name = integers++ == 0 ? value_plan::kRax : value_plan::kRdx;
    if (each == Class::kSse) name = xmm(vectors++);
    if (each == Class::kSseUp) name = xmm(0) + 1;
    place.pieces.push_back(in_register(passing, i, name));
  }
  return place;
}

std::optional<Place> place_of(const Parameter& parameter, const Compiler& compiler, Spare& spare) {
  Passing passing = Classifier().classify(parameter.type);
  if (parameter.is_omitted) passing.way = Way::kByAddress;
  if (passing.way == Way::kUnknown) return {};
  Place place;
  if (parameter.is_promoted) passing.size = 8;
  if (passing.way == Way::kByAddress) {
    place.is_indirect = true;
    passing = {Way::kByClasses, {Class::kInteger, Class::kNone}, 8, 8};
  }
  const size_t integers = std::ranges::count(passing.classes, Class::kInteger);
  const size_t vectors = std::ranges::count(passing.classes, Class::kSse);
  if (passing.way == Way::kByClasses && passing.classes[0] != Class::kX87 &&
      spare.integer + integers <= std::size(kIntegerRegisters) &&
      spare.vector + vectors <= kVectorRegisters) {
    for (size_t i = 0; i < 2; i++) {
      const Class each = passing.classes[i];
      if (each == Class::kNone) continue;
      const uint64_t name = each == Class::kInteger ? kIntegerRegisters[spare.integer++]
                            : each == Class::kSse   ? xmm(spare.vector++)
                                                    : xmm(spare.vector - 1) + 1;
      place.pieces.push_back(in_register(passing, i, name));
    }
    return place;
  }
  // Where an __int128 does not fit the registers, clang before 18 departs from the ABI.
  if (compiler.family == Compiler::Family::kClang && compiler.version < 18 &&
      parameter.type.is(Kind::kInteger) && passing.size == 16) {
    return {};
  }
  if ((passing.alignment & (passing.alignment - 1)) != 0) return {};
  const uint64_t start = 8 + round_up(spare.stack - 8, std::max<uint64_t>(passing.alignment, 8));
  place.pieces.push_back({0, passing.size, Source::kStack, start});
  spare.stack = start + round_up(passing.size, 8);
  return place;
}

}  // namespace

Piece Spare::next(bool is_float, size_t skipped) const {
  const size_t index = (is_float ? vector : integer) + skipped;
  const size_t registers = is_float ? kVectorRegisters : std::size(kIntegerRegisters);
  if (index >= registers) return {0, 8, Source::kStack, stack + 8 * (index - registers)};
  return {0, 8, Source::kRegister, is_float ? xmm(index) : kIntegerRegisters[index]};
}

bool is_passed_by_value(const Type& type) {
  const Way way = Classifier().classify(type).way;
  return way == Way::kByClasses || way == Way::kInMemory;
}

Convention convention_of(const Signature& signature) {
  Convention convention;
  convention.result = place_of_result(signature.result, convention.spare);
  // Without the result's place, nothing tells whether a hidden pointer takes the first register.
  if (!convention.result) return convention;
  for (const Parameter& parameter : signature.parameters) {
    std::optional<Place> place = place_of(parameter, signature.compiler, convention.spare);
    if (!place) break;
    convention.parameters.push_back(std::move(*place));
  }
  return convention;
}

}  // namespace ftrace::values
