#include "tool/values/prototypes.h"

#include <algorithm>
#include <charconv>

#include "tool/values/dies.h"

extern "C" const char kLibcPrototypes[];

namespace ftrace::values {
namespace {

using Kind = Type::Kind;

bool is_part_of_glibc(const planner::ElfModule& module) {
  constexpr std::string_view kNames[] = {"libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0",
                                         "librt.so.1"};
  const std::string_view name =
      module.bytes_from(module.dynamic(DT_STRTAB) + module.dynamic(DT_SONAME));
  return std::ranges::count(kNames, head(name, name.find('\0'))) != 0;
}

bool points_to_char(const Type& type) {
  return type.is(Kind::kPointer) && type.target().is(Kind::kCharacter);
}

// Whether it is a text that the function reads and then changes. The headers do not say.
bool is_edited(std::string_view function, const Parameter& parameter, size_t index) {
  constexpr std::string_view kEditors[] = {"strtok", "strtok_r", "putenv", "dirname"};
  return parameter.name == "__template" ||
         (index == 0 && std::ranges::count(kEditors, function) != 0);
}

// `accesses` is from the header's access attributes: pairs of the position of a pointer and that of
// its length, which is 0 if it has none. Otherwise a text is bounded by a size_t called n or len
// that follows it, with nothing but other texts between them.
void describe_pointers(Signature& signature, std::string_view name, std::string_view accesses) {
  std::vector<Parameter>& parameters = signature.parameters;
  std::vector<bool> is_settled(parameters.size() + 1);
  // The headers of some of these tell only of the destination.
  const bool is_bounded =
      name.find("strn") != std::string_view::npos || name.find("stpn") != std::string_view::npos;
  while (!accesses.empty() && !is_bounded) {
    size_t positions[2] = {};
    for (size_t& position : positions) {
      const std::string_view digits = take_field(accesses, '$');
      std::from_chars(digits.begin(), digits.end(), position);
      is_settled.at(position) = true;
    }
    if (positions[1] != 0) parameters.at(positions[0] - 1).length = positions[1] - 1;
  }
  std::optional<size_t> length;
  for (size_t i = parameters.size(); i-- > 0;) {
    Parameter& parameter = parameters[i];
    const bool is_text = points_to_char(parameter.type) && parameter.type.target().is_const();
    parameter.is_buffer =
        points_to_char(parameter.type) && !is_text && !is_edited(name, parameter, i);
    signature.returns_buffer |= is_bounded && parameter.is_buffer;
    if (is_text && !is_settled[i + 1]) parameter.length = length;
    if (is_text) continue;
    const bool is_length = parameter.type.name() == "size_t" && !is_settled[i + 1] &&
                           name != "parse_printf_format" &&
                           (parameter.name == "__n" || parameter.name.ends_with("len"));
    length = is_length ? std::optional(i) : std::nullopt;
  }
}

}  // namespace

Prototypes::Prototypes(const planner::ElfModule& module) {
  if (!is_part_of_glibc(module)) return;
  exports_ = module.dynamic_symbols();
  // The section headers are the end of the file.
  const auto header = load<Elf64_Ehdr>(kLibcPrototypes);
  file_.assign(kLibcPrototypes, header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr));
  elf_version(EV_CURRENT);
  elf_.reset(elf_memory(file_.data(), file_.size()));
  dwarf_.reset(dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr));
  definitions_.emplace(dwarf_.get());
  Dwarf_CU* unit = nullptr;
  Dwarf_Die top;
  if (dwarf_get_units(dwarf_.get(), unit, &unit, nullptr, nullptr, &top, nullptr) != 0) return;
  for (const Dwarf_Die& die : children_of(top)) {
    std::string_view name = name_of(die);
    if (take_field(name, '$') == "prototype") functions_.emplace(take_field(name, '$'), die);
  }
}

std::optional<Layout> Prototypes::layout_of(uint64_t address, std::string_view name) {
  // A function that an IFUNC may choose has that one's name, but not its address.
  auto found = functions_.end();
  for (const planner::Symbol& symbol : exports_) {
    const bool is_here = symbol.type() == STT_FUNC && symbol.entry.st_value == address;
    const bool is_named = (is_here || symbol.type() == STT_GNU_IFUNC) && symbol.name == name;
    if ((is_named || (is_here && found == functions_.end())) && functions_.contains(symbol.name))
      found = functions_.find(symbol.name);
  }
  if (found == functions_.end()) return {};
  Signature signature = read_signature(found->second, *definitions_).value();
  std::string_view accesses = name_of(found->second);
  take_field(accesses, '$');
  take_field(accesses, '$');
  describe_pointers(signature, found->first, accesses);
  for (Parameter& parameter : signature.parameters)
    parameter.name.erase(0, parameter.name.find_first_not_of('_'));
  name_the_unnamed(signature.parameters);
  return conventional_layout(std::move(signature));
}

}  // namespace ftrace::values
