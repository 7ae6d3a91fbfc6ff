#include "libc/x86_64/avx2.h"

#include <cpuid.h>

#include "libc/base/numbers.h"
#include "libc/x86_64/vector.h"

#define AVX2 [[gnu::target("avx2")]]

namespace libc::avx2 {
namespace {

using Wide [[gnu::vector_size(kWidth)]] = unsigned char;
using Signed [[gnu::vector_size(kWidth)]] = char;
// The loops take this many vectors between branches.
constexpr size_t kStride = 4 * kWidth;

AVX2 LIBC_INLINE Wide load_wide(const char* from) {
  Wide bytes;
  __builtin_memcpy(&bytes, from, sizeof bytes);
  return bytes;
}

AVX2 LIBC_INLINE Wide spread(char byte) { return Wide{} + static_cast<unsigned char>(byte); }
AVX2 LIBC_INLINE Wide least(Wide a, Wide b) { return a < b ? a : b; }

AVX2 LIBC_INLINE unsigned zero_lanes(Wide bytes) {
  return __builtin_ia32_pmovmskb256(reinterpret_cast<Signed>(bytes == 0));
}

// Each of these gives, for an index, a vector that is zero where a search must stop.

template <bool kIgnoresCase>
struct Differences {
  const char* a;
  const char* b;

  AVX2 LIBC_INLINE Wide operator()(size_t at) const {
    const Wide left = load_wide(a + at);
    const Wide right = load_wide(b + at);
    if (!kIgnoresCase) return least(left, reinterpret_cast<Wide>(left == right));
    // The sum moves the letters to the 26 lowest signed values.
    const auto letters = reinterpret_cast<Wide>(
        reinterpret_cast<Signed>((left | 0x20) + uint8_t{128 - 'a'}) < char{-128 + 26});
    return least(left, reinterpret_cast<Wide>(((left ^ right) & ~(letters & 0x20)) == 0));
  }
};

struct One {
  const char* text;
  char wanted;

  AVX2 LIBC_INLINE Wide operator()(size_t at) const {
    return load_wide(text + at) ^ spread(wanted);
  }
};

struct Either {
  const char* text;
  char first, second;

  AVX2 LIBC_INLINE Wide operator()(size_t at) const {
    const Wide bytes = load_wide(text + at);
    return least(bytes ^ spread(first), bytes ^ spread(second));
  }
};

struct Both {
  const char* a;
  const char* b;
  char first, second;

  AVX2 LIBC_INLINE Wide operator()(size_t at) const {
    return (load_wide(a + at) ^ spread(first)) | (load_wide(b + at) ^ spread(second));
  }
};

// Moves `at` to the first stop and returns true, or else to less than a vector from `end`.
template <class Stops>
AVX2 LIBC_INLINE bool advance(size_t& at, size_t end, const Stops& stops) {
  for (; at + kStride <= end; at += kStride) {
    if (zero_lanes(least(least(stops(at), stops(at + kWidth)),
                         least(stops(at + 2 * kWidth), stops(at + 3 * kWidth)))))
      break;
  }
  for (; at + kWidth <= end; at += kWidth) {
    if (const unsigned lanes = zero_lanes(stops(at))) {
      at += first_lane(lanes);
      return true;
    }
  }
  return false;
}

LIBC_INLINE size_t left_in_page(const char* at) {
  return kPageSize - reinterpret_cast<uintptr_t>(at) % kPageSize;
}

// A string may end with its page, so this goes a page at a time. The last vector in each overlaps
// bytes that are known to hold no stop.
template <class Stops>
AVX2 LIBC_INLINE size_t first_stop(const char* a, const char* b, size_t at, size_t limit,
                                   const Stops& stops) {
  while (at < limit) {
    const size_t end = at + min(limit - at, min(left_in_page(a + at), left_in_page(b + at)));
    if (advance(at, end, stops)) break;
    if (const unsigned lanes = zero_lanes(stops(end - kWidth)))
      return end - kWidth + first_lane(lanes);
    at = end;
  }
  return at;
}

// Reads a string's first 16 bytes. Those after its end may be anything.
AVX2 LIBC_INLINE Vector load_start(const char* text) {
  if (fits_in_page(text)) [[likely]]
    return load<Vector>(text);
  char bytes[kVectorSize] = {};
  for (size_t i = 0; i < kVectorSize && text[i]; i++) bytes[i] = text[i];
  return load<Vector>(bytes);
}

// pcmpistri gives the index of the first byte that is in the set, or with this that is not.
constexpr int kNegated = 0x10;

template <int kMode>
AVX2 LIBC_INLINE size_t span(const char* text, const char* set) {
  const Vector members = load_start(set);
  if (equal_lanes(members, Vector{}) == 0 && set[kVectorSize]) return kLargeSet;
  Vector bytes = load_start(text);
  // All but the first read are aligned.
  for (size_t at = 0;; bytes = load<Vector>(text + at)) {
    const size_t lane = __builtin_ia32_pcmpistri128(members, bytes, kMode);
    if (lane < kVectorSize) return at + lane;
    if (const unsigned ends = equal_lanes(bytes, Vector{})) return at + first_lane(ends);
    at += kVectorSize - reinterpret_cast<uintptr_t>(text + at) % kVectorSize;
  }
}

}  // namespace

char support;

bool ask_processor() {
  constexpr unsigned kVectorStates = 6;  // the registers that the kernel must save
  unsigned a = 0, b = 0, c = 0, d = 0;
  __cpuid(1, a, b, c, d);
  bool present = (c & bit_OSXSAVE) && (c & bit_AVX) && (c & bit_SSE4_2);
  if (present) {
    asm volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    present = (a & kVectorStates) == kVectorStates && __get_cpuid_count(7, 0, &a, &b, &c, &d) &&
              (b & bit_AVX2);
  }
  __atomic_store_n(&support, present ? kPresent : kAbsent, __ATOMIC_RELAXED);
  return present;
}

AVX2 size_t first_difference(const char* a, const char* b, size_t at, size_t limit) {
  return first_stop(a, b, at, limit, Differences<false>{a, b});
}

AVX2 size_t first_difference_but_case(const char* a, const char* b, size_t at, size_t limit) {
  return first_stop(a, b, at, limit, Differences<true>{a, b});
}

AVX2 size_t first_of(const char* text, size_t at, size_t limit, char first, char second) {
  // Aligned reads are faster. The step back is over bytes that hold no stop.
  at -= reinterpret_cast<uintptr_t>(text + at) % kWidth;
  if (first == second) return first_stop(text, text, at, limit, One{text, first});
  return first_stop(text, text, at, limit, Either{text, first, second});
}

AVX2 size_t skip_to_pair(const char* a, const char* b, size_t count, char first, char second) {
  size_t at = 0;
  advance(at, count, Both{a, b, first, second});
  return at;
}

AVX2 size_t span_inside(const char* text, const char* set) { return span<kNegated>(text, set); }
AVX2 size_t span_outside(const char* text, const char* set) { return span<0>(text, set); }

}  // namespace libc::avx2
