/* What the programs share. Each is built on both libcs, and must print the same. */
#pragma once

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PICK(array) ((array)[below(COUNT(array))])

/* These print an expression with its value. TRY adds errno if the value is -1. */
#define SHOW(expression) printf("%s = %ld\n", #expression, (long)(expression))
#define TEXT(expression) show_text(#expression, expression)
#define TRY(expression) (errno = 0, show_attempt(#expression, (long)(expression)))
#define TRY_POINTER(expression) (errno = 0, show_attempt(#expression, (expression) ? 0 : -1))

static inline void show_text(const char* expression, const char* text) {
  printf("%s = %s\n", expression, text ? text : "NULL");
}

static inline void show_attempt(const char* expression, long result) {
  printf("%s = %ld %s\n", expression, result, result == -1 ? strerror(errno) : "");
}

static inline int sign(long n) { return (n > 0) - (n < 0); }

/* The same sequence on every run: SplitMix64 from a fixed seed. */
static inline uint64_t random_bits(void) {
  static uint64_t state = 2024;
  uint64_t bits = state += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

// NOLINTNEXTLINE(clang-analyzer-core.DivideZero): callers pass at least 1
static inline int below(int limit) { return random_bits() % limit; }
static inline int between(int least, int most) { return least + below(most - least + 1); }

/* Small and large magnitudes are equally likely. */
static inline long random_integer(void) {
  const long bits = random_bits();
  return bits >> below(64);
}

static inline double random_double(void) {
  static const double special[] = {0,
                                   -0.0,
                                   0.5,
                                   1.5,
                                   2.5,
                                   0.05,
                                   9.5,
                                   99.95,
                                   999999.5,
                                   1e-4,
                                   1e-5,
                                   1e15,
                                   1e22,
                                   1e23,
                                   0x1p-1074,
                                   0x1p-1022,
                                   0x1.fffffffffffffp1023,
                                   __builtin_inf(),
                                   -__builtin_inf(),
                                   __builtin_nan("")};
  const uint64_t bits = random_bits();
  double value = between(-100000, 100000);
  switch (below(5)) {
    case 0:
      return PICK(special);
    case 1:
      return value / (1 << below(20));
    case 2:
      return value / 1000;
    case 3:
      return value / (double)(random_integer() | 1);
    default:
      memcpy(&value, &bits, sizeof value);
      return value;
  }
}

static inline long double random_long_double(void) {
  if (below(4) != 0) return random_double() / 3.0L;
  const uint16_t field = below(8) ? below(0x7fff) : 0;
  const uint64_t mantissa = field ? random_bits() | 1UL << 63 : random_bits() >> 1;
  long double value = 0;
  memcpy(&value, &mantissa, sizeof mantissa);
  memcpy((char*)&value + sizeof mantissa, &field, sizeof field);
  return value;
}

/* Joins up to `most` of the pieces. */
static inline void random_text(char* text, const char* const* pieces, int count, int most) {
  *text = '\0';
  for (int n = between(0, most); n > 0; n--) text = stpcpy(text, pieces[below(count)]);
}

/* In bytes, or -1 for null. */
static inline long offset(const void* found, const void* start) {
  return found ? (const char*)found - (const char*)start : -1;
}

enum { kPage = 4096, kArea = 2 * kPage };

/* Memory with none that can be read on either side. */
static inline char* fenced_area(void) {
  char* memory = mmap(NULL, kArea + 2 * kPage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(memory + kPage, kArea, PROT_READ | PROT_WRITE);
  return memory + kPage;
}
