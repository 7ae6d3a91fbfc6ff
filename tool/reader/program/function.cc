#include "tool/reader/program/function.h"

#include <algorithm>

#include "ftrace/format/names/aliases.h"
#include "ftrace/format/names/short_name.h"
#include "tool/reader/io/text.h"
#include "tool/reader/program/names.h"

namespace ftrace::reader {

std::string short_name_of(std::string_view symbol) {
  char name[kMaxNameBytes];
  return readable_name({name, short_name(symbol, name)});
}

std::string Function::signature() const {
  if (!lambda.empty()) return lambda + "::operator()";
  if (symbol == nullptr) return {};
  std::string text = signature_of(symbol->symbol);
  // The short name says more where the symbol has dots of its own, or could not be demangled.
  return name.starts_with(text) || text.starts_with("_Z") ? name : text;
}

std::string Function::name_in(NameStyle style) const {
  std::string full = style == NameStyle::kFull ? signature() : "";
  return full.empty() ? name : full;
}

std::vector<std::string> Function::aliases() const {
  std::vector<std::string> names;
  std::string_view noted = symbol == nullptr ? tail(alias_note, kAliasesStart.size()) : "";
  while (!noted.empty() && names.size() < kMostShownAliases) {
    const size_t end = std::min(noted.find(", "), noted.size() - 1);
    names.emplace_back(noted.substr(0, end));
    noted = tail(noted, end + 2);
  }
  for (const ElfFunction* other : other_symbols) {
    std::string text = short_name_of(other->symbol);
    if (text == logged_name()) {
      text = signature_of(other->symbol);
      if (text == signature_of(symbol->symbol)) continue;
      const std::string type(lambda.empty() ? "" : invoked_lambda(text));
      if (!type.empty()) text = shortened(type) + "::operator()";
    }
    names.push_back(std::move(text));
  }
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

std::string_view Function::variant() const {
  if (symbol == nullptr) return {};
  // Most classes have one piece of code for both the complete and the base variant.
  const auto is_complete = [](const ElfFunction* f) { return variant_of(f->symbol) == "complete"; };
  return std::ranges::any_of(other_symbols, is_complete) ? "complete" : variant_of(symbol->symbol);
}

std::string Function::module_name() const {
  return binary != nullptr ? printable(file_name(binary->module().path)) : "";
}

std::optional<SourcePlace> Function::source() const {
  if (binary == nullptr) return std::nullopt;
  std::optional<SourcePlace> place = binary->place_at(
      address, lambda.empty() ? Binary::Wanted::kFunction : Binary::Wanted::kInlinedLambda);
  binary->warn_of_problem();
  return place;
}

}  // namespace ftrace::reader
