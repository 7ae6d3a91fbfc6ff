// What compilers make indirect jumps and unusual exits of. It is valid as C and as C++.

#include <setjmp.h>
#include <stdio.h>

#define KEEP __attribute__((noinline))

static volatile long sink;
static jmp_buf escape;

KEEP static long leaf(long x) { return x * 3 + sink; }
KEEP __attribute__((cold)) static long rare(long x) {
  sink = sink + x;
  return sink;
}
static long (*volatile pointer)(long) = leaf;

KEEP static long leaf_switch(long x, long y) {
  switch (x) {
    case 0:
      y++;
      __attribute__((fallthrough));
    case 1:
      y *= 5;
      __attribute__((fallthrough));
    case 2:
      return y;
    case 3:
      return leaf(y);
    case 4:
      return pointer(y);
    case 5:
      return rare(y) + 1;
    case 6:
      return y >> 1;
    default:
      __builtin_unreachable();
  }
}

KEEP static long switch_in_loop(const char* text) {
  long sum = 0;
  for (; *text != '\0'; text++) {
    switch (*text) {
      case 'a':
        sum += leaf(1);
        break;
      case 'b':
        sum ^= 77;
        __attribute__((fallthrough));
      case 'c':
        sum++;
        __attribute__((fallthrough));
      case 'd':
        sum *= 3;
        break;
      case 'e':
        sum -= rare(sum & 3);
        break;
      case 'g':
        return sum;
      default:
        break;
    }
  }
  return -sum;
}

KEEP static long threaded(const char* code) {
  static const void* const labels[] = {&&increment, &&twice, &&stop};
  long value = 1;
  goto* labels[*code++ - '0'];
increment:
  value++;
twice:
  value *= 2;
  goto* labels[*code++ - '0'];
stop:
  return value;
}

KEEP static long by_differences(long x) {
  static const int distances[] = {0, (int)((char*)&&second - (char*)&&first),
                                  (int)((char*)&&third - (char*)&&first)};
  goto*((char*)&&first + distances[x]);
first:
  x++;
second:
  x *= 7;
third:
  return x;
}

KEEP static long resumes(long x) {
  static void* next = &&first;
  const volatile long kept = x;
  goto* next;
first:
  next = &&second;
  return kept + 1;
second:
  return kept * 2;
}

KEEP static void leave(void) { longjmp(escape, 1); }

KEEP static long jumps_back(void) {
  if (setjmp(escape) == 0) leave();
  return 5;
}

#ifdef __cplusplus
struct Guard {
  ~Guard() { sink = sink + 1; }
};

KEEP static long throws(long x) {
  const Guard guard;
  if (x > 0) throw x;
  return x;
}

KEEP static long catches(long x) {
  try {
    return throws(x);
  } catch (const long thrown) {
    return thrown + 10;
  }
}
#endif

int main(void) {
  long sum = jumps_back() + switch_in_loop("abcdefxg") + threaded("01102");
  for (long i = 0; i < 7; i++) sum += leaf_switch(i + (sink & 0), i) + by_differences(i % 3);
  sum += resumes(10);
  sum += resumes(20);
#ifdef __cplusplus
  sum += catches(sink & 0) + catches(1 + (sink & 0));
#endif
  printf("%ld %ld\n", sum, sink);
  return 0;
}
