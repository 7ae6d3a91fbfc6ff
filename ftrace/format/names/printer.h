// Prints a mangled C++ name. demangle.cc has what a short name needs, and signature.cc has the
// parameters and template arguments of a full one.
#pragma once

#include <cstddef>
#include <string_view>

#include "ftrace/format/names/cursor.h"
#include "ftrace/format/names/name_buffer.h"
#include "ftrace/format/names/skipper.h"

namespace ftrace::mangling {

class Printer {
 public:
  Printer(std::string_view encoding, Dialect dialect, bool is_full, NameBuffer& out)
      : in_(encoding),
        end_(encoding.data() + encoding.size()),
        dialect_(dialect),
        is_full_(is_full),
        out_(out) {}

  bool print() {
    if (in_.take("GI")) return module_initializer();
    special_prefix();
    whole_name_ = {in_.position(), end_};
    is_full_ ? function() : name(Extent::kToItsLastWord);
    return !in_.failed();
  }

  // Prints the type that the invoker of a std::function or a std::thread calls. False for any other
  // function.
  bool print_invoked_type();

 private:
  // Nothing is printed after the function's own template arguments, so they need not be read.
  enum class Extent { kToItsLastWord, kWhole };

  // Each type, local name and substitution that is printed takes one step. That bounds the
  // recursion, and the number of times that any part of the symbol is read.
  static constexpr int kMaxSteps = 40;
  static constexpr int kMaxFullSteps = 400;

  bool take_step() {
    if (++steps_ > (is_full_ ? kMaxFullSteps : kMaxSteps)) in_.fail();
    return !in_.failed();
  }
  void skip(Goal goal) { mangling::skip(in_, goal, dialect_); }

  bool module_initializer();
  void special_prefix();
  void call_offset();
  void name(Extent extent);
  void local_name(Extent extent);
  void component();
  void unqualified_name();
  void unnamed(const char* kind);
  void operator_name();
  void arguments(Extent extent);
  // True if it stands for a module, of which nothing is printed.
  bool substitution();
  void type();
  void compound_type();
  void begin_word();
  void word(std::string_view text);

  void function();
  void parameters();
  void list();
  void argument();
  void literal();
  void template_parameter();
  void pack_expansion();
  void function_type(std::string_view declarator);

  Cursor in_;
  const char* end_;
  std::string_view whole_name_;
  Dialect dialect_;
  bool is_full_;
  NameBuffer& out_;
  bool in_scope_ = false;       // the next word needs "::" before it
  std::string_view last_word_;  // what a constructor or destructor is called
  int steps_ = 0;

  // These are for a full name.
  int open_lists_ = 0;
  const char* arguments_ = nullptr;  // Those of the function, to which template parameters refer.
  bool ends_in_arguments_ = false;
  bool lacks_return_type_ = false;  // It is a constructor, a destructor or a conversion.
  std::string_view qualifiers_;
  int pack_index_ = -1;  // Within an expansion, which element of a pack is meant.
  bool pack_has_element_ = false;
};

}  // namespace ftrace::mangling
