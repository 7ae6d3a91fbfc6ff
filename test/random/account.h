// What a random program writes down about itself as it runs, which its trace must match. The file
// is a ThreadHeader and that many Notes for each thread.
#pragma once

#include <stdint.h>

namespace ftrace::test {

struct ThreadHeader {
  uint32_t tid;
  uint32_t notes;
};

struct Note {
  uint16_t function;  // the number that ends its name
  uint16_t depth;
  // If not 0, this is no call: so many open calls, from `depth` on, are about to be abandoned.
  uint16_t abandoned;
  // If not 0, the call takes its time, so that --ftrace-min must keep it.
  uint16_t is_long;
};

}  // namespace ftrace::test
