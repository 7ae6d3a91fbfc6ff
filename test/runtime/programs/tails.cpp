// Functions that leave by a tail jump into a library. Their callers then wait, with no sled before
// it.

#include <pthread.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <string>

#define SEEN extern "C" __attribute__((noinline))

namespace {
std::string text;
volatile int sink;
int (*volatile sleep_for)(useconds_t) = usleep;
}  // namespace

SEEN void reset() { text.resize(12); }
SEEN void release(void* memory) { free(memory); }
SEEN void nap() { usleep(20000); }
SEEN void through_nap() { nap(); }
void (*volatile callback)() = reset;

SEEN void request() {
  reset();
  sleep_for(50000);
  callback();
  sleep_for(50000);
  release(malloc(sink + 1));
  sleep_for(50000);
  sink = 1;
}

SEEN void rest() {
  through_nap();
  sleep_for(50000);
  sink = 1;
}

// strlen is most often over in a moment, but not on this much text.
SEEN size_t length(const char* letters) { return strlen(letters); }
SEEN void scan(const char* letters) { sink = length(letters) != 0 ? 1 : 0; }

// Its caller is the libc, which has no return sites.
SEEN void once() { usleep(1000); }

int main() {
  for (int i = 0; i < 2; i++) request();
  rest();
  scan(std::string((32 << 20) + sink, 'x').c_str());
  static pthread_once_t control = PTHREAD_ONCE_INIT;
  pthread_once(&control, once);
  sleep_for(50000);
  return 0;
}
