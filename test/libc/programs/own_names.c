/* Strict ISO C, with its own uses for POSIX's names, and its own allocator. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static int misdirected;

int read(void) { return ++misdirected; }
int write(void) { return ++misdirected; }
int open(void) { return ++misdirected; }
int close(void) { return ++misdirected; }
int getline(void) { return ++misdirected; }
int strdup(void) { return ++misdirected; }
int strnlen(void) { return ++misdirected; }
int fseeko(void) { return ++misdirected; }
int qsort_r(void) { return ++misdirected; }
int localtime_r(void) { return ++misdirected; }
int random(void) { return ++misdirected; }
int isatty(void) { return ++misdirected; }
int j0(void) { return ++misdirected; }
int y1(void) { return ++misdirected; }

static _Alignas(16) char arena[1 << 20];
static size_t used;

void* malloc(size_t size) {
  void* block = arena + used;
  used += (size + 15) / 16 * 16;
  return block;
}

void free(void* block) {
  misdirected += block && ((char*)block < arena || (char*)block > arena + used);
}

void* calloc(size_t count, size_t size) { return malloc(count * size); }

void* realloc(void* block, size_t size) {
  return block ? memmove(malloc(size), block, size) : malloc(size);
}

static int compare(const void* a, const void* b) { return *(const char*)a - *(const char*)b; }

int main(void) {
  char line[16] = "";
  FILE* file = fopen("file", "w+");
  fputs("dcba", file);
  fseek(file, 0, SEEK_SET);
  if (fgets(line, sizeof line, file)) qsort(line, 4, 1, compare);
  fclose(file);
  const time_t time = 200000000;
  printf("%.9s %d %d\n", line, localtime(&time)->tm_year, rand());
  printf("%g\n", pow(2, 0.5));
  printf("misdirected %d, arena used %d\n", misdirected, used > 0);
  return misdirected;
}
