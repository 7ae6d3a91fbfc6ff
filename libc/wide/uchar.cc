// <uchar.h>. A char32_t is a wide character.

#include <uchar.h>

#include "libc/base/syscall.h"
#include "libc/wide/utf16.h"

using namespace libc;

namespace {

// As a state's count, this says that its value is half of a pair of surrogates.
constexpr int kHoldsSurrogate = INT32_MIN;
// What mbrtoc16 returns when it reads no bytes.
constexpr size_t kFromState = -3;

}  // namespace

size_t mbrtoc32(char32_t* unit, const char* text, size_t size, mbstate_t* state) {
  static mbstate_t own_state;
  return mbrtowc(reinterpret_cast<wchar_t*>(unit), text, size, state ? state : &own_state);
}

size_t c32rtomb(char* text, char32_t unit, mbstate_t* state) { return wcrtomb(text, unit, state); }

size_t mbrtoc16(char16_t* unit, const char* text, size_t size, mbstate_t* state) {
  static mbstate_t own_state;
  if (!state) state = &own_state;
  if (!text) unit = nullptr;
  if (state->__count == kHoldsSurrogate) {
    if (unit) *unit = state->__value;
    *state = {};
    return kFromState;
  }
  wchar_t wide = 0;
  const size_t length = mbrtowc(&wide, text, size, state);
  if (length > kLongestCharacter) return length;
  const uint32_t c = wide & INT32_MAX;
  if (c > kLastCharacter) return fail(EILSEQ);
  if (c >= kFirstPaired) *state = {kHoldsSurrogate, low_surrogate_of(c)};
  if (unit) *unit = c >= kFirstPaired ? high_surrogate_of(c) : c;
  return length;
}

size_t c16rtomb(char* text, char16_t unit, mbstate_t* state) {
  static mbstate_t own_state;
  if (!state) state = &own_state;
  const mbstate_t before = *state;
  *state = {};
  if (!text) return 1;
  if (before.__count == kHoldsSurrogate) {
    if (!is_low_surrogate(unit)) return fail(EILSEQ);
    return wcrtomb(text, join_surrogates(before.__value, unit), state);
  }
  if (!is_high_surrogate(unit)) return wcrtomb(text, unit, state);
  *state = {kHoldsSurrogate, unit};
  return 0;
}
