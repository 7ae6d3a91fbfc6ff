#include "test/values/random_types.h"

#include <fmt/format.h>

#include <algorithm>

namespace ftrace::test {
namespace {

using Kind = RandomType::Kind;

constexpr char kPrelude[] = R"(
#include <stdbool.h>
#include <stdio.h>
#define OPAQUE __attribute__((noinline, weak))
typedef enum { RED, GREEN = 7, BLUE = -2 } Colour;
typedef const char* Text;
typedef long* Pointer;
long table[8];
OPAQUE void say(const char* text) { fputs(text, stdout); }
OPAQUE void say_signed(long value) { printf("%ld", value); }
OPAQUE void say_unsigned(unsigned long value) { printf("%lu", value); }
OPAQUE void say_char(char value) { printf("'%c'", value); }
OPAQUE void say_enum(int value) { say(value == RED ? "RED" : value == GREEN ? "GREEN" : "BLUE"); }
OPAQUE void say_float(double value) { printf("%.17g", value); }
OPAQUE void say_pointer(const void* value) { value ? printf("%p", value) : printf("NULL"); }
OPAQUE void say_text(const char* text, int size) { text ? printf("\"%.*s\"", size, text) : printf("NULL"); }
OPAQUE void say_wide(unsigned __int128 value) {
  if (value >= 10) say_wide(value / 10);
  putchar('0' + (int)(value % 10));
}
)";

std::string word(Dice& dice) {
  std::string text(dice.one_in(4) ? 16 + dice.below(12) : dice.below(8), ' ');
  for (char& c : text) c = static_cast<char>('a' + dice.below(26));
  return '"' + text + '"';
}

}  // namespace

size_t RandomType::leaves() const {
  size_t count = kind >= Kind::kStruct ? 0 : 1;
  for (const Field& field : fields) count += field.type->leaves();
  return count;
}

int RandomType::depth() const {
  int deepest = 0;
  for (const Field& field : fields) deepest = std::max(deepest, field.type->depth());
  return deepest + (kind >= Kind::kStruct ? 1 : 0);
}

void RandomType::add_leaves(const std::string& self,
                            std::vector<std::pair<std::string, const RandomType*>>& all) const {
  if (kind < Kind::kStruct) all.emplace_back(self, this);
  for (size_t i = 0; i < fields.size(); i++) {
    fields[i].type->add_leaves(
        kind == Kind::kArray ? fmt::format("{}[{}]", self, i) : self + "." + fields[i].name, all);
  }
}

std::string RandomType::printing(const std::string& self) const {
  constexpr const char* kCalls[] = {"say_signed({0});",
                                    "say_unsigned({0});",
                                    R"(say({0} ? "true" : "false");)",
                                    "say_char({0});",
                                    "say_enum({0});",
                                    "say_float({0});",
                                    "say_wide({0});",
                                    "say_pointer({0});",
                                    "say_text({0}, 99);",
                                    "say_text({0}.data(), {0}.size());",
                                    "say_text({0}.data(), {0}.size());"};
  if (kind < Kind::kStruct) return fmt::format(fmt::runtime(kCalls[static_cast<int>(kind)]), self);
  std::string code = "say(\"{\");";
  for (size_t i = 0; i < fields.size(); i++) {
    const bool is_array = kind == Kind::kArray;
    code += fmt::format("say(\"{}{}\");", i == 0 ? "" : ", ", is_array ? "" : fields[i].name + "=");
    code += fields[i].type->printing(is_array ? fmt::format("{}[{}]", self, i)
                                              : self + "." + fields[i].name);
  }
  return code + "say(\"}\");";
}

std::string RandomType::value(Dice& dice, int field_bits) const {
  const int unused = 64 - (field_bits != 0 ? field_bits : std::min(bits, 63));
  switch (kind) {
    case Kind::kSigned:
      return fmt::format("({}){}L", name, static_cast<int64_t>(dice.any()) >> unused);
    case Kind::kUnsigned:
      return fmt::format("({}){}UL", name,
                         bits == 64 && field_bits == 0 ? dice.any() : dice.any() >> unused);
    case Kind::kBool:
      return dice.one_in(2) ? "true" : "false";
    case Kind::kChar:
      return fmt::format("'{}'", static_cast<char>('A' + dice.below(26)));
    case Kind::kEnum:
      return dice.one_in(3) ? "RED" : dice.one_in(2) ? "GREEN" : "BLUE";
    case Kind::kFloat:
      return fmt::format("({})({} / 4.0)", name, static_cast<int>(dice.below(8000)) - 4000);
    case Kind::kWide:
      return fmt::format("(({}){}UL * {})", name, dice.any(), dice.below(1000));
    case Kind::kPointer:
      return fmt::format("table + {}", dice.below(8));
    case Kind::kText:
      return dice.one_in(8) ? "(Text)0" : word(dice);
    case Kind::kString:
    case Kind::kView:
      return name + "(" + word(dice) + ")";
    default:
      std::string list;
      for (const Field& field : fields) list += field.type->value(dice, field.bits) + ", ";
      return "{" + list + "}";
  }
}

RandomTypes::RandomTypes(Dice& dice, bool is_cxx)
    : dice_(dice), is_cxx_(is_cxx), source_(kPrelude) {
  types_ = {{"int", Kind::kSigned, 32},
            {"long", Kind::kSigned, 64},
            {"short", Kind::kSigned, 16},
            {"signed char", Kind::kSigned, 8},
            {"unsigned", Kind::kUnsigned, 32},
            {"unsigned long", Kind::kUnsigned, 64},
            {"unsigned short", Kind::kUnsigned, 16},
            {"unsigned char", Kind::kUnsigned, 8},
            {"bool", Kind::kBool},
            {"char", Kind::kChar},
            {"Colour", Kind::kEnum},
            {"float", Kind::kFloat},
            {"double", Kind::kFloat},
            {"Pointer", Kind::kPointer},
            {"Text", Kind::kText},
            {"long double", Kind::kFloat},
            {"unsigned __int128", Kind::kWide}};
  if (is_cxx) {
    source_ = "#include <string>\n#include <string_view>\n" + source_;
    types_.push_back({"std::string", Kind::kString, 0, {}, false});
    types_.push_back({"std::string_view", Kind::kView});
  }
  scalars_ = types_.size();
  for (int i = 0; i < 14; i++) add_struct(i);
}

const RandomType& RandomTypes::named(const std::string& name) const {
  return *std::ranges::find(types_, name, &RandomType::name);
}

const RandomType& RandomTypes::any() {
  if (dice_.one_in(4))
    return named(dice_.one_in(3) ? "double" : dice_.one_in(2) ? "int" : "Pointer");
  return types_[dice_.below(dice_.one_in(2) ? scalars_ : types_.size())];
}

const RandomType& RandomTypes::member_type() {
  if (dice_.one_in(4)) return named(dice_.one_in(3) ? "double" : "float");
  for (;;) {
    const RandomType& type = any();
    if (type.depth() < 2 && type.leaves() <= 3) return type;
  }
}

void RandomTypes::add_struct(int number) {
  RandomType type = {fmt::format("S{}", number), Kind::kStruct};
  std::string body;
  for (size_t count = is_cxx_ && dice_.one_in(12) ? 0 : 1 + dice_.below(4); count > 0; count--) {
    RandomType::Field field = {fmt::format("m{}", type.fields.size()), &member_type()};
    const Kind kind = field.type->kind;
    type.is_trivial &= field.type->is_trivial;
    body += field.type->name + " " + field.name;
    if (kind <= Kind::kUnsigned && dice_.one_in(3)) {
      field.bits = 2 + static_cast<int>(dice_.below(field.type->bits - 2));
      body += fmt::format(" : {}", field.bits);
    } else if (field.type->is_number() && kind != Kind::kChar && dice_.one_in(8)) {
      const std::vector<RandomType::Field> elements(2 + dice_.below(2), {"", field.type});
      field.type = &arrays_.emplace_back(RandomType{"", Kind::kArray, 0, elements});
      body += fmt::format("[{}]", elements.size());
    }
    body += "; ";
    type.fields.push_back(field);
  }
  // A bit-field of a packed struct may span nine bytes, which is more than is read.
  const bool can_be_packed = type.is_trivial && type.depth() == 1 &&
                             std::ranges::all_of(type.fields, [](const RandomType::Field& field) {
                               return field.bits == 0 && field.type->kind != Kind::kView;
                             });
  const char* attribute = dice_.one_in(8) && can_be_packed ? "__attribute__((packed))"
                          : dice_.one_in(16)               ? "__attribute__((aligned(16)))"
                                                           : "";
  if (is_cxx_ && dice_.one_in(4)) {
    const bool is_written = dice_.one_in(2);
    body += fmt::format("~{}() {}", type.name, is_written ? "{}" : "= default;");
    type.is_trivial &= !is_written;
  }
  source_ +=
      fmt::format("typedef struct {} {} {{ {} }} {};\n", attribute, type.name, body, type.name);
  types_.push_back(std::move(type));
}

}  // namespace ftrace::test
