// Huge blocks, each of which has a mapping to itself.
#pragma once

#include <stddef.h>

namespace libc {

// These take the heap's lock themselves. Null means no memory.
void* new_huge_block(size_t size, size_t alignment);
void* resize_huge_block(void* block, size_t size);
void delete_huge_block(void* block);

// Whether a block that new_huge_block has just given is all zeros.
bool is_fresh_huge_block(const void* block);

// Unmaps those that are kept for reuse, and returns whether there were any. The caller holds the
// heap's lock.
bool return_huge_blocks();

}  // namespace libc
