// The allocator's memory comes from the kernel in segments, each aligned so that a block's address
// leads to its header. An ordinary segment is 64 slices, of which the first holds the header and
// runs of the others are spans. A huge block has a segment to itself, of any size.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "libc/base/list.h"

namespace libc {

constexpr size_t kSliceSize = 64 << 10;
constexpr int kSlices = 64;
constexpr size_t kSegmentSize = kSlices * kSliceSize;

struct FreeBlock {
  FreeBlock* next;
};

// A run of slices, cut into blocks of one size.
struct Span {
  FreeBlock* free;
  char* fresh;  // blocks from here on have never been used, and so cost no memory
  Span* previous;
  Span* next;
  uint32_t block_size;
  uint16_t used;
  uint16_t capacity;
  uint8_t size_class;
  uint8_t slices;
};

struct Segment {
  size_t huge_size;  // the whole mapping; 0 in an ordinary segment
  uint64_t free_slices;
  uint64_t dirty_slices;  // free, but not yet given back to the kernel
  Segment* previous;
  Segment* next;
  uint8_t span_of_slice[kSlices];
  Span spans[kSlices];
};

// No block starts at its segment's first byte, but one may start a whole kSegmentSize after it.
LIBC_INLINE Segment& segment_of(const void* block) {
  return *reinterpret_cast<Segment*>((reinterpret_cast<uintptr_t>(block) - 1) &
                                     ~(kSegmentSize - 1));
}

LIBC_INLINE Span& span_of(const void* block) {
  Segment& segment = segment_of(block);
  return segment
      .spans[segment.span_of_slice[reinterpret_cast<uintptr_t>(block) / kSliceSize % kSlices]];
}

// These need the heap's lock. A new span has only `fresh` and `slices` set; null means no memory.
Span* new_span(int slices);
void delete_span(Span& span);
// Returns whether there was anything to give back.
bool return_free_memory();

// Maps `size` bytes so that the one at `offset` is aligned. It needs no lock.
Segment* map_aligned(size_t size, size_t alignment = kSegmentSize, size_t offset = 0);

}  // namespace libc
