#include "tool/values/display.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace ftrace::values {
namespace {

using Kind = Type::Kind;
using Op = value_plan::Op;

constexpr size_t kMaxEnumBytes = 16 << 10;
constexpr size_t kMaxNameShown = 100;
// It bounds the work on types that have no data, or that contain themselves.
constexpr int kMaxVisits = 200;

Steps put_counted(const Steps& length, const Steps& text, Op put = Op::kPutBytes) {
  return Steps(length).add(Op::kKeep).add(text).add(put);
}

// The lowest bit says whether the text lies elsewhere.
Steps put_llvm_string(const Object& string) {
  const Steps inside = put_counted(
      string.load(1, 7, false), string.part(Type(), 1).address().value_or(Steps().add(Op::kFail)));
  const Steps elsewhere = put_counted(string.load_bytes(8, 8), string.load_bytes(16, 8))
                              .constant(0)
                              .add(Op::kSkipIfZero, 0, 0, inside.all().size());
  return string.load(0, 1, false)
      .add(Op::kSkipIfZero, 0, 0, elsewhere.all().size())
      .add(elsewhere)
      .add(inside);
}

std::optional<Steps> put_library_string(const Object& string) {
  const auto word = [&](uint64_t index) { return string.load_bytes(index * 8, 8); };
  switch (string.type().string_layout()) {
    case StringLayout::kGnu:
    case StringLayout::kLengthLast:
      return put_counted(word(1), word(0));
    case StringLayout::kLengthFirst:
      return put_counted(word(0), word(1));
    case StringLayout::kGnuShared:
      return put_counted(word(0).add(Op::kLoad, 8, 0, -24), word(0));
    case StringLayout::kLlvm:
      return put_llvm_string(string);
    case StringLayout::kNone:
      break;
  }
  return {};
}

// An array of one char, or none, at the end of a struct is only where a longer text begins.
std::optional<Steps> put_array(const Object& array) {
  std::optional<Steps> address = array.address();
  if (!address) return {};
  if (array.type().size() <= 1) return address->add(Op::kPutString);
  return put_counted(Steps().constant(array.type().size()), *address, Op::kPutStringUpTo);
}

std::string entries_of(const Type& type) {
  std::string entries;
  for (const Enumerator& each : type.enumerators()) {
    if (each.name.empty() || entries.size() + each.name.size() > kMaxEnumBytes) continue;
    entries.append(bytes_of(each.value)).append(each.name).push_back('\0');
  }
  return entries;
}

PieceKind kind_of(const Type& type, Format format) {
  if (format == Format::kSigned) return PieceKind::kSigned;
  if (format == Format::kUnsigned) return PieceKind::kUnsigned;
  if (format == Format::kCharacter) return PieceKind::kCharacter;
  if (format == Format::kFloat) return PieceKind::kFloat;
  if (format == Format::kHex) return PieceKind::kHex;
  switch (type.kind()) {
    case Kind::kBool:
      return PieceKind::kBool;
    case Kind::kCharacter:
      return PieceKind::kCharacter;
    case Kind::kFloat:
      return PieceKind::kFloat;
    case Kind::kPointer:
    case Kind::kReference:
      return PieceKind::kPointer;
    case Kind::kInteger:
    case Kind::kEnum:
      return type.is_signed() ? PieceKind::kSigned : PieceKind::kUnsigned;
    default:
      return PieceKind::kHex;
  }
}

Steps put_wide(const Object& object, uint64_t offset, uint64_t bytes) {
  return object.load_bytes(offset, 8)
      .add(Op::kKeep)
      .add(object.load_bytes(offset + 8, bytes - 8))
      .add(Op::kPutWide, bytes);
}

Steps put_unknown() { return Steps().add(Op::kFail).put(1); }

// Of the binary formats, only float, double and the x87's can be printed.
Steps put_float(const Object& object, uint64_t offset, uint64_t bytes) {
  if (object.type().is_extended()) return put_wide(object, offset, 10);
  return bytes == 4 || bytes == 8 ? object.load_bytes(offset, bytes).put(bytes) : put_unknown();
}

class DisplayBuilder {
 public:
  DisplayBuilder(Format format, size_t most_puts, Display& display)
      : format_(format), last_put_(display.puts + most_puts), display_(display) {}

  void show(const Object& object, int depth) {
    const Type& type = object.type();
    if (type.is(Kind::kReference) && depth == 0 && is_small(type.target()))
      return show(object.target(), depth);
    // In a union another member may be the active one, so no member is read as a string.
    if (const auto string = unions_ == 0 ? string_steps(object, format_) : std::nullopt)
      return display_.add_datum(PieceKind::kString, *string);
    const bool is_list = type.is(Kind::kArray) || type.is(Kind::kVector);
    if (!is_list && !type.is_record() && !type.is(Kind::kComplex)) return show_number(object);
    if (type.is_record() && type.completed().is_incomplete())
      return display_.add_datum(PieceKind::kHex, put_unknown());
    literal("{");
    is_first_ = true;
    if (depth == kMaxDepthShown || (is_list && type.count() == 0)) {
      literal("...");
    } else if (is_list) {
      show_elements(object, depth);
    } else if (type.is(Kind::kComplex)) {
      show_complex(object);
    } else {
      std::multiset<std::string_view> names;
      gather_names(type, names);
      show_members(object, depth, names);
    }
    literal("}");
    is_first_ = false;
  }

 private:
  bool is_small(const Type& type) const {
    if (type.string_layout() != StringLayout::kNone || format_ != Format::kByType) return true;
    return type.size() != 0 && type.size() <= kMaxReferredBytes;
  }

  void literal(std::string_view text) { display_.add_piece(PieceKind::kLiteral, text); }

  // False if there is no room for another item, and the braces are to close.
  bool begin_item(std::string_view name, bool has_room = true) {
    if (is_cut_) return false;
    is_cut_ = display_.puts >= last_put_ || ++visits_ > kMaxVisits;
    const bool goes_on = has_room && !is_cut_;
    literal(fmt::format("{}{}{}", is_first_ ? "" : ", ",
                        goes_on ? head(name, kMaxNameShown) : "...",
                        goes_on && !name.empty() ? "=" : ""));
    is_first_ = false;
    return goes_on;
  }

  static bool is_merged(const Member& member) {
    return member.name.empty() && member.type.is_record() &&
           member.type.string_layout() == StringLayout::kNone;
  }

  static void gather_names(const Type& record, std::multiset<std::string_view>& names) {
    for (const Member& member : record.completed().members()) {
      if (names.size() > kMaxVisits) return;
      names.insert(member.name);
      if (is_merged(member)) gather_names(member.type, names);
    }
  }

  // A template keeps only its first argument, which tells the parts of a std::tuple apart.
  static std::string qualified(const Type& record, std::string_view field) {
    const std::string_view name = record.name();
    const size_t comma = name.find(',');
    return fmt::format("{}{}::{}", head(name, comma), comma != name.npos ? ">" : "", field);
  }

  // The fields of base classes and of anonymous members are shown as the record's own. `names` has
  // the names of them all.
  void show_members(const Object& record, int depth, const std::multiset<std::string_view>& names) {
    const int is_union = record.type().is(Kind::kUnion) ? 1 : 0;
    unions_ += is_union;
    for (const Member& member : record.type().completed().members()) {
      if (member.is_artificial) continue;
      const bool is_ambiguous = !member.name.empty() && names.count(member.name) > 1;
      if (is_merged(member) && ++visits_ < kMaxVisits) {
        show_members(record.member(member), depth, names);
      } else if (begin_item(is_ambiguous ? qualified(record.type(), member.name)
                                         : std::string(member.name))) {
        show(record.member(member), depth + 1);
      }
    }
    unions_ -= is_union;
  }

  void show_elements(const Object& array, int depth) {
    const Type element = array.type().target();
    for (uint64_t i = 0; i < array.type().count() && begin_item("", i < kMaxElementsShown); i++)
      show(array.part(element, static_cast<int64_t>(i * element.size())), depth + 1);
  }

  void show_complex(const Object& number) {
    const uint64_t half = number.type().size() / 2;
    if (begin_item("real")) display_.add_datum(PieceKind::kFloat, put_float(number, 0, half));
    if (begin_item("imag")) display_.add_datum(PieceKind::kFloat, put_float(number, half, half));
  }

  // In a struct, the format is only for the members that can have it.
  Format format_of(const Object& object) const {
    if (!object.has_type() || format_ == Format::kHex) return format_;
    const bool fits = object.type().is(Kind::kFloat) == (format_ == Format::kFloat);
    return fits && format_ != Format::kString ? format_ : Format::kByType;
  }

  void show_number(const Object& object) {
    const Type& type = object.type();
    const Format format = format_of(object);
    const PieceKind kind = kind_of(type, format);
    const uint64_t bits =
        format == Format::kCharacter ? std::min<uint64_t>(object.bits(), 8) : object.bits();
    Steps steps;
    if (kind == PieceKind::kFloat) {
      steps = put_float(object, 0, bits / 8);
    } else if (bits == 128) {
      steps = put_wide(object, 0, type.is_extended() ? 10 : 16);
    } else if (bits == 0 || bits > 64) {
      steps = put_unknown();
    } else if (!object.has_type() && format == Format::kSigned) {
      steps = object.load_bytes(0, 8).add(Op::kGuessSign).put(8);
    } else if (object.is_bit_field()) {
      steps = object.load(0, bits, kind == PieceKind::kSigned).put((bits + 7) / 8);
    } else {
      steps = object.load_bytes(0, bits / 8).put(bits / 8);
    }
    display_.add_datum(kind, steps, format == Format::kByType ? entries_of(type) : "");
  }

  const Format format_;
  const size_t last_put_;
  Display& display_;
  bool is_first_ = true;
  bool is_cut_ = false;
  int unions_ = 0;
  int visits_ = 0;
};

}  // namespace

void Display::add_piece(PieceKind kind, std::string_view bytes) {
  const PieceHead piece = {kind, 0, static_cast<uint16_t>(bytes.size())};
  description.append(bytes_of(piece)).append(bytes);
}

void Display::add_datum(PieceKind kind, const Steps& more, std::string_view entries) {
  add_piece(kind, entries);
  steps.add(more);
  puts++;
}

std::optional<Steps> string_steps(const Object& object, Format format) {
  const Type& type = object.type();
  if (format != Format::kByType && format != Format::kString) return {};
  if (type.is_record()) return put_library_string(object);
  const bool is_asked = format == Format::kString;
  const bool is_of_char =
      (type.is(Kind::kPointer) || type.is(Kind::kArray)) && type.target().is(Kind::kCharacter);
  const bool is_input = object.length && type.target().is_const() && type.target().is(Kind::kVoid);
  if (!is_asked && !is_input && (!is_of_char || object.is_buffer)) return {};
  if (type.is(Kind::kArray)) return type.target().size() == 1 ? put_array(object) : std::nullopt;
  if (object.has_type() && !type.is(Kind::kPointer) &&
      (!type.is(Kind::kInteger) || object.bits() != 64))
    return {};
  if (!object.length) return object.target().address().value().add(Op::kPutString);
  return put_counted(*object.length, object.load_bytes(0, 8),
                     is_of_char ? Op::kPutStringUpTo : Op::kPutBytes);
}

void check_format(const Object& given, Format format, std::string_view name) {
  const Object object = given.dereferenced();
  const Type& type = object.type();
  if (format == Format::kByType || format == Format::kHex || type.is(Kind::kUnknown) ||
      type.is_record() || type.is(Kind::kArray) || type.is(Kind::kVector)) {
    return;
  }
  const bool is_float = type.is(Kind::kFloat) || type.is(Kind::kComplex);
  const char* kind = is_float != (format == Format::kFloat)
                         ? (is_float ? "is floating-point" : "is not floating-point")
                     : format == Format::kString && !string_steps(object, format) ? "is no pointer"
                                                                                  : nullptr;
  if (kind != nullptr)
    throw Misfit(fmt::format("{} {}, so it cannot be /{}", name, kind, static_cast<char>(format)));
}

void show(const Object& object, Format format, size_t most_puts, Display& display) {
  DisplayBuilder(format, std::min(most_puts, kMaxFieldsShown), display).show(object, 0);
}

}  // namespace ftrace::values
