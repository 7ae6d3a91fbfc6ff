// Between the locale's bytes and wide characters.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libc/base/syscall.h"
#include "libc/locale/locale.h"
#include "libc/wide/utf8.h"

using namespace libc;

size_t mbrtowc(wchar_t* wide, const char* text, size_t size, mbstate_t* state) {
  static mbstate_t own_state;
  if (!state) state = &own_state;
  if (!text) return mbrtowc(nullptr, "", 1, state);
  wchar_t c = 0;
  size_t length = 1;
  if (size != 0 && state->__count == 0 && *text >= 0) {
    c = static_cast<unsigned char>(*text);
  } else {
    length = decode(is_utf8(), c, text, size, *state);
    if (length == kInvalid) return fail(EILSEQ);
    if (length == kIncomplete) return length;
  }
  if (wide) *wide = c;
  return c != 0 ? length : 0;
}

size_t mbrlen(const char* text, size_t size, mbstate_t* state) {
  static mbstate_t own_state;
  return mbrtowc(nullptr, text, size, state ? state : &own_state);
}

size_t wcrtomb(char* text, wchar_t c, mbstate_t* state) {
  if (state && (!text || c == 0)) *state = {};
  const size_t length = text ? encode(is_utf8(), text, c) : 1;
  return length == kInvalid ? fail(EILSEQ) : length;
}

int mbsinit(const mbstate_t* state) { return !state || state->__count == 0; }

wint_t btowc(int byte) {
  return static_cast<unsigned char>(byte) < 0x80 && byte >= -128 && byte < 256 ? byte : WEOF;
}
int wctob(wint_t c) { return c < 0x80 ? static_cast<int>(c) : EOF; }

size_t mbsnrtowcs(wchar_t* wide, const char** source, size_t size, size_t room, mbstate_t* state) {
  static mbstate_t own_state;
  if (!state) state = &own_state;
  // Counting changes neither the state nor the source.
  mbstate_t now = *state;
  const char* text = *source;
  const bool utf8 = is_utf8();
  size_t count = 0;
  while (size != 0 && (!wide || count < room)) {
    wchar_t c = static_cast<unsigned char>(*text);
    const size_t length = c < 0x80 && now.__count == 0 ? 1 : decode(utf8, c, text, size, now);
    if (length == kInvalid) {
      count = fail(EILSEQ);
      break;
    }
    if (length == kIncomplete) {
      text += size;
      break;
    }
    if (wide) wide[count] = c;
    if (c == 0) {
      text = nullptr;
      break;
    }
    text += length;
    size -= length;
    count++;
  }
  if (wide) {
    *source = text;
    *state = now;
  }
  return count;
}

size_t wcsnrtombs(char* text, const wchar_t** source, size_t count, size_t room,
                  mbstate_t* /*state*/) {
  const wchar_t* wide = *source;
  const bool utf8 = is_utf8();
  size_t size = 0;
  for (; count != 0 && (!text || size < room); count--, wide++) {
    char bytes[kLongestCharacter] = {static_cast<char>(*wide)};
    const size_t length = static_cast<wint_t>(*wide) < 0x80 ? 1 : encode(utf8, bytes, *wide);
    if (length == kInvalid) {
      size = fail(EILSEQ);
      break;
    }
    if (text && length > room - size) break;
    for (size_t i = 0; text && i < length; i++) text[size + i] = bytes[i];
    if (*wide == 0) {
      wide = nullptr;
      break;
    }
    size += length;
  }
  if (text) *source = wide;
  return size;
}

size_t mbsrtowcs(wchar_t* wide, const char** source, size_t room, mbstate_t* state) {
  static mbstate_t own_state;
  return mbsnrtowcs(wide, source, SIZE_MAX, room, state ? state : &own_state);
}

size_t wcsrtombs(char* text, const wchar_t** source, size_t room, mbstate_t* state) {
  return wcsnrtombs(text, source, SIZE_MAX, room, state);
}

int mbtowc(wchar_t* wide, const char* text, size_t size) {
  mbstate_t state = {};
  const size_t length = mbrtowc(wide, text, size, &state);
  return length == kIncomplete ? fail(EILSEQ) : static_cast<int>(length);
}

int mblen(const char* text, size_t size) { return mbtowc(nullptr, text, size); }
int wctomb(char* text, wchar_t c) { return text ? wcrtomb(text, c, nullptr) : 0; }

size_t mbstowcs(wchar_t* wide, const char* text, size_t room) {
  mbstate_t state = {};
  return mbsrtowcs(wide, &text, room, &state);
}

size_t wcstombs(char* text, const wchar_t* wide, size_t room) {
  return wcsrtombs(text, &wide, room, nullptr);
}
