// Strings and blocks of wide characters.

#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "libc/string/two_way.h"
#include "libc/x86_64/vector.h"

using namespace libc;

namespace {

using Characters [[gnu::vector_size(16)]] = int;
constexpr size_t kLanes = kVectorSize / sizeof(wchar_t);

// The index of the first character that is `a` or `b`, or at least `limit` if there is none.
LIBC_INLINE size_t find(const wchar_t* text, size_t limit, wchar_t a, wchar_t b) {
  for (size_t at = 0; at < limit;) {
    if (!fits_in_page(text + at)) {
      if (text[at] == a || text[at] == b) return at;
      at++;
      continue;
    }
    const Characters some = load<Characters>(text + at);
    const unsigned lanes =
        __builtin_ia32_pmovmskb128(reinterpret_cast<Vector>((some == int{a}) | (some == int{b})));
    if (lanes) return at + first_lane(lanes) / sizeof(wchar_t);
    at += kLanes;
  }
  return limit;
}

LIBC_INLINE int order_of(wchar_t a, wchar_t b) { return (a > b) - (a < b); }

}  // namespace

size_t wcslen(const wchar_t* text) { return find(text, SIZE_MAX, 0, 0); }
size_t wcsnlen(const wchar_t* text, size_t limit) { return min(find(text, limit, 0, 0), limit); }

wchar_t* wmemchr(const wchar_t* block, wchar_t c, size_t count) {
  const size_t at = find(block, count, c, c);
  return at < count ? const_cast<wchar_t*>(block) + at : nullptr;
}

wchar_t* wcschrnul(const wchar_t* text, wchar_t c) {
  return const_cast<wchar_t*>(text) + find(text, SIZE_MAX, c, 0);
}

wchar_t* wcschr(const wchar_t* text, wchar_t c) {
  wchar_t* found = wcschrnul(text, c);
  return *found == c ? found : nullptr;
}

wchar_t* wcsrchr(const wchar_t* text, wchar_t c) {
  for (size_t at = wcslen(text) + 1; at-- != 0;) {
    if (text[at] == c) return const_cast<wchar_t*>(text) + at;
  }
  return nullptr;
}

int wmemcmp(const wchar_t* a, const wchar_t* b, size_t count) {
  size_t at = 0;
  while (count - at >= kLanes &&
         equal_lanes(load<Vector>(a + at), load<Vector>(b + at)) == kAllLanes)
    at += kLanes;
  while (at < count && a[at] == b[at]) at++;
  return at < count ? order_of(a[at], b[at]) : 0;
}

int wcsncmp(const wchar_t* a, const wchar_t* b, size_t limit) {
  for (size_t at = 0; at < limit; at++) {
    if (a[at] != b[at] || a[at] == 0) return order_of(a[at], b[at]);
  }
  return 0;
}

int wcscmp(const wchar_t* a, const wchar_t* b) { return wcsncmp(a, b, SIZE_MAX); }

wchar_t* wmemcpy(wchar_t* to, const wchar_t* from, size_t count) {
  return wmemmove(to, from, count);
}
wchar_t* wmempcpy(wchar_t* to, const wchar_t* from, size_t count) {
  return wmemmove(to, from, count) + count;
}

wchar_t* wmemmove(wchar_t* to, const wchar_t* from, size_t count) {
  return static_cast<wchar_t*>(memmove(to, from, count * sizeof(wchar_t)));
}

wchar_t* wmemset(wchar_t* to, wchar_t c, size_t count) {
  size_t at = 0;
  for (; count - at >= kLanes; at += kLanes) store(to + at, Characters{} + int{c});
  for (; at < count; at++) to[at] = c;
  return to;
}

wchar_t* wcpcpy(wchar_t* to, const wchar_t* from) {
  return wmempcpy(to, from, wcslen(from) + 1) - 1;
}
wchar_t* wcscpy(wchar_t* to, const wchar_t* from) { return wmemcpy(to, from, wcslen(from) + 1); }

wchar_t* wcpncpy(wchar_t* to, const wchar_t* from, size_t count) {
  const size_t length = wcsnlen(from, count);
  return wmemset(wmempcpy(to, from, length), 0, count - length);
}

wchar_t* wcsncpy(wchar_t* to, const wchar_t* from, size_t count) {
  wcpncpy(to, from, count);
  return to;
}

wchar_t* wcsncat(wchar_t* to, const wchar_t* from, size_t limit) {
  *wmempcpy(to + wcslen(to), from, wcsnlen(from, limit)) = 0;
  return to;
}

wchar_t* wcscat(wchar_t* to, const wchar_t* from) { return wcsncat(to, from, SIZE_MAX); }

size_t wcslcpy(wchar_t* to, const wchar_t* from, size_t room) {
  const size_t length = wcslen(from);
  if (room != 0) *wmempcpy(to, from, min(length, room - 1)) = 0;
  return length;
}

size_t wcslcat(wchar_t* to, const wchar_t* from, size_t room) {
  const size_t used = wcsnlen(to, room);
  return used + wcslcpy(to + used, from, room - used);
}

wchar_t* wcsdup(const wchar_t* text) {
  const size_t count = wcslen(text) + 1;
  auto* copy = static_cast<wchar_t*>(malloc(count * sizeof(wchar_t)));
  return copy ? wmemcpy(copy, text, count) : nullptr;
}

size_t wcsspn(const wchar_t* text, const wchar_t* accepted) {
  size_t length = 0;
  while (text[length] && wcschr(accepted, text[length])) length++;
  return length;
}

size_t wcscspn(const wchar_t* text, const wchar_t* rejected) {
  size_t length = 0;
  while (!wcschr(rejected, text[length])) length++;
  return length;
}

wchar_t* wcspbrk(const wchar_t* text, const wchar_t* wanted) {
  text += wcscspn(text, wanted);
  return *text ? const_cast<wchar_t*>(text) : nullptr;
}

wchar_t* wcstok(wchar_t* text, const wchar_t* separators, wchar_t** rest) {
  if (!text) text = *rest;
  if (!text) return nullptr;
  text += wcsspn(text, separators);
  *rest = wcspbrk(text, separators);
  if (*rest) *(*rest)++ = 0;
  return *text ? text : nullptr;
}

wchar_t* wcsstr(const wchar_t* text, const wchar_t* needle) {
  const size_t size = measure_needle(text, needle, wcsnlen);
  if (size == kLongerThanText) return nullptr;
  return search_windows(text, size, wcsnlen, [&](const wchar_t* window, size_t length) {
    return search_two_way(window, length, needle, size, [](wchar_t c) { return c; });
  });
}

wchar_t* wcswcs(const wchar_t* text, const wchar_t* needle) { return wcsstr(text, needle); }
