// The runtime's pages. They are cut from a private mapping of /dev/zero, which behaves as anonymous
// memory does but is not listed as that. So a program that tests every anonymous mapping leaves
// them alone. The mapping grows by mremap, which needs no descriptor, adds few entries to the
// process's map, and escapes mlockall(MCL_FUTURE). Where /dev/zero or mremap is refused, the pages
// are anonymous.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace ftrace::sys {

// Zeroed memory, which costs nothing until it is touched; null on failure.
char* map(size_t bytes);
// The same, for a caller that has blocked signals but has no CriticalSection yet.
char* map_with_signals_blocked(size_t bytes);
// Whether either of those two functions has ever failed.
bool has_run_out();
// Takes the page faults of writing to this memory now, and together, which is quicker.
void populate(uintptr_t address, size_t bytes);
void unmap(const void* memory, size_t bytes);
// Puts zeroed private memory in place of a mapping, so that a late write to it does no harm.
void replace_with_private(void* memory, size_t bytes);

// Maps a part of a file shared, over `memory` if that is given. Returns the address or the error.
long map_shared(int fd, uint64_t offset, size_t bytes, char* memory);

// Whether a mapping with this offset in /proc/self/maps is one that map() has made.
bool is_own_offset(uint64_t offset);
// The program has called mlockall, so new mappings must be unlocked.
void note_locked_memory();

// The runtime's lowest page holds only this word. Anything that overwrites the pages from below,
// such as a memory tester or a runaway copy, reaches it first.
inline constexpr uint64_t kCanary = 0x6672'7e45'c0a1'd1e5;
inline constinit std::atomic<const volatile uint64_t*> canary = &kCanary;
inline bool are_pages_damaged() { return *canary.load(std::memory_order_relaxed) != kCanary; }

}  // namespace ftrace::sys
