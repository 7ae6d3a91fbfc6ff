// The library that random programs load and unload.
#include <stdint.h>

// The same size as the prelude's Place, so that it is passed in the same way.
struct Place {
  uint64_t words[2];
};

extern "C" uint64_t plugin_pass_on(Place at, uint64_t (*callee)(Place, uint64_t, double)) {
  return callee(at, 11, 12) + 1;
}
