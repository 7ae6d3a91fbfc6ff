// Functions with parameters of many types. A test reads the numbers of the lines in main().
#include <complex.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "shop.h"

#define TRACED __attribute__((noinline, weak))

typedef float Quad __attribute__((vector_size(16)));

struct Point {
  int x;
  double y;
};

struct Item {
  char label[4];
  unsigned flags : 3;
  int change : 5;
  struct Point at;
  struct Item* next;
  const char* const* words;
  short grid[2][3];
  union {
    long number;
    const char* text;
  };
};

struct Large {
  long a[10];
  char name[8];
  struct {
    struct {
      struct {
        int deep;
      } c;
    } b;
  } nest;
};

TRACED int open_table(const char* path, enum Mode mode, void* cache) { return -5; }
TRACED void put(struct Item* item, unsigned long size, float weight, char mark) {}
TRACED struct Item* find(struct Item* item) { return item; }
TRACED struct Large echo(struct Large large) { return large; }
TRACED long double complex turn(double complex z, Quad quad) { return z; }
TRACED void hold(struct Store* store) {}
TRACED void report(int level, const char* format, ...) {}
TRACED __attribute__((ms_abi)) long foreign(long a, long b) { return a - b; }

int main(void) {
  static const char* const words[] = {"get", "key"};
  struct Item last = {"tail", 1, 1, {7, 0.5}, NULL, NULL, {{0}}, {0}};
  struct Item first = {"ab", 5, -3, {1, 2.5}, &last, words, {{1, 2, 3}, {4, 5, 6}}, {42}};
  open_table("users.db", READ_ONLY, NULL);
  open_table("site.conf", APPEND, NULL);
  put(&first, 4096, 0.1F, 'a');
  put(&last, -1, -2, 'b');
  put(NULL, 5000, 3, 'c');
  find(&first);
  echo((struct Large){{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, "big", {{{1}}}});
  turn(1.5 + 2 * I, (Quad){1, 2, 3, 4});
  hold(make_store());
  report(1, "%s %d", "more", -7);
  foreign(9, 4);

  static volatile size_t three = 3;
  static char* buffer;
  buffer = strdup("abcdef");
  close(open("/no/such/file", O_RDONLY));
  if (write(STDOUT_FILENO, buffer, three) < 0 || strncmp(buffer, "abcxyz", three) != 0) return 1;
  return getcwd(buffer, 1) != NULL || twice(0) != 0;
}
