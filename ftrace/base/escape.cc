#include "ftrace/base/escape.h"

#include <algorithm>
#include <cstdint>

namespace ftrace {

size_t printable_length(std::string_view text) {
  const auto byte = [&](size_t i) { return static_cast<uint8_t>(text[i]); };
  const uint8_t lead = byte(0);
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7f ? 1 : 0;
  const size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc2 || lead > 0xf4 || length > text.size()) return 0;
  uint32_t code = lead & (0x7f >> length);
  for (size_t i = 1; i < length; i++) {
    if ((byte(i) & 0xc0) != 0x80) return 0;
    code = code << 6 | (byte(i) & 0x3f);
  }
  // Below 0xa0 lie the C1 controls, which terminals obey.
  constexpr uint32_t kSmallest[] = {0, 0, 0xa0, 0x800, 0x10000};
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  return code >= kSmallest[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

size_t escape_text(std::string_view text, std::span<char> out) {
  constexpr std::string_view kEllipsis = "...";
  size_t size = 0;
  size_t cut = 0;  // the last boundary that leaves room for the ellipsis
  while (!text.empty()) {
    const size_t length = printable_length(text);
    if (size + (length != 0 ? length : 4) > out.size()) {
      if (out.size() < kEllipsis.size()) return size;
      std::copy(kEllipsis.begin(), kEllipsis.end(), &out[cut]);
      return cut + kEllipsis.size();
    }
    if (length != 0) {
      for (size_t i = 0; i < length; i++) out[size++] = text[i];
    } else {
      const auto byte = static_cast<uint8_t>(text[0]);
      out[size++] = '\\';
      out[size++] = 'x';
      out[size++] = "0123456789abcdef"[byte >> 4];
      out[size++] = "0123456789abcdef"[byte & 15];
    }
    text.remove_prefix(std::max<size_t>(length, 1));
    if (size + kEllipsis.size() <= out.size()) cut = size;
  }
  return size;
}

}  // namespace ftrace
