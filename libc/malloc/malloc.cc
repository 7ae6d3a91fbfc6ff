// The allocator. Small blocks come in size classes, each with a list of spans that have room.
// A large block is a whole span, and a huge one a whole segment. Once there are threads, each
// keeps a few of the smallest blocks, so that most calls take no lock.

#include <malloc.h>
#include <string.h>

#include "libc/base/fatal.h"
#include "libc/base/hooks.h"
#include "libc/base/lock.h"
#include "libc/base/numbers.h"
#include "libc/base/syscall.h"
#include "libc/malloc/huge.h"
#include "libc/malloc/segment.h"
#include "libc/x86_64/cpu.h"

namespace libc {
namespace {

constexpr size_t kAlignment = 16;
constexpr size_t kLargestSmall = kSliceSize;
constexpr size_t kLargestLarge = kSegmentSize / 2;
constexpr size_t kLeastBlocksInSpan = 8;

// Steps of 16 bytes up to 128, then four steps to each doubling.
LIBC_INLINE constexpr unsigned class_of(size_t size) {
  if (size <= 128) return (size - (size != 0)) / 16;
  const int shift = bit_width(size - 1) - 3;
  return (shift - 4) * 4 + ((size - 1) >> shift);
}

constexpr size_t class_size(unsigned size_class) {
  return size_class < 8 ? (size_class + 1) * 16 : (size_class % 4 + 5) << (size_class / 4 + 3);
}

constexpr unsigned kClasses = class_of(kLargestSmall) + 1;
constexpr unsigned kLargeClass = kClasses;
constexpr unsigned kCachedClasses = class_of(1024) + 1;
constexpr int kCacheBatch = 16;
static_assert(class_size(class_of(129)) == 160 && class_size(kClasses - 1) == kLargestSmall);

struct ThreadCache {
  FreeBlock* blocks[kCachedClasses];
  uint8_t counts[kCachedClasses];
};

Span* spans_with_room[kClasses];
__thread ThreadCache cache;

int slices_for(size_t size) { return round_up(size, kSliceSize) / kSliceSize; }

// A program's first blocks are often its busiest. If they were all at the starts of slices, they
// would compete for one set of the TLB and of the cache. So each class's first span starts at a
// different offset.
size_t staggering(unsigned size_class) {
  constexpr size_t kStep = kPageSize + 11 * 64;
  static bool started[kClasses];
  if (started[size_class]) return 0;
  started[size_class] = true;
  return size_class * kStep % (kSliceSize / 2);
}

[[gnu::noinline]] Span* add_span(unsigned size_class) {
  const size_t size = class_size(size_class);
  Span* span = new_span(slices_for(size * kLeastBlocksInSpan));
  if (!span) return nullptr;
  span->block_size = size;
  const size_t skipped = staggering(size_class) / size;
  span->fresh += skipped * size;
  span->capacity = span->slices * kSliceSize / size - skipped;
  span->size_class = size_class;
  push_front(spans_with_room[size_class], *span);
  return span;
}

LIBC_INLINE void* take_block(unsigned size_class) {
  Span* span = spans_with_room[size_class];
  if (!span) [[unlikely]]
    span = add_span(size_class);
  if (!span) [[unlikely]]
    return fail_null(ENOMEM);
  void* block = span->free;
  if (block) {
    span->free = span->free->next;
  } else {
    block = span->fresh;
    span->fresh += span->block_size;
  }
  if (++span->used == span->capacity) take_out(spans_with_room[size_class], *span);
  return block;
}

[[noreturn]] void double_free() { fatal("free(): double free detected\n"); }

// A class keeps its last span if that is small, since the next call would only make another.
[[gnu::noinline]] void retire_span(Span& span) {
  if (span.slices == 1 && !span.previous && !span.next) return;
  take_out(spans_with_room[span.size_class], span);
  delete_span(span);
}

LIBC_INLINE void give_block(Span& span, void* memory) {
  auto* block = static_cast<FreeBlock*>(memory);
  if (block == span.free || span.used == 0) [[unlikely]]
    double_free();
  block->next = span.free;
  span.free = block;
  if (span.used == span.capacity) push_front(spans_with_room[span.size_class], span);
  if (--span.used == 0) retire_span(span);
}

LIBC_INLINE void push_cached(unsigned size_class, void* memory) {
  auto* block = static_cast<FreeBlock*>(memory);
  block->next = cache.blocks[size_class];
  cache.blocks[size_class] = block;
  cache.counts[size_class]++;
}

LIBC_INLINE void* pop_cached(unsigned size_class) {
  FreeBlock* block = cache.blocks[size_class];
  cache.blocks[size_class] = block->next;
  cache.counts[size_class]--;
  return block;
}

void shrink_cache(unsigned size_class, int keep) {
  const Guard guard(kHeapLock);
  while (cache.counts[size_class] > keep) {
    void* block = pop_cached(size_class);
    give_block(span_of(block), block);
  }
}

[[gnu::noinline]] void* allocate_shared(unsigned size_class) {
  const Guard guard(kHeapLock);
  // The cache is filled only from spans that already exist, so filling it cannot fail.
  void* block = take_block(size_class);
  while (size_class < kCachedClasses && cache.counts[size_class] < kCacheBatch &&
         spans_with_room[size_class]) {
    push_cached(size_class, take_block(size_class));
  }
  return block;
}

LIBC_INLINE void* allocate_small(unsigned size_class) {
  if (__libc_single_threaded) return take_block(size_class);
  if (size_class < kCachedClasses && cache.blocks[size_class]) return pop_cached(size_class);
  return allocate_shared(size_class);
}

[[gnu::noinline]] void* allocate_large(size_t size, size_t alignment) {
  if (size > kLargestLarge || alignment > kSliceSize) {
    void* block = new_huge_block(size, alignment);
    return block ? block : fail_null(ENOMEM);
  }
  const Guard guard(kHeapLock);
  Span* span = new_span(slices_for(size));
  if (!span) return fail_null(ENOMEM);
  span->block_size = span->slices * kSliceSize;
  span->size_class = kLargeClass;
  span->used = 1;
  return span->fresh;
}

LIBC_INLINE void* allocate(size_t size) {
  return size <= kLargestSmall ? allocate_small(class_of(size)) : allocate_large(size, kAlignment);
}

[[gnu::noinline]] void release_shared(Span& span, void* block) {
  const Guard guard(kHeapLock);
  if (span.size_class != kLargeClass) return give_block(span, block);
  if (span.used == 0) double_free();
  span.used = 0;
  delete_span(span);
}

LIBC_INLINE void release(void* block) {
  if (segment_of(block).huge_size) [[unlikely]]
    return delete_huge_block(block);
  Span& span = span_of(block);
  const unsigned size_class = span.size_class;
  if (__libc_single_threaded && size_class != kLargeClass) return give_block(span, block);
  if (size_class >= kCachedClasses) return release_shared(span, block);
  if (block == cache.blocks[size_class]) [[unlikely]]
    double_free();
  push_cached(size_class, block);
  if (cache.counts[size_class] > 2 * kCacheBatch) shrink_cache(size_class, kCacheBatch);
}

LIBC_INLINE size_t usable_size(void* block) {
  const Segment& segment = segment_of(block);
  if (!segment.huge_size) return span_of(block).block_size;
  return reinterpret_cast<const char*>(&segment) + segment.huge_size - static_cast<char*>(block);
}

}  // namespace

void release_thread_cache() {
  for (unsigned size_class = 0; size_class < kCachedClasses; size_class++) {
    if (cache.blocks[size_class]) shrink_cache(size_class, 0);
  }
}

}  // namespace libc

using namespace libc;

void* malloc(size_t size) { return allocate(size); }

void free(void* block) {
  if (block) release(block);
}

void* calloc(size_t count, size_t size) {
  size_t total = 0;
  if (__builtin_mul_overflow(count, size, &total)) return fail_null(ENOMEM);
  void* block = allocate(total);
  if (!block || (total > kLargestLarge && is_fresh_huge_block(block))) return block;
  return memset(block, 0, total);
}

void* realloc(void* block, size_t size) {
  if (!block) return allocate(size);
  if (size == 0) {
    release(block);
    return nullptr;
  }
  const size_t old_size = usable_size(block);
  if (size > kLargestLarge && segment_of(block).huge_size) {
    if (void* resized = resize_huge_block(block, size)) return resized;
  } else if (size <= old_size && size + kAlignment > old_size / 2) {
    return block;
  }
  void* moved = allocate(size);
  if (!moved) return size <= old_size ? block : nullptr;
  memcpy(moved, block, min(size, old_size));
  release(block);
  return moved;
}

void* aligned_alloc(size_t alignment, size_t size) {
  if (!is_power_of_two(alignment)) return fail_null(EINVAL);
  if (size > kLargestSmall || alignment > kLargestSmall) return allocate_large(size, alignment);
  // A span starts on a slice, so its blocks are as aligned as their size is.
  unsigned size_class = class_of(size);
  while (class_size(size_class) % alignment != 0) size_class++;
  return allocate_small(size_class);
}

size_t malloc_usable_size(void* block) { return block ? usable_size(block) : 0; }

int malloc_trim(size_t /*padding*/) {
  release_thread_cache();
  const Guard guard(kHeapLock);
  const bool had_huge_blocks = return_huge_blocks();
  return return_free_memory() || had_huge_blocks;
}
