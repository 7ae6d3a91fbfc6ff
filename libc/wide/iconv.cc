// iconv, between the encodings that need no tables.

#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#include "libc/base/ascii.h"
#include "libc/base/syscall.h"
#include "libc/locale/locale.h"
#include "libc/wide/utf16.h"

using namespace libc;

namespace {

// With kMarked, the text begins with a byte order mark.
enum class Order : char { kLittle, kBig, kMarked };

struct Encoding {
  const char* names;
  unsigned char unit;  // 0 for UTF-8
  Order order;
  uint32_t last;
};

// Each name is in upper case, has no - or _, and is followed by a space. The first that fits is
// taken, so ISO10646/UTF8 comes before ISO10646.
constexpr Encoding kEncodings[] = {
    {"UTF8 ISO10646/UTF8 ISOIR193 OSF05010001 ", 0, Order::kLittle, INT32_MAX},
    {"ASCII USASCII US ANSIX3.41968 ANSIX3.41986 ANSIX3.4 ISO646US ISO646.IRV:1991 ISOIR6 IBM367 "
     "CP367 CSASCII OSF00010020 ",
     1, Order::kLittle, 0x7f},
    {"ISO88591 ISO88591:1987 88591 LATIN1 L1 ISOIR100 IBM819 CP819 CSISOLATIN1 OSF00010001 ", 1,
     Order::kLittle, 0xff},
    {"UCS2 UCS2LE UNICODELITTLE ISO10646/UCS2 OSF00010100 OSF00010101 OSF00010102 ", 2,
     Order::kLittle, 0xffff},
    {"UCS2BE UNICODEBIG ", 2, Order::kBig, 0xffff},
    {"UNICODE CSUNICODE ", 2, Order::kMarked, 0xffff},
    {"UTF16 ", 2, Order::kMarked, kLastCharacter},
    {"UTF16LE ", 2, Order::kLittle, kLastCharacter},
    {"UTF16BE ", 2, Order::kBig, kLastCharacter},
    {"UTF32 ", 4, Order::kMarked, kLastCharacter},
    {"UTF32LE ", 4, Order::kLittle, kLastCharacter},
    {"UTF32BE ", 4, Order::kBig, kLastCharacter},
    {"UCS4 UCS4BE CSUCS4 ISO10646 106461:1993 OSF00010104 OSF00010105 OSF00010106 ", 4, Order::kBig,
     INT32_MAX},
    {"UCS4LE WCHART ", 4, Order::kLittle, INT32_MAX}};

constexpr uint32_t kMark = 0xfeff;

LIBC_INLINE bool is_spelling_of(const char* wanted, const char* at) {
  for (; *at == '-' || *at == '_' || (*wanted != ' ' && to_upper(*at) == *wanted); at++)
    wanted += *at != '-' && *at != '_';
  return *wanted == ' ' && (*at == '\0' || *at == '/');
}

const Encoding* encoding_named(const char* name) {
  if (*name == '\0' || *name == '/') name = is_utf8() ? "UTF8" : "ASCII";
  for (const Encoding& encoding : kEncodings) {
    for (const char* each = encoding.names; *each; each++) {
      if ((each == encoding.names || each[-1] == ' ') && is_spelling_of(each, name))
        return &encoding;
    }
  }
  return nullptr;
}

// One side of a conversion. Its order stays kMarked until the mark has been read or written.
struct Side {
  const Encoding* encoding;
  Order order;

  uint32_t read_unit(const char* from) const {
    uint32_t unit = 0;
    for (int i = 0; i < encoding->unit; i++)
      unit = unit << 8 |
             static_cast<unsigned char>(from[order == Order::kBig ? i : encoding->unit - 1 - i]);
    return unit;
  }

  size_t write_unit(char* to, uint32_t unit) const {
    for (int i = 0; i < encoding->unit; i++, unit >>= 8)
      to[order == Order::kBig ? encoding->unit - 1 - i : i] = unit;
    return encoding->unit;
  }

  // Settles the byte order. Returns the size of the mark, which is 0 if the text has none.
  size_t read_mark(const char* from) {
    order = Order::kBig;
    if (read_unit(from) != kMark) order = Order::kLittle;
    return read_unit(from) == kMark ? encoding->unit : 0;
  }

  // Returns the length, kInvalid or kIncomplete.
  size_t read(uint32_t& c, const char* from, size_t size) const {
    const size_t unit = encoding->unit;
    if (unit == 0) {
      mbstate_t state = {};
      return decode(true, reinterpret_cast<wchar_t&>(c), from, size, state);
    }
    if (size < unit) return kIncomplete;
    c = read_unit(from);
    if (unit == 2 && encoding->last == kLastCharacter && is_high_surrogate(c)) {
      if (size < 2 * unit) return kIncomplete;
      if (!is_low_surrogate(read_unit(from + unit))) return kInvalid;
      c = join_surrogates(c, read_unit(from + unit));
      return 2 * unit;
    }
    return c > encoding->last || (is_surrogate(c) && encoding->last != INT32_MAX) ? kInvalid : unit;
  }

  // Returns the length, or kInvalid.
  size_t write(char* to, uint32_t c) const {
    if (encoding->unit == 0) return encode(true, to, c);
    if (c > encoding->last || (is_surrogate(c) && encoding->last != INT32_MAX)) return kInvalid;
    if (encoding->unit != 2 || c < kFirstPaired) return write_unit(to, c);
    return write_unit(to, high_surrogate_of(c)) + write_unit(to + 2, low_surrogate_of(c));
  }
};

struct Span {
  char*& at;
  size_t& left;

  void skip(size_t size) const {
    at += size;
    left -= size;
  }

  bool put(const char* bytes, size_t size) const {
    if (size > left) return false;
    memcpy(at, bytes, size);
    skip(size);
    return true;
  }
};

struct Converter {
  Side from;
  Side to;
  bool substitutes;  // //TRANSLIT
  bool ignores;      // //IGNORE

  size_t convert(Span input, Span output) {
    size_t substituted = 0;
    bool ignored = false;
    while (input.left != 0) {
      if (from.order == Order::kMarked && input.left >= from.encoding->unit) {
        input.skip(from.read_mark(input.at));
        continue;
      }
      uint32_t c = 0;
      const size_t length = from.read(c, input.at, input.left);
      if (length == kIncomplete) return fail(EINVAL);
      char bytes[kLongestCharacter];
      if (length != kInvalid && to.order == Order::kMarked) {
        if (!output.put(bytes, to.write(bytes, kMark))) return fail(E2BIG);
        to.order = Order::kLittle;
      }
      size_t size = length == kInvalid ? kInvalid : to.write(bytes, c);
      if (size == kInvalid && length != kInvalid && substitutes) {
        size = to.write(bytes, '?');
        substituted++;
      }
      if (size == kInvalid && !ignores) return fail(EILSEQ);
      ignored |= size == kInvalid;
      if (size != kInvalid && !output.put(bytes, size)) return fail(E2BIG);
      input.skip(length != kInvalid ? length : from.encoding->unit + (from.encoding->unit == 0));
    }
    return ignored ? fail(EILSEQ) : substituted;
  }
};

LIBC_INLINE iconv_t no_converter() { return reinterpret_cast<iconv_t>(-1); }

}  // namespace

iconv_t iconv_open(const char* to_name, const char* from_name) {
  const Encoding* to = encoding_named(to_name);
  const Encoding* from = encoding_named(from_name);
  auto* converter =
      static_cast<Converter*>(to && from ? malloc(sizeof(Converter)) : fail_null(EINVAL));
  if (!converter) return no_converter();
  *converter = {{from, from->order},
                {to, to->order},
                strcasestr(to_name, "TRANSLIT") != nullptr,
                strcasestr(to_name, "IGNORE") != nullptr};
  return converter;
}

size_t iconv(iconv_t handle, char** input, size_t* input_left, char** output, size_t* output_left) {
  if (!handle || handle == no_converter()) return fail(EBADF);
  Converter& converter = *static_cast<Converter*>(handle);
  if (input && *input) return converter.convert({*input, *input_left}, {*output, *output_left});
  converter.from.order = converter.from.encoding->order;
  converter.to.order = converter.to.encoding->order;
  return 0;
}

int iconv_close(iconv_t handle) {
  if (handle == no_converter()) return fail(EBADF);
  free(handle);
  return 0;
}
