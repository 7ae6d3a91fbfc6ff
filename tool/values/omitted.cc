#include "tool/values/omitted.h"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <string>

namespace ftrace::values {
namespace {

// Without `this` and `...`. It is 0 if the name does not tell.
size_t declared_parameters(std::string_view symbol) {
  const std::unique_ptr<char, void (*)(void*)> demangled(
      abi::__cxa_demangle(std::string(symbol).c_str(), nullptr, nullptr, nullptr), std::free);
  std::string_view text = demangled != nullptr ? demangled.get() : "";
  text = text.substr(0, text.rfind(')') + 1);
  if (text.empty() || text.ends_with("()")) return 0;
  size_t count = text.ends_with("...)") ? 0 : 1;
  int depth = 0;
  for (auto c = text.rbegin(); c != text.rend(); c++) {
    depth += (*c == ')' || *c == '>' ? 1 : 0) - (*c == '(' || *c == '<' ? 1 : 0);
    if (depth == 0) break;
    count += depth == 1 && *c == ',' ? 1 : 0;
  }
  return count;
}

bool takes_no_integer_register(const Place& place) {
  return std::ranges::all_of(place.pieces, [](const Piece& piece) {
    return piece.source != Piece::Source::kRegister || is_xmm(piece.where);
  });
}

}  // namespace

void doubt_positions(std::span<Parameter> parameters, std::span<const Place> places,
                     std::string_view symbol) {
  const size_t count = std::min(parameters.size(), places.size());
  const size_t own = count - std::ranges::count(parameters.first(count), "this", &Parameter::name);
  const bool lacks_last = declared_parameters(symbol) > own;
  for (size_t end = 0; end <= count; end++) {
    if (end < count ? !parameters[end].is_omitted : !lacks_last) continue;
    for (size_t i = end; i > 0; i--) {
      if (!parameters[i - 1].is_omitted && !takes_no_integer_register(places[i - 1])) break;
      if (parameters[i - 1].is_omitted) continue;
      for (Parameter& each : parameters.first(std::min(end + 1, count)).subspan(i - 1))
        each.has_doubtful_position = true;
    }
  }
}

}  // namespace ftrace::values
