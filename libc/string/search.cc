// Finding substrings.

#include <string.h>

#include "libc/base/ascii.h"
#include "libc/string/two_way.h"
#include "libc/x86_64/avx2.h"
#include "libc/x86_64/vector.h"

using namespace libc;

namespace {

LIBC_INLINE size_t common_length(const char* a, const char* b, size_t size) {
  size_t at = 0;
  for (; at + kVectorSize <= size; at += kVectorSize) {
    const unsigned differing = equal_lanes(load<Vector>(a + at), load<Vector>(b + at)) ^ kAllLanes;
    if (differing) return at + first_lane(differing);
  }
  while (at < size && a[at] == b[at]) at++;
  return at;
}

// Tries only the places where a few of the needle's bytes, the probes, all match. When a place
// fails, the byte that failed becomes a probe, so the probes come to be bytes that are rare in this
// text. If too many places fail even so, the two-way search takes over.
class Searcher {
 public:
  LIBC_INLINE Searcher(const char* needle, size_t size)
      : needle_(needle), size_(size), credit_(4 * size + 256) {
    probes_[0] = 0;
    probes_[1] = size - 1;
  }

  LIBC_INLINE const char* find(const char* text, size_t length) {
    if (length < size_) return nullptr;
    const size_t places = length - size_ + 1;
    size_t at = 0;
    for (; credit_ >= 0; at++) {
      const size_t skipped = skip(text + at, places - at);
      at += skipped;
      if (at >= places) return nullptr;
      const size_t matched = common_length(text + at, needle_, size_);
      if (matched == size_) return text + at;
      probes_[added_++ % kMostProbes] = matched;
      credit_ += 4 * skipped - kCostOfAPlace - matched / 4;
    }
    return search_two_way(text + at, length - at, needle_, size_, [](char c) { return c; });
  }

 private:
  static constexpr size_t kMostProbes = 8;
  static constexpr long kCostOfAPlace = 8;

  LIBC_INLINE unsigned matches(const char* text, size_t probe) const {
    return equal_lanes(load<Vector>(text + probe), splat(needle_[probe]));
  }

  // Returns how many of `count` places come before one that is worth trying. The two latest probes
  // are tested everywhere, and the others only where those match.
  LIBC_INLINE size_t skip(const char* text, size_t count) const {
    const size_t first = probes_[(added_ - 1) % kMostProbes];
    const size_t second = probes_[(added_ - 2) % kMostProbes];
    size_t at = 0;
    for (int misses = 0; at + kVectorSize <= count;) {
      unsigned lanes = matches(text + at, first) & matches(text + at, second);
      misses = lanes ? 0 : misses + 1;
      if (lanes && added_ > 2) {
        for (size_t i = 0; i < min(added_, kMostProbes); i++)
          lanes &= matches(text + at, probes_[i]);
      }
      if (lanes) return at + first_lane(lanes);
      at += kVectorSize;
      if (misses == 2 && avx2::is_usable())
        at += avx2::skip_to_pair(text + at + first, text + at + second, count - at, needle_[first],
                                 needle_[second]);
    }
    if (at < count && fits_in_page(text + at + first) && fits_in_page(text + at + second))
      return at + first_lane((matches(text + at, first) & matches(text + at, second)) |
                             1 << kVectorSize);
    while (at < count &&
           (text[at + first] != needle_[first] || text[at + second] != needle_[second]))
      at++;
    return at;
  }

  const char* needle_;
  size_t size_;
  long credit_;
  size_t probes_[kMostProbes];  // a ring
  size_t added_ = 2;
};

// Most texts are short, and it is not worth measuring them or the needle. This looks at the start
// of one for the needle's first two bytes. It returns true if it has settled the search, with the
// answer in `text`, and otherwise leaves `text` where the search is to go on.
LIBC_INLINE bool search_start(const char*& text, const char* needle) {
  for (int effort = 0; effort < 16 && fits_in_page(text) && fits_in_page(text + 1); effort++) {
    const Vector bytes = load<Vector>(text);
    const unsigned ends = equal_lanes(bytes, Vector{});
    unsigned lanes = equal_lanes(bytes, splat(needle[0])) &
                     equal_lanes(load<Vector>(text + 1), splat(needle[1])) & (ends ^ (ends - 1));
    for (; lanes != 0; lanes &= lanes - 1) {
      const char* place = text + first_lane(lanes);
      size_t matched = 2;
      while (matched < 2 * kVectorSize && needle[matched] && place[matched] == needle[matched])
        matched++;
      if (needle[matched] != '\0' && matched < 2 * kVectorSize && ++effort < 16) continue;
      text = place;
      return needle[matched] == '\0';
    }
    if (ends) {
      text = nullptr;
      return true;
    }
    text += kVectorSize;
  }
  return false;
}

}  // namespace

void* memmem(const void* block, size_t block_size, const void* needle, size_t size) {
  if (size == 0) return const_cast<void*>(block);
  return const_cast<char*>(Searcher(static_cast<const char*>(needle), size)
                               .find(static_cast<const char*>(block), block_size));
}

char* strstr(const char* text, const char* needle) {
  if (*needle == '\0') return const_cast<char*>(text);
  if (needle[1] == '\0') return strchr(text, *needle);
  if (search_start(text, needle)) return const_cast<char*>(text);
  const size_t size = measure_needle(text, needle, strnlen);
  if (size == kLongerThanText) return nullptr;
  Searcher searcher(needle, size);
  return search_windows(
      text, size, strnlen, [&](const char* window, size_t length) __attribute__((always_inline)) {
        return searcher.find(window, length);
      });
}

char* strcasestr(const char* text, const char* needle) {
  const size_t size = measure_needle(text, needle, strnlen);
  if (size == kLongerThanText) return nullptr;
  return search_windows(text, size, strnlen, [&](const char* window, size_t length) {
    return search_two_way(window, length, needle, size,
                          [](unsigned char c) { return c + 32 * is_upper(c); });
  });
}
