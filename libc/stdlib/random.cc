// Pseudo-random numbers. A seed gives the same sequence as under glibc.

#include <stdint.h>
#include <stdlib.h>

#include "libc/base/lock.h"
#include "libc/base/syscall.h"

using namespace libc;

namespace {

// Each number is the sum of those `near` and `far` places back. The smallest state has no room for
// that, and holds a linear congruential generator.
struct Kind {
  unsigned short least_bytes;
  unsigned char near, far;
};

constexpr Kind kKinds[] = {{8, 0, 1}, {32, 3, 7}, {64, 1, 15}, {128, 3, 31}, {256, 1, 63}};
constexpr unsigned kUsualKind = 3;

// The bytes that initstate is given, which need not be aligned.
struct [[gnu::packed]] State {
  unsigned short kind;
  unsigned short at;
  uint32_t words[63];  // as many as the kind uses

  void seed(unsigned seed) {
    int32_t value = seed != 0 ? seed : 1;
    const int count = kKinds[kind].far;
    for (int i = 0; i < count; i++) {
      words[i] = value;
      value = 16807L * value % INT32_MAX;
      if (value < 0) value += INT32_MAX;
    }
    at = 0;
    for (int i = 0; kind != 0 && i < 10 * count; i++) next();
  }

  int next() {
    if (kind == 0) return words[0] = (words[0] * 1103515245 + 12345) & INT32_MAX;
    const Kind& lags = kKinds[kind];
    const unsigned ahead = at + lags.near;
    const uint32_t sum = words[ahead < lags.far ? ahead : ahead - lags.far] += words[at];
    at = at + 1 < lags.far ? at + 1 : 0;
    return sum >> 1;
  }
};

State* chosen;

// These need kRandomLock.

LIBC_INLINE State& current_state() {
  static State own;
  if (!chosen) [[unlikely]] {
    chosen = &own;
    own.kind = kUsualKind;
    own.seed(1);
  }
  return *chosen;
}

char* exchange_state(State& state) {
  State& old = current_state();
  chosen = &state;
  return reinterpret_cast<char*>(&old);
}

unsigned short state48[3];

// The generator that POSIX specifies for drand48.
uint64_t step48(unsigned short state[3]) {
  const uint64_t old = state[0] | uint64_t{state[1]} << 16 | uint64_t{state[2]} << 32;
  const uint64_t next = (old * 0x5deece66d + 0xb) % (1UL << 48);
  for (int i = 0; i < 3; i++) state[i] = next >> 16 * i;
  return next;
}

}  // namespace

int rand() {
  const Guard guard(kRandomLock);
  return current_state().next();
}

void srand(unsigned seed) {
  const Guard guard(kRandomLock);
  current_state().seed(seed);
}

long random() { return rand(); }
void srandom(unsigned seed) { srand(seed); }

char* initstate(unsigned seed, char* bytes, size_t size) {
  if (size < kKinds[0].least_bytes) return fail_null(EINVAL);
  const Guard guard(kRandomLock);
  State& state = *reinterpret_cast<State*>(bytes);
  state.kind = 0;
  for (const Kind& kind : kKinds) {
    if (size >= kind.least_bytes) state.kind = &kind - kKinds;
  }
  state.seed(seed);
  return exchange_state(state);
}

char* setstate(char* bytes) {
  auto* state = reinterpret_cast<State*>(bytes);
  if (!state || state->kind >= sizeof kKinds / sizeof(Kind) || state->at >= kKinds[state->kind].far)
    return fail_null(EINVAL);
  const Guard guard(kRandomLock);
  return exchange_state(*state);
}

int rand_r(unsigned* seed) {
  int result = 0;
  for (int i = 0; i < 3; i++) {
    *seed = *seed * 1103515245 + 12345;
    result = result << 10 ^ (*seed >> 16) % (i == 0 ? 2048 : 1024);
  }
  return result;
}

double erand48(unsigned short state[3]) { return step48(state) * 0x1p-48; }
long nrand48(unsigned short state[3]) { return step48(state) >> 17; }
long jrand48(unsigned short state[3]) { return static_cast<int32_t>(step48(state) >> 16); }
double drand48() { return erand48(state48); }
long lrand48() { return nrand48(state48); }
long mrand48() { return jrand48(state48); }

void srand48(long seed) {
  state48[0] = 0x330e;
  state48[1] = seed;
  state48[2] = seed >> 16;
}

unsigned short* seed48(unsigned short seed[3]) {
  static unsigned short earlier[3];
  for (int i = 0; i < 3; i++) {
    const unsigned short word = seed[i];
    earlier[i] = state48[i];
    state48[i] = word;
  }
  return earlier;
}
