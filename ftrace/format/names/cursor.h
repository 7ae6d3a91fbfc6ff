// A position in a mangled name, and the tokens of the Itanium C++ ABI that do not nest.
#pragma once

#include <cstddef>
#include <string_view>

namespace ftrace::mangling {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
inline bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }

// A failed cursor stands at the end, where it reads NULs, so that every loop over it stops.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : next_(text.data()), end_(next_ + text.size()) {}

  const char* position() const { return next_; }
  bool at_end() const { return next_ == end_; }
  bool failed() const { return failed_; }
  void fail() {
    failed_ = true;
    next_ = end_;
  }

  [[gnu::always_inline]] char peek(size_t ahead = 0) const {
    return ahead < left() ? next_[ahead] : '\0';
  }
  bool sees(const char (&pair)[3]) const { return peek() == pair[0] && peek(1) == pair[1]; }

  // These consume their argument if it comes next.
  bool take(char c) { return take_if(peek() == c, 1); }
  bool take(const char (&pair)[3]) { return take_if(sees(pair), 2); }
  bool take_any(std::string_view choices) {
    for (const char c : choices) {
      if (take(c)) return true;
    }
    return false;
  }

  // These fail the cursor if their token does not come next.
  char next();
  void expect(char c);
  std::string_view identifier();  // a length, then that many bytes
  size_t ordinal();               // "_" is 1, "0_" is 2, "1_" is 3
  size_t substitution_index();    // in base 36: "_" is 0, "0_" is 1, "A_" is 11
  void skip_template_parameter();

  // These consume nothing if their token does not come next.
  size_t number();
  void skip_qualifiers();
  void skip_abi_tags();
  void skip_discriminator();

 private:
  size_t left() const { return end_ - next_; }
  bool take_if(bool wanted, size_t length) {
    if (wanted) next_ += length;
    return wanted;
  }

  const char* next_;
  const char* end_;
  bool failed_ = false;
};

}  // namespace ftrace::mangling
