#include "libc/malloc/segment.h"

#include <sys/mman.h>

#include "libc/base/numbers.h"
#include "libc/base/syscall.h"
#include "libc/malloc/huge.h"
#include "libc/x86_64/cpu.h"

namespace libc {
namespace {

constexpr uint64_t kAllButHeader = ~1UL;

// Segments that have free slices, listed by their longest run of them.
Segment* by_longest_run[kSlices];
long used_slices;
long dirty_slices;

// A little free memory is kept, to save page faults in a program that frees and allocates in turn.
bool keeps_too_much() { return dirty_slices > kSlices + used_slices / 4; }

// NOLINTNEXTLINE(clang-analyzer-core.BitwiseShift): a run is shorter than its segment
uint64_t run_mask(int first, int count) { return ((1UL << count) - 1) << first; }

int longest_run(uint64_t slices) {
  int length = 0;
  for (; slices != 0; slices &= slices >> 1) length++;
  return length;
}

// Bit N of the result is set if `slices` has a run of `count` set bits that starts at bit N.
uint64_t run_starts(uint64_t slices, int count) {
  for (int i = 1; i < count; i++) slices &= slices >> 1;
  return slices;
}

void set_free_slices(Segment& segment, uint64_t slices) {
  if (segment.free_slices) take_out(by_longest_run[longest_run(segment.free_slices)], segment);
  segment.free_slices = slices;
  if (slices) push_front(by_longest_run[longest_run(slices)], segment);
}

char* slice_address(Segment& segment, int slice) {
  return reinterpret_cast<char*>(&segment) + slice * kSliceSize;
}

Segment* segment_with_run(int slices) {
  for (int length = slices; length < kSlices; length++) {
    if (by_longest_run[length]) return by_longest_run[length];
  }
  Segment* segment = map_aligned(kSegmentSize);
  if (!segment && return_huge_blocks()) segment = map_aligned(kSegmentSize);
  if (segment) set_free_slices(*segment, kAllButHeader);
  return segment;
}

void return_segment(Segment& segment) {
  if (segment.free_slices == kAllButHeader) {
    set_free_slices(segment, 0);
    sys(SYS_munmap, &segment, kSegmentSize);
    return;
  }
  while (const uint64_t dirty = segment.dirty_slices) {
    const int first = __builtin_ctzl(dirty);
    const int count = __builtin_ctzl(~(dirty >> first));
    sys(SYS_madvise, slice_address(segment, first), count * kSliceSize, MADV_DONTNEED);
    segment.dirty_slices &= ~run_mask(first, count);
  }
}

}  // namespace

Span* new_span(int slices) {
  Segment* segment = segment_with_run(slices);
  if (!segment) return nullptr;
  const uint64_t warm_starts = run_starts(segment->dirty_slices, slices);
  const int first =
      __builtin_ctzl(warm_starts ? warm_starts : run_starts(segment->free_slices, slices));
  const uint64_t run = run_mask(first, slices);
  set_free_slices(*segment, segment->free_slices & ~run);
  dirty_slices -= __builtin_popcountl(segment->dirty_slices & run);
  segment->dirty_slices &= ~run;
  used_slices += slices;
  for (int i = 0; i < slices; i++) segment->span_of_slice[first + i] = first;

  Span& span = segment->spans[first];
  span = {};
  span.fresh = slice_address(*segment, first);
  span.slices = slices;
  return &span;
}

void delete_span(Span& span) {
  Segment& segment = segment_of(&span);
  const uint64_t run = run_mask(&span - segment.spans, span.slices);
  set_free_slices(segment, segment.free_slices | run);
  segment.dirty_slices |= run;
  dirty_slices += span.slices;
  used_slices -= span.slices;
  if (keeps_too_much()) return_free_memory();
}

bool return_free_memory() {
  if (dirty_slices == 0) return false;
  for (Segment* next : by_longest_run) {
    while (Segment* segment = next) {
      next = segment->next;
      return_segment(*segment);
    }
  }
  dirty_slices = 0;
  return true;
}

Segment* map_aligned(size_t size, size_t alignment, size_t offset) {
  const size_t padded = size + alignment - kPageSize;
  const long mapped =
      sys(SYS_mmap, 0, padded, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (failed(mapped)) return nullptr;
  const size_t start = round_up(mapped + offset, alignment) - offset;
  const size_t before = start - mapped;
  const size_t after = padded - before - size;
  if (before != 0) sys(SYS_munmap, mapped, before);
  if (after != 0) sys(SYS_munmap, start + size, after);
  return reinterpret_cast<Segment*>(start);
}

}  // namespace libc
