#include "ftrace/format/names/demangle.h"

#include "ftrace/base/bytes.h"
#include "ftrace/format/names/cursor.h"
#include "ftrace/format/names/skipper.h"
#include "ftrace/format/names/vocabulary.h"

namespace ftrace {
namespace mangling {
namespace {

class Printer {
 public:
  Printer(std::string_view encoding, Dialect dialect, NameBuffer& out)
      : in_(encoding), end_(encoding.data() + encoding.size()), dialect_(dialect), out_(out) {}

  bool print() {
    special_prefix();
    whole_name_ = {in_.position(), end_};
    name(Extent::kToItsLastWord);
    return !in_.failed();
  }

 private:
  // Nothing is printed after the function's own template arguments, so they need not be read.
  enum class Extent { kToItsLastWord, kWhole };

  // Each type, local name and substitution that is printed takes one step. That bounds the
  // recursion, and the number of times that any part of the symbol is read.
  static constexpr int kMaxSteps = 40;

  bool take_step() {
    if (++steps_ > kMaxSteps) in_.fail();
    return !in_.failed();
  }
  void skip(Goal goal) { mangling::skip(in_, goal, dialect_); }

  void special_prefix();
  void call_offset();
  void name(Extent extent);
  void local_name(Extent extent);
  void component();
  void unqualified_name();
  void unnamed(const char* kind);
  void operator_name();
  void arguments(Extent extent);
  void substitution();
  void type();
  void compound_type();
  void begin_word();
  void word(std::string_view text);

  Cursor in_;
  const char* end_;
  std::string_view whole_name_;
  Dialect dialect_;
  NameBuffer& out_;
  bool in_scope_ = false;       // the next word needs "::" before it
  std::string_view last_word_;  // what a constructor or destructor is called
  int steps_ = 0;
};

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
    in_.skip_qualifiers();
    in_.take_any("ROH");
    do {
      component();
    } while (!in_.failed() && !in_.take('E'));
    return;
  }
  if (in_.take("St")) word("std");
  in_.peek() == 'S' ? substitution() : unqualified_name();
  if (in_.take('I')) arguments(extent);
}

void Printer::local_name(Extent extent) {
  if (!take_step()) return;
  name(Extent::kWhole);
  skip(Goal::kParameters);
  if (in_.take('d')) unnamed("{default arg#");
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
  if (is_digit(in_.peek())) {
    const std::string_view identifier = in_.identifier();
    if (!has_prefix(identifier, "_GLOBAL__N")) word(identifier);
  } else if (in_.take("Ul")) {
    skip(Goal::kParameters);
    unnamed("{lambda#");
  } else if (in_.take("Ut")) {
    unnamed("{unnamed type#");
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
  out_.append(out_.since(0).ends_with('<') ? " <...>" : "<...>");
  if (extent == Extent::kWhole) skip(Goal::kArguments);
}

void Printer::substitution() {
  in_.expect('S');
  if (is_lower(in_.peek())) {
    const char code = in_.next();
    if (std_abbreviation(code).empty()) return in_.fail();
    word("std");
    word(std_abbreviation(code));
    // The others stand for a template with its arguments.
    if (code != 'a' && code != 'b') out_.append("<...>");
    return in_.skip_abi_tags();
  }
  const size_t index = in_.substitution_index();
  if (!take_step()) return;
  const Candidate candidate = find_candidate(whole_name_, index, dialect_);
  if (candidate.text.empty()) return in_.fail();

  const Cursor resume = in_;
  in_ = Cursor(candidate.text);
  if (candidate.is_type) type();
  while (!in_.at_end()) component();
  if (!in_.failed()) in_ = resume;
}

// Only a conversion operator has a type in its name.
void Printer::type() {
  if (!take_step()) return;
  in_scope_ = false;
  const char code = in_.peek();
  const std::string_view builtin = code == 'D' ? extended_type(in_.peek(1)) : builtin_type(code);
  if (!builtin.empty()) {
    out_.append(builtin);
    skip(Goal::kType);
  } else if (is_digit(code) || code == 'N' || code == 'S' || code == 'Z') {
    name(Extent::kWhole);
  } else if (code == 'T' || in_.sees("Dt") || in_.sees("DT")) {
    component();
  } else {
    compound_type();
  }
}

void Printer::compound_type() {
  const char code = in_.peek();
  if (in_.take_any("PROKV")) {
    type();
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

}  // namespace
}  // namespace mangling

bool append_demangled(std::string_view symbol, NameBuffer& out) {
  using mangling::Dialect;
  if (!has_prefix(symbol, "_Z") || symbol.size() > mangling::kMaxSymbolBytes) return false;
  symbol.remove_prefix(2);
  const size_t start = out.size();
  for (const Dialect dialect : {Dialect::kClosedScopes, Dialect::kOpenScopes}) {
    if (mangling::Printer(symbol, dialect, out).print() && out.size() > start) return true;
    out.rewind(start);
  }
  return false;
}

}  // namespace ftrace
