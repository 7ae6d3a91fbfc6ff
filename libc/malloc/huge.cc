// At first, a freed huge block is unmapped. A program that maps again what it has just unmapped is
// probably in a loop, and would fault in every page each time round. So each such mapping raises
// `allowance`, the number of bytes of freed blocks that are kept for reuse.

#include "libc/malloc/huge.h"

#include <string.h>
#include <sys/mman.h>

#include "libc/base/fatal.h"
#include "libc/base/lock.h"
#include "libc/base/numbers.h"
#include "libc/base/syscall.h"
#include "libc/malloc/segment.h"
#include "libc/x86_64/cpu.h"

namespace libc {
namespace {

constexpr size_t kLargestBlock = 1UL << 47;
constexpr size_t kHeaderSize = 64;
// A block of 64 MiB fits, with its header.
constexpr size_t kLargestAllowance = (64 << 20) + kPageSize;

// A huge segment uses two fields as flags: free_slices means that it is on the `kept` list, and
// dirty_slices that it has been there at some time, so its memory may not be zero.
static_assert(offsetof(Segment, next) < kHeaderSize);

Segment* kept;  // the latest first
size_t kept_bytes;
size_t allowance;
size_t unmapped_bytes;  // those that have not yet been added to `allowance`

void stop_keeping(Segment& segment) {
  take_out(kept, segment);
  kept_bytes -= segment.huge_size;
  segment.free_slices = false;
}

void unmap_oldest() {
  Segment* oldest = kept;
  while (oldest->next) oldest = oldest->next;
  stop_keeping(*oldest);
  unmapped_bytes += oldest->huge_size;
  sys(SYS_munmap, oldest, oldest->huge_size);
}

// The smallest kept segment of at least `total` bytes, and at most twice that.
Segment* reuse(size_t total) {
  const Guard guard(kHeapLock);
  Segment* best = nullptr;
  for (Segment* each = kept; each; each = each->next) {
    const bool fits = each->huge_size >= total && each->huge_size / 2 <= total;
    if (fits && (!best || each->huge_size < best->huge_size)) best = each;
  }
  if (best) {
    stop_keeping(*best);
  } else if (total <= kLargestAllowance) {
    const size_t earned = min(total, unmapped_bytes);
    unmapped_bytes -= earned;
    allowance = min(allowance + earned, kLargestAllowance);
  }
  return best;
}

Segment* map_huge(size_t total, size_t alignment = kSegmentSize, size_t offset = 0) {
  Segment* segment = map_aligned(total, alignment, offset);
  if (segment) return segment;
  const Guard guard(kHeapLock);
  return return_huge_blocks() ? map_aligned(total, alignment, offset) : nullptr;
}

}  // namespace

void* new_huge_block(size_t size, size_t alignment) {
  if (size > kLargestBlock || alignment > kLargestBlock) return nullptr;
  const size_t offset = min(max(alignment, kHeaderSize), kSegmentSize);
  const size_t total = round_up(offset + max<size_t>(size, 1), kPageSize);
  Segment* segment = alignment > kSegmentSize ? nullptr : reuse(total);
  if (!segment) {
    segment = alignment > kSegmentSize ? map_huge(total, alignment, offset) : map_huge(total);
    if (!segment) return nullptr;
    segment->huge_size = total;
  }
  return reinterpret_cast<char*>(segment) + offset;
}

bool is_fresh_huge_block(const void* block) { return !segment_of(block).dirty_slices; }

void* resize_huge_block(void* block, size_t size) {
  if (size > kLargestBlock) return nullptr;
  Segment* segment = &segment_of(block);
  const size_t offset = static_cast<char*>(block) - reinterpret_cast<char*>(segment);
  const size_t old_total = segment->huge_size;
  const size_t total = round_up(offset + size, kPageSize);
  // A reused block may be larger than was asked for, and keeps its pages while it grows into them.
  if (segment->dirty_slices && total <= old_total && total >= old_total / 2) return block;
  // Copying into pages that are already mapped costs less than faulting in new ones.
  if (Segment* larger = total > old_total ? reuse(total) : nullptr) {
    void* moved = memcpy(reinterpret_cast<char*>(larger) + offset, block, old_total - offset);
    delete_huge_block(block);
    return moved;
  }
  if (total != old_total && failed(sys(SYS_mremap, segment, old_total, total, 0, 0))) {
    Segment* place = map_huge(total);
    if (!place) return nullptr;
    if (failed(sys(SYS_mremap, segment, old_total, total, MREMAP_MAYMOVE | MREMAP_FIXED, place))) {
      sys(SYS_munmap, place, total);
      return nullptr;
    }
    segment = place;
  }
  segment->huge_size = total;
  return reinterpret_cast<char*>(segment) + offset;
}

void delete_huge_block(void* block) {
  Segment& segment = segment_of(block);
  const size_t total = segment.huge_size;
  {
    const Guard guard(kHeapLock);
    if (segment.free_slices) fatal("free(): double free detected\n");
    if (total <= allowance) {
      while (kept_bytes + total > allowance) unmap_oldest();
      segment.free_slices = segment.dirty_slices = true;
      kept_bytes += total;
      return push_front(kept, segment);
    }
    if (total <= kLargestAllowance) unmapped_bytes += total;
  }
  sys(SYS_munmap, &segment, total);
}

bool return_huge_blocks() {
  const bool any = kept;
  while (kept) unmap_oldest();
  return any;
}

}  // namespace libc
