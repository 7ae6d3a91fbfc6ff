#include "tool/values/signature.h"

#include <algorithm>
#include <charconv>

#include "tool/values/dies.h"

namespace ftrace::values {
namespace {

constexpr size_t kMaxParameters = 256;

// libdw's header has no names yet for the two latest versions of each.
bool is_c(uint64_t language) {
  return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
         language == DW_LANG_C11 || language == 0x2c || language == 0x3e;
}

bool is_cxx(uint64_t language) {
  return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
         language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 ||
         language == 0x2a || language == 0x2b || language == 0x3a;
}

Compiler compiler_of(std::string_view producer) {
  constexpr std::string_view kClang = "clang version ";
  Compiler compiler;
  if (const size_t at = producer.find(kClang); at != std::string_view::npos) {
    compiler.family = Compiler::Family::kClang;
    std::from_chars(producer.begin() + at + kClang.size(), producer.end(), compiler.version);
  } else if (producer.starts_with("GNU ")) {
    compiler.family = Compiler::Family::kGcc;
    // It lists its options, unless told not to. The last level counts.
    const size_t level = producer.rfind(" -O");
    compiler.is_at_o0 = level != std::string_view::npos
                            ? producer.substr(level).starts_with(" -O0")
                            : producer.find(" -g") != std::string_view::npos;
    compiler.is_link_time = producer.starts_with("GNU GIMPLE");
  }
  return compiler;
}

std::vector<Dwarf_Die> parameters_of(Dwarf_Die function) {
  std::vector<Dwarf_Die> parameters;
  for (const Dwarf_Die& child : children_of(function)) {
    if (tag_of(child) == DW_TAG_formal_parameter) parameters.push_back(child);
    if (tag_of(child) != DW_TAG_GNU_formal_parameter_pack) continue;
    for (const Dwarf_Die& packed : children_of(child)) {
      if (tag_of(packed) == DW_TAG_formal_parameter) parameters.push_back(packed);
    }
  }
  return parameters;
}

// With line tables alone, every function looks like `void f()`.
bool tells_of_types(Dwarf_Die parent, int depth = 0) {
  constexpr int kMaxNesting = 8;
  Dwarf_Die die;
  int status = depth < kMaxNesting ? dwarf_child(&parent, &die) : 1;
  for (; status == 0; status = dwarf_siblingof(&die, &die)) {
    if (has(die, DW_AT_type) || has(die, DW_AT_byte_size) || tells_of_types(die, depth + 1))
      return true;
  }
  return false;
}

// GCC declares a constructor or a destructor once, with the parameters that any variant has.
bool is_of_another_variant(const Parameter& parameter) {
  return !parameter.die && (parameter.name == "__in_chrg" || parameter.name == "__vtt_parm");
}

}  // namespace

void name_the_unnamed(std::vector<Parameter>& parameters) {
  std::vector<std::string> names;
  names.reserve(parameters.size());
  for (const Parameter& parameter : parameters) names.push_back(parameter.name);
  for (size_t i = 0; i < names.size(); i++) {
    if (names[i].empty() || names[i] == "result" || names[i] == "caller" ||
        std::ranges::count(names, names[i]) > 1)
      parameters[i].name = "arg" + std::to_string(i + 1);
  }
}

std::optional<Signature> read_signature(Dwarf_Die function, Definitions& definitions) {
  const std::optional<Dwarf_Die> origin = origin_of(function);
  if (!origin || (has(function, DW_AT_specification) && !entry_of(function, DW_AT_specification)))
    return {};
  // With LTO, the origin's unit has the source's language. After dwz, it may have none.
  const Dwarf_Die unit = unit_of(function);
  const uint64_t language = number_of(unit_of(*origin), DW_AT_language)
                                .value_or(number_of(unit, DW_AT_language).value_or(0));
  const std::vector<Dwarf_Die> declared = parameters_of(*origin);
  const bool is_prototyped = has(function, DW_AT_prototyped);
  if (language == DW_LANG_Mips_Assembler || declared.size() > kMaxParameters ||
      (declared.empty() && !is_prototyped && !has(function, DW_AT_type) &&
       !tells_of_types(unit_of(*origin)))) {
    return {};
  }

  Signature signature;
  signature.result = Type::of(function, definitions);
  if (is_c(language) || is_cxx(language))
    signature.compiler = compiler_of(text_of(unit, DW_AT_producer));
  signature.is_variadic = std::ranges::any_of(children_of(*origin), [](const Dwarf_Die& child) {
    return tag_of(child) == DW_TAG_unspecified_parameters;
  });

  // A copy lists its parameters in any order, and may leave some out.
  const std::vector<Dwarf_Die> copies = parameters_of(function);
  for (const Dwarf_Die& die : declared) {
    Parameter parameter;
    parameter.name = name_of(die);
    parameter.type = Type::of(die, definitions);
    const auto copy = std::ranges::find_if(copies, [&](const Dwarf_Die& each) {
      return origin_of(each).value_or(each).addr == die.addr;
    });
    if (copy != copies.end()) parameter.die = *copy;
    parameter.is_promoted = is_c(language) && !is_prototyped &&
                            parameter.type.is(Type::Kind::kFloat) && parameter.type.size() == 4;
    if (!is_of_another_variant(parameter)) signature.parameters.push_back(std::move(parameter));
  }
  name_the_unnamed(signature.parameters);
  return signature;
}

}  // namespace ftrace::values
