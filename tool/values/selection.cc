#include "tool/values/selection.h"

#include <fmt/format.h>

#include <algorithm>

namespace ftrace::values {
namespace {

using Kind = Type::Kind;
using Root = Expression::Root;

constexpr int kMaxNesting = 16;
constexpr size_t kMaxFields = 10'000;

// Its place depends on how many of those before it are floating-point. That is known if it is the
// first, or if no other is.
Object variadic_argument(const Layout& layout, const Expression& expression) {
  const size_t skipped = expression.position - 1 - layout.parameters.size();
  if (!layout.spare) return Object::word({});
  const bool is_float = expression.format == Format::kFloat && expression.selectors.empty();
  const Object object = Object::word({{layout.spare->next(is_float, is_float ? 0 : skipped)}});
  return skipped == 0 ? object : object.if_vectors_are(layout.spare->vector + (is_float ? 1 : 0));
}

Object untyped_root(const Expression& expression) {
  const bool is_float = expression.format == Format::kFloat && expression.selectors.empty();
  if (expression.root == Root::kPosition)
    return Object::word({{Spare().next(is_float, expression.position - 1)}});
  const uint8_t name = is_float ? xmm(0) : uint8_t{value_plan::kRax};
  return Object::word({{{0, 8, Piece::Source::kRegister, name}}});
}

Object root_of(const Expression& expression, const Layout& layout, std::string_view function) {
  const Signature& signature = layout.signature;
  if (expression.root == Root::kResult) {
    if (signature.result.is(Kind::kVoid)) throw Misfit(fmt::format("{} returns nothing", function));
    return result_of(layout);
  }
  if (expression.root == Root::kPosition && expression.position <= signature.parameters.size() &&
      signature.parameters[expression.position - 1].has_doubtful_position) {
    return Object::word({});
  }
  std::vector<std::string> names;
  for (const Parameter& parameter : signature.parameters) {
    if (parameter.name == expression.root_text) return parameter_of(layout, names.size());
    names.push_back(parameter.name);
  }
  if (expression.root == Root::kPosition) {
    if (expression.position <= names.size()) return parameter_of(layout, expression.position - 1);
    if (signature.is_variadic) return variadic_argument(layout, expression);
  }
  throw Misfit(fmt::format("{} has no parameter {}; it has {}", function, expression.root_text,
                           list_of(names)));
}

// The record's own fields hide those of its base classes. `names` gets those that were passed over.
std::optional<Object> find_field(const Object& record, std::string_view name,
                                 std::vector<std::string>& names, int depth = 0) {
  const std::vector<Member> members = record.type().completed().members();
  for (const Member& member : members) {
    if (member.name == name) return record.member(member);
    if (!member.name.empty() && !member.is_artificial) names.emplace_back(member.name);
  }
  for (const Member& member : members) {
    if (!member.name.empty() || depth == kMaxNesting || names.size() > kMaxFields) continue;
    names.emplace_back();
    if (auto field = find_field(record.member(member), name, names, depth + 1)) return field;
  }
  return {};
}

// As in GDB, `.` and `->` both follow a pointer.
Object field_of(Object object, const std::string& name, const std::string& owner) {
  if (!object.has_type()) {
    throw Misfit(fmt::format(
        "{} has no known type, so it has no field {}; build with -g, or use [N]", owner, name));
  }
  if (object.type().is(Kind::kPointer)) object = object.target();
  if (object.type().is(Kind::kArray)) object = object.part(object.type().target(), 0);
  const Type type = object.type().completed();
  if (!type.is_record())
    throw Misfit(
        fmt::format("{} is not a struct or a pointer to one, so it has no field {}", owner, name));
  if (type.is_incomplete()) {
    throw Misfit(fmt::format("the debug information has no one definition of {}, the type of {}",
                             type.name(), owner));
  }
  std::vector<std::string> names;
  if (std::optional<Object> field = find_field(object, name, names)) return *field;
  std::erase(names, "");
  throw Misfit(fmt::format("{} has no field {}; it has {}", owner, name, list_of(names)));
}

Object element_of(const Object& object, int64_t index, const std::string& owner) {
  if (!object.has_type()) return object.target().part(Type(), index * 8);
  const Type& type = object.type();
  if (!type.is(Kind::kPointer) && !type.is(Kind::kArray) && !type.is(Kind::kVector))
    throw Misfit(fmt::format("{} is neither an array nor a pointer", owner));
  const Type element = index != 0 ? type.target().completed() : type.target();
  int64_t offset = 0;
  if (element.is(Kind::kVoid) || (index != 0 && element.size() == 0))
    throw Misfit(fmt::format("the size of what {} points to is unknown", owner));
  if (__builtin_mul_overflow(index, element.size(), &offset) ||
      offset != static_cast<int32_t>(offset))
    throw Misfit(fmt::format("{}[{}] is more than 2 GiB away", owner, index));
  return (type.is(Kind::kPointer) ? object.target() : object).part(element, offset);
}

}  // namespace

Object select(const Expression& expression, const Layout* layout, std::string_view function) {
  Object object =
      layout != nullptr ? root_of(expression, *layout, function) : untyped_root(expression);
  for (size_t i = 0; i < expression.selectors.size(); i++) {
    const Selector& selector = expression.selectors[i];
    const std::string owner = expression.name(i);
    object = selector.kind == Selector::Kind::kIndex
                 ? element_of(object.dereferenced(), selector.index, owner)
                 : field_of(object.dereferenced(), selector.field, owner);
  }
  return object;
}

std::string list_of(const std::vector<std::string>& names) {
  constexpr size_t kMostBytes = 700;
  std::string list;
  for (size_t i = 0; i < names.size(); i++) {
    if (list.size() > kMostBytes) return fmt::format("{} and {} more", list, names.size() - i);
    list += (i == 0 ? "" : i + 1 == names.size() ? " and " : ", ") + names[i];
  }
  return names.empty() ? "none" : list;
}

}  // namespace ftrace::values
