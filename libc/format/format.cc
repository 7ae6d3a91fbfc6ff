#include "libc/format/format.h"

#include <alloca.h>
#include <limits.h>
#include <string.h>

#include "libc/base/syscall.h"
#include "libc/errno/describe.h"
#include "libc/locale/locale.h"
#include "libc/wide/utf8.h"

namespace libc {
namespace {

// Where a value comes from: nowhere, the next argument, or else the argument of that number.
constexpr int kNoArgument = -1;
constexpr int kNextArgument = 0;

struct Parsed : Directive {
  int value_from = kNextArgument;
  int width_from = kNoArgument;
  int precision_from = kNoArgument;
  bool overflows = false;
};

LIBC_INLINE bool read_flag(char flag, Directive& directive) {
  switch (flag) {
    case '-':
      return directive.left = true;
    case '0':
      return directive.zeros = true;
    case '#':
      return directive.alternate = true;
    case '+':
      directive.positive_sign = '+';
      return true;
    case ' ':
      if (!directive.positive_sign) directive.positive_sign = ' ';
      return true;
    default:
      return flag == '\'' || flag == 'I';  // these do nothing in either locale
  }
}

// Returns false if the number is too large.
LIBC_INLINE bool read_amount(const char*& format, int& amount, int& from) {
  if (*format == '*') {
    from = read_position(++format);
    return true;
  }
  amount = read_count(format);
  return amount >= 0;
}

// `format` is just past the %. It is left at the conversion, which may be the terminator.
Parsed parse_directive(const char*& format) {
  Parsed parsed;
  parsed.value_from = read_position(format);
  while (read_flag(*format, parsed)) format++;
  parsed.overflows = !read_amount(format, parsed.width, parsed.width_from);
  if (*format == '.')
    parsed.overflows |= !read_amount(++format, parsed.precision, parsed.precision_from);
  parsed.length = read_length(format);
  parsed.conversion = *format;
  return parsed;
}

LIBC_INLINE bool is_float_conversion(char c) {
  return in_range(to_lower(c), 'e', 'g') || to_lower(c) == 'a';
}

// Calls visit(parsed) for each directive.
template <class Visit>
LIBC_INLINE void for_each_directive(const char* format, Visit visit) {
  while (*(format = strchrnul(format, '%'))) {
    visit(parse_directive(++format));
    format += *format != '\0';
  }
}

LIBC_INLINE int last_position_in(const Parsed& parsed) {
  return max(parsed.value_from, max(parsed.width_from, parsed.precision_from));
}

class Arguments {
 public:
  // Room for an argument of any type. Until it is loaded, `integer` holds its Kind.
  union Slot {
    long integer;
    double real;
    long double long_real;
  };

  explicit Arguments(va_list list) {
    va_copy(all_, list);
    va_copy(rest_, list);
  }
  Arguments(const Arguments&) = delete;
  Arguments& operator=(const Arguments&) = delete;
  ~Arguments() {
    va_end(all_);
    va_end(rest_);
  }

  template <class T>
  LIBC_INLINE T get(int from) {
    return from == kNextArgument ? va_arg(rest_, T) : *reinterpret_cast<T*>(&slots_[from - 1]);
  }

  LIBC_INLINE bool is_numbered() const { return slots_; }

  // Skipping an argument in a va_list needs its type, which only the directive that uses it gives.
  // So a format that numbers its arguments has them all read at once.
  [[gnu::noinline]] void load(const char* format, Slot* slots, int count) {
    enum Kind { kInteger, kReal, kLongReal };
    slots_ = static_cast<Slot*>(memset(slots, kInteger, count * sizeof(Slot)));
    for_each_directive(format, [&](const Parsed& parsed) {
      if (parsed.value_from != kNextArgument && is_float_conversion(parsed.conversion))
        slots[parsed.value_from - 1].integer =
            parsed.length == Length::kLongDouble ? kLongReal : kReal;
    });
    for (Slot* slot = slots; slot != slots + count; slot++) {
      if (slot->integer == kInteger) {
        slot->integer = va_arg(all_, long);
      } else if (slot->integer == kReal) {
        slot->real = va_arg(all_, double);
      } else {
        slot->long_real = va_arg(all_, long double);
      }
    }
  }

 private:
  va_list all_;
  va_list rest_;
  Slot* slots_ = nullptr;
};

[[gnu::noinline]] int count_numbered_arguments(const char* format) {
  int count = 0;
  for_each_directive(format,
                     [&](const Parsed& parsed) { count = max(count, last_position_in(parsed)); });
  return count;
}

LIBC_INLINE void format_bytes(Sink& sink, Directive directive, const char* bytes, size_t size) {
  directive.zeros = false;
  const size_t after = begin_field(sink, directive, "", 0, size);
  sink.write(bytes, size);
  if (after != 0) sink.repeat(' ', after);
}

// The precision counts bytes, and never cuts a character in two.
bool format_wide(Sink& sink, const Directive& directive, const wchar_t* text) {
  const bool single = to_lower(directive.conversion) == 'c';
  const size_t limit = single ? SIZE_MAX : limit_of(directive);
  char bytes[kLongestCharacter];
  size_t size = 0;
  const wchar_t* end = text;
  for (; single ? end == text : size < limit && *end; end++) {
    const size_t length = encode(is_utf8(), bytes, *end);
    if (length == kInvalid) {
      errno = EILSEQ;
      return false;
    }
    if (length > limit - size) break;
    size += length;
  }
  const size_t after = begin_field(sink, directive, "", 0, size);
  for (; text != end; text++) sink.write(bytes, write_utf8(bytes, *text));
  sink.repeat(' ', after);
  return true;
}

// %c and %s. `wide` tells what `text` points to.
bool format_text(Sink& sink, Directive directive, const void* text, bool wide,
                 const Alphabet* alphabet) {
  if (!text) {
    text = limit_of(directive) < sizeof "(null)" - 1 ? "" : "(null)";
    wide = false;
  }
  directive.zeros = false;
  if (alphabet) return alphabet->write_text(sink, directive, text, wide);
  if (wide) return format_wide(sink, directive, static_cast<const wchar_t*>(text));
  const auto* bytes = static_cast<const char*>(text);
  format_bytes(sink, directive, bytes,
               directive.conversion == 'c' ? 1 : strnlen(bytes, limit_of(directive)));
  return true;
}

// `sign` may be the null character.
void format_integer(Sink& sink, Directive directive, unsigned long magnitude, char sign) {
  char digits[64];
  char* end = digits + sizeof digits;
  const char* start = nullptr;
  const int base = to_lower(directive.conversion);
  switch (base) {
    case 'x':
      start = write_digits<16>(magnitude, end, directive.conversion == 'x' ? 'a' : 'A');
      break;
    case 'o':
      start = write_digits<8>(magnitude, end);
      break;
    case 'b':
      start = write_digits<2>(magnitude, end);
      break;
    default:
      start = write_digits<10>(magnitude, end);
  }
  const size_t count = end - start;

  char prefix[3] = {sign};
  size_t prefix_size = sign ? 1 : 0;
  if (directive.alternate && magnitude != 0 && (base == 'x' || base == 'b')) {
    prefix[prefix_size++] = '0';
    prefix[prefix_size++] = directive.conversion;
  }
  size_t size = max<size_t>(count, directive.precision < 0 ? 1 : directive.precision);
  if (directive.alternate && base == 'o' && size == count) size++;
  if (directive.precision >= 0) directive.zeros = false;

  const size_t after = begin_field(sink, directive, prefix, prefix_size, size);
  if (size != count) sink.repeat('0', size - count);
  sink.write(start, count);
  if (after != 0) sink.repeat(' ', after);
}

void format_pointer(Sink& sink, Directive directive, unsigned long address) {
  if (address == 0) return format_bytes(sink, directive, "(nil)", sizeof "(nil)" - 1);
  directive.alternate = true;
  directive.conversion = 'x';
  format_integer(sink, directive, address, directive.positive_sign);
}

// The bits of a long that an argument of this length does not use.
LIBC_INLINE int unused_bits(Length length) {
  switch (length) {
    case Length::kChar:
      return 56;
    case Length::kShort:
      return 48;
    case Length::kInt:
      return 32;
    default:
      return 0;
  }
}

LIBC_INLINE void fetch_amounts(Parsed& parsed, Arguments& arguments) {
  if (parsed.width_from != kNoArgument) {
    const int width = arguments.get<int>(parsed.width_from);
    parsed.overflows |= width == INT_MIN;
    parsed.left |= width < 0;
    parsed.width = width < 0 ? 0U - width : width;
  }
  if (parsed.precision_from != kNoArgument)
    parsed.precision = arguments.get<int>(parsed.precision_from);
}

LIBC_INLINE void write_literal(Sink& sink, const char* bytes, size_t size,
                               const Alphabet* alphabet) {
  if (alphabet) return alphabet->write_literal(sink, bytes, size);
  sink.write(bytes, size);
}

enum class Outcome { kDone, kFailed, kUnknown };

LIBC_INLINE Outcome convert(Sink& sink, const Parsed& parsed, Arguments& arguments,
                            const Alphabet* alphabet) {
  const int from = parsed.value_from;
  const int unused = unused_bits(parsed.length);
  const bool wide = parsed.length == Length::kLong || is_upper(parsed.conversion);
  switch (parsed.conversion) {
    case 'd':
    case 'i': {
      const long value = arguments.get<long>(from) << unused >> unused;
      format_integer(sink, parsed, value < 0 ? 0UL - value : value,
                     value < 0 ? '-' : parsed.positive_sign);
      break;
    }
    case 'u':
    case 'o':
    case 'x':
    case 'X':
    case 'b':
    case 'B':
      format_integer(sink, parsed, arguments.get<unsigned long>(from) << unused >> unused, '\0');
      break;
    case 'c':
    case 'C': {
      // On a little-endian processor, `&c` serves as a pointer to either a char or a wchar_t.
      const int c = arguments.get<int>(from);
      if (!format_text(sink, parsed, &c, wide, alphabet)) return Outcome::kFailed;
      break;
    }
    case 's':
    case 'S':
      if (!format_text(sink, parsed, arguments.get<const void*>(from), wide, alphabet))
        return Outcome::kFailed;
      break;
    case 'p':
      format_pointer(sink, parsed, arguments.get<unsigned long>(from));
      break;
    case 'n':
      store_integer(arguments.get<void*>(from), parsed.length, sink.count());
      break;
    case 'm':
      format_text(sink, parsed, ErrorText(errno).text, false, alphabet);
      break;
    case '%':
      sink.put('%');
      break;
    default:
      if (!is_float_conversion(parsed.conversion)) return Outcome::kUnknown;
      format_float(sink, parsed,
                   parsed.length == Length::kLongDouble
                       ? take_apart(arguments.get<long double>(from))
                       : take_apart(arguments.get<double>(from)));
  }
  return Outcome::kDone;
}

}  // namespace

size_t begin_field(Sink& sink, const Directive& directive, const char* prefix, size_t prefix_size,
                   size_t size) {
  const size_t padding = directive.width - min<size_t>(directive.width, prefix_size + size);
  const bool pads_here = padding != 0 && !directive.left;
  if (pads_here && !directive.zeros) sink.repeat(' ', padding);
  for (size_t i = 0; i < prefix_size; i++) sink.put(prefix[i]);
  if (pads_here && directive.zeros) sink.repeat('0', padding);
  return directive.left ? padding : 0;
}

int format(Sink& sink, const char* format, va_list list, const Alphabet* alphabet) {
  const char* const whole = format;
  Arguments arguments(list);
  while (*format) {
    const char* start = format;
    if (*format != '%') {
      format = strchrnul(format, '%');
      write_literal(sink, start, format - start, alphabet);
      continue;
    }
    Parsed parsed = parse_directive(++format);
    if (*format++ == '\0') return fail(EINVAL);
    if (last_position_in(parsed) > 0 && !arguments.is_numbered()) {
      const int count = count_numbered_arguments(whole);
      if (count > NL_ARGMAX) return fail(EINVAL);
      arguments.load(whole, static_cast<Arguments::Slot*>(alloca(count * sizeof(Arguments::Slot))),
                     count);
    }
    fetch_amounts(parsed, arguments);
    if (parsed.overflows) return fail(EOVERFLOW);
    const Outcome outcome = convert(sink, parsed, arguments, alphabet);
    if (outcome == Outcome::kFailed) return -1;
    if (outcome == Outcome::kUnknown) write_literal(sink, start, format - start, alphabet);
    if (sink.count() > INT_MAX) break;
  }
  return sink.count() > INT_MAX ? fail(EOVERFLOW) : sink.count();
}

}  // namespace libc
