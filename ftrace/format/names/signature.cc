// The parts of a Printer that only a full name needs. They spell it as c++filt does, except that an
// expression, an array or a pointer to a member is a placeholder.

#include <utility>

#include "ftrace/format/names/printer.h"

namespace ftrace::mangling {

// It stops at the symbol's end, or at the E that follows the function around a local name.
void Printer::function() {
  const int open_lists = std::exchange(open_lists_, 0);
  const char* const outer_arguments = arguments_;
  name(Extent::kWhole);
  const std::string_view qualifiers = qualifiers_;
  if (!in_.at_end() && in_.peek() != 'E') {
    if (ends_in_arguments_ && !lacks_return_type_) skip(Goal::kType);
    parameters();
    if (qualifiers.find('K') != std::string_view::npos) out_.append(" const");
    if (qualifiers.ends_with('R')) out_.append(" &");
    if (qualifiers.ends_with('O')) out_.append(" &&");
  }
  open_lists_ = open_lists;
  if (open_lists != 0) arguments_ = outer_arguments;
}

void Printer::parameters() {
  out_.append("(");
  if (!in_.take('v')) list();
  out_.append(")");
}

// An empty pack prints nothing, and so needs no comma.
void Printer::list() {
  const std::string_view last_word = last_word_;
  const size_t start = out_.size();
  open_lists_++;
  while (!in_.at_end() && in_.peek() != 'E') {
    const size_t before = out_.size();
    if (before != start) out_.append(", ");
    const size_t item = out_.size();
    argument();
    if (out_.size() == item) out_.rewind(before);
  }
  open_lists_--;
  last_word_ = last_word;
  in_scope_ = true;
}

void Printer::argument() {
  if (!take_step()) return;
  if (in_.take('J')) {
    list();
    in_.expect('E');
  } else if (in_.peek() == 'L') {
    literal();
  } else if (in_.peek() == 'X') {
    skip(Goal::kArgument);
    out_.append("{expression}");
  } else {
    type();
  }
}

void Printer::literal() {
  const char code = in_.peek(1);
  if (code == '_' || code == 'Z') {
    skip(Goal::kArgument);
    return out_.append("{value}");
  }
  in_.expect('L');
  if (!in_.take_any("bijlm")) {
    out_.append("(");
    type();
    out_.append(")");
  }
  if (in_.take('n')) out_.append("-");
  const char* const start = in_.position();
  while (!in_.at_end() && in_.peek() != 'E') in_.next();
  const std::string_view digits(start, in_.position());
  in_.expect('E');
  if (code == 'b') return out_.append(digits == "0" ? "false" : "true");
  out_.append(digits);
  out_.append(code == 'j' ? "u" : code == 'l' ? "l" : code == 'm' ? "ul" : "");
}

void Printer::template_parameter() {
  in_.expect('T');
  const size_t number = in_.ordinal();
  if (arguments_ == nullptr) {
    out_.append("auto:");
    return out_.append_number(number);
  }
  if (in_.failed()) return;
  const Cursor resume = in_;
  const int pack_index = std::exchange(pack_index_, -1);
  in_ = Cursor({arguments_, end_});
  for (size_t i = 1; i < number && !in_.failed(); i++) skip(Goal::kArgument);
  const bool is_element = pack_index >= 0 && in_.take('J');
  for (int i = 0; is_element && i < pack_index && in_.peek() != 'E'; i++) skip(Goal::kArgument);
  const bool exists = in_.peek() != 'E';
  if (exists) argument();
  if (is_element) pack_has_element_ = exists;
  pack_index_ = pack_index;
  in_scope_ = true;
  if (!in_.failed()) in_ = resume;
}

// Prints the pattern once for each element of the pack that it names.
void Printer::pack_expansion() {
  const Cursor pattern = in_;
  const int outer_index = pack_index_;
  for (pack_index_ = 0; !in_.failed(); pack_index_++) {
    const size_t before = out_.size();
    if (pack_index_ != 0) out_.append(", ");
    in_ = pattern;
    pack_has_element_ = false;
    type();
    if (pack_has_element_) continue;
    out_.rewind(before);
    break;
  }
  pack_index_ = outer_index;
}

void Printer::function_type(std::string_view declarator) {
  type();
  out_.append(declarator);
  parameters();
  in_.expect('E');
}

}  // namespace ftrace::mangling
