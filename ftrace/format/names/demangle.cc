#include "ftrace/format/names/demangle.h"

#include <utility>

#include "ftrace/base/bytes.h"
#include "ftrace/format/names/printer.h"
#include "ftrace/format/names/vocabulary.h"

namespace ftrace {
namespace mangling {

bool Printer::module_initializer() {
  const char* separator = "initializer for module ";
  while (in_.take('W')) {
    out_.append(in_.take('P') ? ":" : separator);
    out_.append(in_.identifier());
    separator = ".";
  }
  return !in_.failed();
}

bool Printer::print_invoked_type() {
  whole_name_ = {in_.position(), end_};
  const auto is = [&](std::string_view start, std::string_view member) {
    if (!has_prefix(whole_name_, start) || whole_name_.find(member) == std::string_view::npos)
      return false;
    in_ = Cursor(tail(whole_name_, start.size()));
    return true;
  };
  if (is("NSt17_Function_handlerI", "E9_M_invokeE")) {
    skip(Goal::kArgument);
  } else if (!is("NSt6thread11_State_implINS_8_InvokerISt5tupleIJ", "E6_M_runEv") &&
             !is("NSt3__110__function6__funcI", "EEclE")) {
    return false;
  }
  type();
  return !in_.failed() && (has_prefix(last_word_, "{lambda") || has_prefix(last_word_, "$_"));
}

void Printer::special_prefix() {
  if (in_.take("TH")) {
    out_.append("TLS init function for ");
  } else if (in_.take("TW")) {
    out_.append("TLS wrapper function for ");
  } else if (in_.take("Tc")) {
    out_.append("covariant return thunk to ");
    call_offset();
    call_offset();
  } else if (in_.take('T')) {
    out_.append(in_.peek() == 'h' ? "non-virtual thunk to " : "virtual thunk to ");
    call_offset();
  } else if (in_.take("GT")) {
    out_.append(in_.next() == 'n' ? "non-transaction clone for " : "transaction clone for ");
  }
}

void Printer::call_offset() {
  const char kind = in_.next();
  if (kind != 'h' && kind != 'v') in_.fail();
  for (int offsets = kind == 'v' ? 2 : 1; offsets > 0; offsets--) {
    in_.take('n');
    in_.ordinal();
  }
}

void Printer::name(Extent extent) {
  if (in_.take('Z')) return local_name(extent);
  if (in_.take('N')) {
    const char* const start = in_.position();
    in_.skip_qualifiers();
    in_.take_any("ROH");
    const std::string_view qualifiers(start, in_.position());
    do {
      component();
    } while (!in_.failed() && !in_.take('E'));
    qualifiers_ = qualifiers;
    return;
  }
  if (in_.take("St")) word("std");
  if (in_.peek() != 'S' || substitution()) unqualified_name();
  if (in_.take('I')) arguments(extent);
  qualifiers_ = {};
}

void Printer::local_name(Extent extent) {
  if (!take_step()) return;
  if (is_full_) {
    function();
    in_.expect('E');
  } else {
    name(Extent::kWhole);
    skip(Goal::kParameters);
  }
  if (in_.take('d')) unnamed("{default arg");
  name(extent);
  in_.skip_discriminator();
}

void Printer::component() {
  if (in_.take("St")) {
    word("std");
  } else if (in_.peek() == 'S') {
    substitution();
  } else if (in_.take('I')) {
    arguments(Extent::kWhole);
  } else if (in_.peek() == 'T') {
    if (is_full_) return template_parameter();
    in_.skip_template_parameter();
    word("T");
  } else if (in_.sees("Dt") || in_.sees("DT")) {
    skip(Goal::kType);
    word("decltype(...)");
  } else if (!in_.take('M')) {
    unqualified_name();
  }
}

void Printer::unqualified_name() {
  while (in_.take('W')) {
    in_.take('P');
    in_.identifier();
  }
  in_.take_any("LF");
  ends_in_arguments_ = false;
  if (open_lists_ == 0)
    lacks_return_type_ = in_.peek() == 'C' || in_.peek() == 'D' || in_.sees("cv");
  if (is_digit(in_.peek())) {
    const std::string_view identifier = in_.identifier();
    if (!has_prefix(identifier, "_GLOBAL__N")) {
      word(identifier);
    } else if (is_full_) {
      word("(anonymous namespace)");
    }
  } else if (in_.take("Ul")) {
    unnamed("{lambda");
  } else if (in_.take("Ut")) {
    unnamed("{unnamed type");
  } else if (in_.peek() == 'C' || in_.peek() == 'D') {
    if (last_word_.empty() || !(is_digit(in_.peek(1)) || in_.sees("CI"))) return in_.fail();
    begin_word();
    if (in_.peek() == 'D') out_.append("~");
    out_.append(last_word_);
    skip(Goal::kUnqualifiedName);
  } else {
    operator_name();
  }
  in_.skip_abi_tags();
}

void Printer::unnamed(const char* kind) {
  begin_word();
  const size_t start = out_.size();
  out_.append(kind);
  if (kind[1] == 'l' && !is_full_) {
    skip(Goal::kParameters);
  } else if (kind[1] == 'l') {
    // A generic lambda's template parameters are its own.
    const char* const arguments = std::exchange(arguments_, nullptr);
    parameters();
    in_.expect('E');
    arguments_ = arguments;
  }
  out_.append("#");
  out_.append_number(in_.ordinal());
  out_.append("}");
  if (!out_.since(start).empty()) last_word_ = out_.since(start);
}

void Printer::operator_name() {
  word("operator");
  if (in_.take("cv")) {
    out_.append(" ");
    type();
    in_scope_ = true;
  } else if (in_.take("li")) {
    out_.append("\"\" ");
    out_.append(in_.identifier());
  } else {
    const char first = in_.next();
    const Operator* found = find_operator(first, in_.next());
    if (found == nullptr) return in_.fail();
    out_.append(found->spelling);
  }
}

void Printer::arguments(Extent extent) {
  out_.append(out_.since(0).ends_with('<') ? " <" : "<");
  if (!is_full_) {
    out_.append("...>");
    if (extent == Extent::kWhole) skip(Goal::kArguments);
    return;
  }
  const char* const start = in_.position();
  list();
  in_.expect('E');
  out_.append(out_.since(0).ends_with('>') ? " >" : ">");
  ends_in_arguments_ = true;
  if (open_lists_ == 0) arguments_ = start;
}

bool Printer::substitution() {
  in_.expect('S');
  if (is_lower(in_.peek())) {
    const char code = in_.next();
    // The others stand for a template with its arguments.
    const bool has_arguments = code != 'a' && code != 'b';
    const std::string_view abbreviation = std_abbreviation(code);
    if (abbreviation.empty()) in_.fail();
    word("std");
    word(has_arguments && is_full_ ? tail(abbreviation, sizeof "basic_" - 1) : abbreviation);
    if (has_arguments && !is_full_) out_.append("<...>");
    in_.skip_abi_tags();
    return false;
  }
  const size_t index = in_.substitution_index();
  if (!take_step()) return false;
  const Candidate candidate = find_candidate(whole_name_, index, dialect_);
  if (candidate.text.empty()) in_.fail();
  if (in_.failed() || candidate.kind == Candidate::kModule) return !in_.failed();

  const Cursor resume = in_;
  in_ = Cursor(candidate.text);
  if (candidate.kind == Candidate::kType) type();
  while (!in_.at_end()) component();
  if (!in_.failed()) in_ = resume;
  return false;
}

// Among short names, only that of a conversion operator contains a type.
void Printer::type() {
  if (!take_step()) return;
  in_scope_ = false;
  const char code = in_.peek();
  const std::string_view builtin = code == 'D' ? extended_type(in_.peek(1)) : builtin_type(code);
  if (!builtin.empty()) {
    out_.append(builtin);
    skip(Goal::kType);
  } else if (is_digit(code) || code == 'N' || code == 'S' || code == 'Z' || code == 'W') {
    name(Extent::kWhole);
  } else if (code == 'T' || in_.sees("Dt") || in_.sees("DT")) {
    component();
    if (is_full_ && in_.take('I')) arguments(Extent::kWhole);
  } else if (is_full_ && in_.take("Dp")) {
    pack_expansion();
  } else {
    compound_type();
  }
}

void Printer::compound_type() {
  const char code = in_.peek();
  if (is_full_ && (in_.take("PF") || in_.take("RF") || in_.take('F'))) {
    return function_type(code == 'P' ? " (*)" : code == 'R' ? " (&)" : " ");
  }
  if (in_.take_any("PROKV")) {
    type();
    // A template's argument may be a reference already, and then stays one.
    const std::string_view inner = out_.since(0);
    if (code == 'R' && inner.ends_with("&&")) return out_.rewind(inner.size() - 1);
    if (inner.ends_with('&')) return;
    if (code == 'P') out_.append("*");
    if (code == 'R') out_.append("&");
    if (code == 'O') out_.append("&&");
    if (code == 'K') out_.append(" const");
    if (code == 'V') out_.append(" volatile");
    return;
  }
  if (code == 'F' || in_.sees("Do")) {
    out_.append("{function}");
  } else if (code == 'M') {
    out_.append("{member pointer}");
  } else {
    out_.append(code == 'A' ? "{array}" : "{type}");
  }
  skip(Goal::kType);
}

void Printer::begin_word() {
  if (in_scope_) out_.append("::");
  in_scope_ = true;
}

void Printer::word(std::string_view text) {
  begin_word();
  out_.append(text);
  last_word_ = text;
}

}  // namespace mangling

bool append_invoked_lambda(std::string_view symbol, NameBuffer& out, bool is_full) {
  if (!has_prefix(symbol, "_ZNSt") || symbol.size() > mangling::kMaxSymbolBytes) return false;
  const size_t start = out.size();
  if (mangling::Printer(tail(symbol, 2), mangling::Dialect::kOpenScopes, is_full, out)
          .print_invoked_type()) {
    out.append("::operator()");
    return true;
  }
  out.rewind(start);
  return false;
}

bool append_demangled(std::string_view symbol, bool is_full, NameBuffer& out) {
  using mangling::Dialect;
  if (!has_prefix(symbol, "_Z") || symbol.size() > mangling::kMaxSymbolBytes) return false;
  symbol.remove_prefix(2);
  const size_t start = out.size();
  for (const Dialect dialect : {Dialect::kClosedScopes, Dialect::kOpenScopes}) {
    if (mangling::Printer(symbol, dialect, is_full, out).print() && out.size() > start) return true;
    out.rewind(start);
  }
  return false;
}

}  // namespace ftrace
