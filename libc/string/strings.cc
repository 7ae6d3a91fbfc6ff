// <strings.h>, and BSD's other names for what <string.h> does.

#include <string.h>
#include <unistd.h>

int bcmp(const void* a, const void* b, size_t size) { return memcmp(a, b, size); }
void bcopy(const void* from, void* to, size_t size) { memmove(to, from, size); }
void bzero(void* block, size_t size) { memset(block, 0, size); }
void explicit_bzero(void* block, size_t size) { memset(block, 0, size); }
char* index(const char* text, int c) { return strchr(text, c); }
char* rindex(const char* text, int c) { return strrchr(text, c); }
int ffs(int bits) { return __builtin_ffs(bits); }
int ffsl(long bits) { return __builtin_ffsl(bits); }
int ffsll(long long bits) { return __builtin_ffsll(bits); }
void* rawmemchr(const void* block, int c) { return memchr(block, c, __PTRDIFF_MAX__); }

void swab(const void* from, void* to, ssize_t size) {
  for (ssize_t at = 0; at + 1 < size; at += 2) {
    unsigned short pair = 0;
    __builtin_memcpy(&pair, static_cast<const char*>(from) + at, sizeof pair);
    pair = __builtin_bswap16(pair);
    __builtin_memcpy(static_cast<char*>(to) + at, &pair, sizeof pair);
  }
}
