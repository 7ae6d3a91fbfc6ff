#include "libc/format/scan.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "libc/base/numbers.h"
#include "libc/base/syscall.h"
#include "libc/format/directive.h"
#include "libc/format/field.h"
#include "libc/number/integers.h"
#include "libc/wide/utf8.h"

namespace libc {
namespace {

enum class Outcome { kMatched, kMismatch, kInputEnded };

struct Directive {
  int position = 0;
  bool discards = false;
  bool allocates = false;
  Length length = Length::kInt;
  char conversion = '\0';
  size_t width = 0;
  Standard standard = Standard::kC17;
};

int base_of(char conversion) {
  switch (conversion) {
    case 'i':
      return 0;
    case 'b':
      return 2;
    case 'o':
      return 8;
    case 'd':
    case 'u':
      return 10;
    default:
      return 16;
  }
}

template <class Source>
bool scan_integer(Field<Source>& field, const Directive& directive, void* place) {
  if (directive.conversion == 'p' && field.peek() == '(') {
    if (!field.accept_word("(nil)")) return false;
  } else {
    int base = base_of(directive.conversion);
    field.accept_sign();
    const bool zero = field.accept('0');
    if (zero && (base == 0 || base == 16) && field.accept('x')) base = 16;
    const bool reads_0b = base == 2 || (base == 0 && directive.standard == Standard::kC23);
    if (zero && reads_0b && field.accept('b')) base = 2;
    if (base == 0) base = zero ? 8 : 10;
    if (!field.accept_digits(base) && !zero) return false;
  }
  if (!place) return true;
  const char* text = field.text.terminated();
  const int base = base_of(directive.conversion);
  const bool is_signed = directive.conversion == 'd' || directive.conversion == 'i';
  store_integer(
      place, directive.conversion == 'p' ? Length::kLong : directive.length,
      is_signed ? __isoc23_strtol(text, nullptr, base) : __isoc23_strtoul(text, nullptr, base));
  return true;
}

// Like glibc, this takes an exponent's letter and sign even if no digit follows them.
template <class Source>
bool accept_float(Field<Source>& field) {
  field.accept_sign();
  if (field.accept('n')) return field.accept_word("an");
  if (field.accept('i'))
    return field.accept_word("nf") && (!field.accept('i') || field.accept_word("nity"));
  const bool zero = field.accept('0');
  const int base = zero && field.accept('x') ? 16 : 10;
  bool any = field.accept_digits(base) || (zero && base == 10);
  const bool point = field.accept('.');
  if (point) any |= field.accept_digits(base);
  if (!any) return base == 16 && point;
  if (field.accept(base == 16 ? 'p' : 'e')) {
    field.accept_sign();
    field.accept_digits(10);
  }
  return true;
}

template <class Source>
bool scan_float(Field<Source>& field, const Directive& directive, void* place) {
  if (!accept_float(field)) return false;
  if (!place) return true;
  const char* text = field.text.terminated();
  if (directive.length == Length::kLongDouble) {
    *static_cast<long double*>(place) = strtold(text, nullptr);
  } else if (directive.length == Length::kLong) {
    *static_cast<double*>(place) = strtod(text, nullptr);
  } else {
    *static_cast<float*>(place) = strtof(text, nullptr);
  }
  return true;
}

// The members of a %[ conversion.
template <class Source>
class CharacterSet {
 public:
  using Char = typename Source::Char;

  // `format` is just past the [, and is left past the ]. Returns false if there is none.
  bool read(const Char*& format) {
    inverted_ = *format == '^';
    first_ = format + inverted_;
    for (end_ = first_; *end_ != ']' || end_ == first_; end_++) {
      if (*end_ == '\0') return false;
    }
    format = end_ + 1;
    memset(table_, inverted_, sizeof table_);
    for_each_range([&](int low, int high) {
      for (int c = max(low, 0); c <= min(high, kTabled - 1); c++) table_[c] = !inverted_;
    });
    return true;
  }

  LIBC_INLINE bool has(int c) const {
    if (sizeof(Char) == 1 || in_range(c, 0, kTabled - 1)) return table_[c];
    bool listed = false;
    for_each_range([&](int low, int high) { listed |= in_range(c, low, high); });
    return listed != inverted_;
  }

 private:
  static constexpr int kTabled = 256;

  template <class Visit>
  LIBC_INLINE void for_each_range(Visit visit) const {
    for (const Char* at = first_; at != end_; at++) {
      const bool range = *at == '-' && at != first_ && at + 1 != end_ &&
                         Source::value_of(at[-1]) <= Source::value_of(at[1]);
      visit(Source::value_of(at[-range]), Source::value_of(at[range]));
    }
  }

  bool table_[kTabled];
  const Char* first_;
  const Char* end_;
  bool inverted_;
};

// Moves one character from the field into `bytes`, as a wide one or else in the locale's encoding.
// Returns its size there, or kInvalid.
LIBC_INLINE size_t take_character(Field<ByteSource>& field, bool wide, char* bytes) {
  *bytes = field.peek();
  field.skip();
  if (!wide) return 1;
  mbstate_t state = {};
  wchar_t c = 0;
  size_t length = 0;
  while ((length = mbrtowc(&c, bytes, 1, &state)) == kIncomplete) {
    if (field.source().peek() == EOF) return fail(EILSEQ);
    // The width counts characters, so the remaining bytes are read from the source and not counted.
    *bytes = field.source().peek();
    field.source().advance();
  }
  memcpy(bytes, &c, sizeof c);
  return length == kInvalid ? kInvalid : sizeof c;
}

LIBC_INLINE size_t take_character(Field<WideSource>& field, bool wide, char* bytes) {
  const wchar_t c = field.peek();
  field.skip();
  if (!wide) return wcrtomb(bytes, c, nullptr);
  memcpy(bytes, &c, sizeof c);
  return sizeof c;
}

// %c, %s and %[. Only the last has a set.
template <class Source>
bool scan_characters(Field<Source>& field, const Directive& directive,
                     const CharacterSet<Source>* set, void* place) {
  const bool wide = directive.length == Length::kLong;
  auto* array = static_cast<char*>(place);
  size_t size = 0;
  for (int c = field.peek(); c != EOF; c = field.peek()) {
    if (set ? !set->has(c) : directive.conversion == 's' && Source::is_white(c)) break;
    char bytes[kLongestCharacter];
    const size_t length = take_character(field, wide, bytes);
    if (length == kInvalid) return false;
    for (size_t i = 0; place && i < length; i++) {
      if (directive.allocates) {
        field.text.add(bytes[i]);
      } else {
        array[size + i] = bytes[i];
      }
    }
    size += length;
  }
  if (size == 0 || !field.text.is_whole()) return false;
  if (!place) return true;
  const size_t terminator = wide ? sizeof(wchar_t) : 1;
  if (directive.allocates) {
    array = *static_cast<char**>(place) = static_cast<char*>(malloc(size + terminator));
    if (!array) return false;
    memcpy(array, field.text.terminated(), size);
  }
  if (directive.allocates || directive.conversion != 'c') memset(array + size, 0, terminator);
  return true;
}

// `format` is just past the %, and is left past the conversion unless that is the terminator.
template <class Char>
Directive parse(const Char*& format) {
  Directive directive;
  directive.position = read_position(format);
  for (; *format == '*' || *format == '\''; format++) directive.discards |= *format == '*';
  const int width = read_count(format);
  directive.allocates = *format == 'm';
  format += directive.allocates;
  directive.length = read_length(format);
  directive.conversion = in_range(*format, 0, 0x7f) ? *format : '?';
  if (*format == 'C' || *format == 'S') {
    directive.length = Length::kLong;
    directive.conversion = to_lower(*format);
  }
  directive.width = width > 0 ? width : directive.conversion == 'c';
  if (*format) format++;
  return directive;
}

void* argument_at(va_list all, int position) {
  va_list rest;
  va_copy(rest, all);
  void* argument = nullptr;
  while (position-- > 0) argument = va_arg(rest, void*);
  va_end(rest);
  return argument;
}

template <class Source>
void skip_white_space(Source& source) {
  while (Source::is_white(source.peek())) source.advance();
}

template <class Source>
Outcome match(Source& source, int expected) {
  if (source.peek() == EOF) return Outcome::kInputEnded;
  if (source.peek() != expected) return Outcome::kMismatch;
  source.advance();
  return Outcome::kMatched;
}

template <class Source>
Outcome convert(Source& source, const Directive& directive, const typename Source::Char*& format,
                void* place) {
  const char conversion = directive.conversion;
  if (conversion == 'n') {
    if (place) store_integer(place, directive.length, source.count());
    return Outcome::kMatched;
  }
  CharacterSet<Source> set;
  if (conversion == '\0' || (conversion == '[' && !set.read(format))) return Outcome::kMismatch;
  if (conversion != 'c' && conversion != '[') skip_white_space(source);
  if (conversion == '%') return match(source, '%');
  if (source.peek() == EOF) return Outcome::kInputEnded;

  Field field(source, directive.width);
  bool matched = false;
  if (strchr("diuoxXpb", conversion)) {
    matched = scan_integer(field, directive, place);
  } else if (strchr("cs[", conversion)) {
    matched = scan_characters(field, directive, conversion == '[' ? &set : nullptr, place);
  } else if (strchr("aefg", to_lower(conversion))) {
    matched = scan_float(field, directive, place);
  }
  return matched && field.text.is_whole() ? Outcome::kMatched : Outcome::kMismatch;
}

}  // namespace

template <class Source>
int scan(Source source, const typename Source::Char* format, va_list arguments, Standard standard) {
  int stored = 0;
  Outcome outcome = Outcome::kMatched;
  while (*format && outcome == Outcome::kMatched) {
    const int c = Source::value_of(*format++);
    if (Source::is_white(c)) {
      skip_white_space(source);
    } else if (c != '%') {
      outcome = match(source, c);
    } else {
      Directive directive = parse(format);
      directive.standard = standard;
      void* place = nullptr;
      if (!directive.discards && directive.conversion != '%') {
        place = directive.position ? argument_at(arguments, directive.position)
                                   : va_arg(arguments, void*);
      }
      if (place && directive.allocates && strchr("cs[", directive.conversion))
        *static_cast<void**>(place) = nullptr;
      outcome = convert(source, directive, format, place);
      stored += outcome == Outcome::kMatched && place && directive.conversion != 'n';
    }
  }
  source.finish();
  return outcome == Outcome::kInputEnded && stored == 0 ? EOF : stored;
}

template int scan(ByteSource, const char*, va_list, Standard);
template int scan(WideSource, const wchar_t*, va_list, Standard);

}  // namespace libc
