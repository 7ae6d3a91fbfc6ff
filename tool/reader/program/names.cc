#include "tool/reader/program/names.h"

// Without this, libiberty's header declares a basename that conflicts with glibc's.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <memory>

#include "tool/reader/io/text.h"

namespace ftrace::reader {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

// Words in a symbol's suffixes. The first kind marks code that runs at another time than the
// function that it is named for. The second makes a static function's name unique for the linker.
constexpr std::string_view kRoles[] = {"_omp_fn", "actor",   "resume",
                                       "destroy", "cleanup", "resolver"};
constexpr std::string_view kRenamings[] = {"lto_priv", "llvm", "__uniq"};

constexpr size_t kRustHashDigits = 16;

bool is_digit(char c) { return std::isdigit(static_cast<unsigned char>(c)) != 0; }
bool is_word(char c) { return c == '_' || std::isalnum(static_cast<unsigned char>(c)) != 0; }
bool is_number(std::string_view word) {
  return !word.empty() && std::ranges::all_of(word, is_digit);
}

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// Rust's older symbols have dots of their own, before the hash that ends them.
size_t suffixes_start(std::string_view symbol) {
  const size_t hash = symbol.starts_with("_ZN") ? symbol.rfind("17h") : kNowhere;
  const size_t end = hash + 3 + kRustHashDigits;
  const bool is_rust = hash != kNowhere && end < symbol.size() && symbol[end] == 'E';
  return std::min(symbol.find('.', is_rust ? end : 1), symbol.size());
}

// The suffixes that are roles, and perhaps those that are renamings, each with its number.
std::string kept_suffixes(std::string_view suffixes, bool with_renamings) {
  std::string kept;
  bool keeps = with_renamings;  // a number that follows the name itself is a renaming
  while (!suffixes.empty()) {
    const std::string_view word = suffixes.substr(1, suffixes.find('.', 1) - 1);
    if (!is_number(word)) {
      keeps = std::ranges::count(kRoles, word) != 0 ||
              (with_renamings && std::ranges::count(kRenamings, word) != 0);
    }
    if (keeps) kept.append(".").append(word);
    suffixes.remove_prefix(word.size() + 1);
  }
  return kept;
}

// These take a symbol with no suffixes, and give nothing if it is not of their language.
std::string take_demangled(char* text) {
  const std::unique_ptr<char, decltype(&std::free)> owner(text, std::free);
  return text != nullptr ? printable(text) : "";
}
std::string from_rust(const std::string& symbol) {
  return take_demangled(rust_demangle(symbol.c_str(), DMGL_NO_OPTS));
}
std::string from_cxx(const std::string& symbol) {
  return take_demangled(cplus_demangle_v3(symbol.c_str(), DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP));
}

// The runtime prints one of Rust's older symbols as it would a C++ name, which ends in "::h" and
// the hash. This puts the symbol together again, or gives nothing for any other name.
std::string rust_symbol_for(std::string_view name) {
  const size_t hash = name.size() - std::min(name.size(), kRustHashDigits + 3);
  if (hash == 0 || !name.substr(hash).starts_with("::h")) return {};
  std::string symbol = "_ZN";
  do {
    const std::string_view word = name.substr(0, name.find("::"));
    symbol.append(std::to_string(word.size())).append(word);
    name.remove_prefix(word.size());
  } while (take_prefix(name, "::"));
  return symbol + "E";
}

// The length of what begins at `at`: an operator's name that has brackets in it, an arrow, or else
// one character.
size_t token_length(std::string_view text, size_t at) {
  std::string_view rest = text.substr(at);
  if (rest.starts_with("->")) return 2;
  if (rest[0] != 'o' || (at != 0 && is_word(text[at - 1])) || !take_prefix(rest, "operator"))
    return 1;
  for (const std::string_view spelling :
       {"()", "[]", "<=>", "<<=", ">>=", "<<", ">>", "<=", ">=", "<", ">", ","}) {
    if (take_prefix(rest, spelling)) break;
  }
  return text.size() - at - rest.size();
}

// The end of the token at `at`, or of the whole group if a bracket opens there.
size_t item_end(std::string_view text, size_t at) {
  int parentheses = 0;
  int angles = 0;
  do {
    const size_t length = token_length(text, at);
    const char c = length == 1 ? text[at] : ' ';
    parentheses += (c == '(' || c == '[' ? 1 : 0) - (c == ')' || c == ']' ? 1 : 0);
    // Within parentheses, an angle bracket may be a comparison.
    if (parentheses == 0) angles += (c == '<' ? 1 : 0) - (c == '>' ? 1 : 0);
    at += length;
  } while (at < text.size() && (parentheses > 0 || angles > 0));
  return at;
}

// The argument numbered `index` in the first template argument list of `text`.
std::string_view template_argument(std::string_view text, size_t index) {
  size_t start = text.find('<');
  if (start == kNowhere) return {};
  for (size_t at = ++start; at < text.size(); at = item_end(text, at)) {
    if (text[at] != ',' && text[at] != '>') continue;
    if (index-- == 0) return text.substr(start, at - start - (text[at - 1] == ' ' ? 1 : 0));
    if (text[at] == '>') break;
    start = at + 2;
  }
  return {};
}

// A module's name follows an "@", and has dots and perhaps one colon in it.
size_t module_name_end(std::string_view text, size_t at) {
  do {
    at++;
  } while (at < text.size() && !text.substr(at).starts_with("::") &&
           (is_word(text[at]) || text[at] == '.' || text[at] == ':'));
  return at;
}

}  // namespace

std::string without_clone_suffixes(std::string_view symbol) {
  const size_t start = suffixes_start(symbol);
  return std::string(symbol.substr(0, start)) + kept_suffixes(symbol.substr(start), true);
}

bool is_external_cxx(std::string_view symbol) {
  if (!symbol.starts_with("_Z") || symbol.find("_GLOBAL__N") != kNowhere ||
      symbol.find("$_") != kNowhere) {
    return false;
  }
  // A static name has an L before its length. An identifier may too, which errs on the safe side.
  const auto is_static = [](char a, char b) { return a == 'L' && is_digit(b); };
  return std::ranges::adjacent_find(symbol, is_static) == symbol.end();
}

std::string signature_of(std::string_view symbol) {
  const size_t start = suffixes_start(symbol);
  const std::string stem(symbol.substr(0, start));
  std::string signature = from_rust(stem);
  if (signature.empty()) signature = from_cxx(stem);
  if (signature.empty()) signature = printable(stem);
  return signature + kept_suffixes(symbol.substr(start), false);
}

std::string_view variant_of(std::string_view symbol) {
  const std::string stem(symbol.substr(0, suffixes_start(symbol)));
  const gnu_v3_dtor_kinds destructor = is_gnu_v3_mangled_dtor(stem.c_str());
  const gnu_v3_ctor_kinds constructor = is_gnu_v3_mangled_ctor(stem.c_str());
  if (destructor == gnu_v3_deleting_dtor) return "deleting";
  if (destructor == gnu_v3_base_object_dtor || constructor == gnu_v3_base_object_ctor)
    return "base";
  const bool is_complete =
      destructor == gnu_v3_complete_object_dtor || constructor == gnu_v3_complete_object_ctor;
  return is_complete ? "complete" : "";
}

std::string readable_name(std::string_view recorded) {
  const std::string rust =
      from_rust(recorded.starts_with("_R") ? std::string(recorded) : rust_symbol_for(recorded));
  // Only a name such as "<T as Trait>::f" begins with a bracket, and there the types are the point.
  if (rust.starts_with('<')) return "<" + elide_templates(std::string_view(rust).substr(1), 0);
  if (!rust.empty()) return elide_templates(rust, 0);
  if (!recorded.starts_with("_Z")) return std::string(recorded);
  const size_t start = suffixes_start(recorded);
  const std::string cxx = from_cxx(std::string(recorded.substr(0, start)));
  return cxx.empty() ? std::string(recorded) : shortened(cxx).append(recorded.substr(start));
}

std::string shortened(std::string_view signature) {
  const std::string text = elide_templates(signature, 0);
  std::string name;
  for (std::string_view rest = text; !rest.empty();) {
    if (take_prefix(rest, "(anonymous namespace)::")) continue;
    const char first = rest[0];
    const std::string_view item =
        rest.substr(0, first == '@' ? module_name_end(rest, 0) : item_end(rest, 0));
    rest.remove_prefix(item.size());
    if (first == '(') {
      for (const char* qualifier : {" const", " volatile", " &&", " &"})
        take_prefix(rest, qualifier);
    } else if (first != '@' && !item.starts_with("[abi:")) {
      name += item;
    }
  }
  return name;
}

std::string elide_templates(std::string_view text, int depth) {
  std::string result;
  for (size_t at = 0; at < text.size();) {
    if (text[at] != '<') {
      result += text.substr(at, token_length(text, at));
      at += token_length(text, at);
      continue;
    }
    const size_t end = item_end(text, at);
    const std::string_view inside = text.substr(at + 1, end - at - 1);
    result += depth == 0 ? "<...>" : "<" + elide_templates(inside, depth - 1);
    at = end;
  }
  return result;
}

std::string first_template_arguments(std::string_view text) {
  std::string result;
  int open_lists = 0;
  for (size_t at = 0; at < text.size();) {
    if (text[at] == ',' && open_lists > 0) {
      result += ", ...";
      while (at < text.size() && text[at] != '>') at = item_end(text, at);
      continue;
    }
    open_lists += (text[at] == '<' ? 1 : 0) - (text[at] == '>' ? 1 : 0);
    const size_t end = text[at] == '<' ? at + 1 : item_end(text, at);
    result += text.substr(at, end - at);
    at = end;
  }
  return result;
}

size_t parameters_start(std::string_view signature) {
  size_t start = signature.size();
  for (size_t at = 0; at < signature.size(); at = item_end(signature, at)) {
    if (signature[at] == '(') start = at;
    if (signature[at] == ':') start = signature.size();
  }
  return start;
}

bool is_invoker(std::string_view name) {
  return name == "std::_Function_handler<...>::_M_invoke" ||
         name == "std::thread::_State_impl<...>::_M_run" ||
         name == "std::__1::__function::__func<...>::operator()";
}

std::string_view invoked_lambda(std::string_view signature) {
  std::string_view type =
      template_argument(signature, signature.starts_with("std::_Function_handler<") ? 1 : 0);
  // A thread's arguments are in _Invoker<tuple<...>>.
  if (signature.starts_with("std::thread::"))
    type = template_argument(template_argument(type, 0), 0);
  const std::string name = shortened(type);
  const std::string_view last = std::string_view(name).substr(name.rfind(':') + 1);
  return last.starts_with("{lambda") || last.starts_with("$_") ? type : "";
}

}  // namespace ftrace::reader
