#include "ftrace/base/memory.h"

#include <algorithm>

#include "ftrace/base/bytes.h"

namespace ftrace {

char* Arena::allocate(size_t bytes) {
  // A whole cache line, so that what follows starts on one.
  constexpr size_t kHeaderBytes = 64;
  constexpr size_t kSmallestChunk = 64 << 10;
  constexpr size_t kLargestChunk = 1 << 20;

  bytes = round_up(bytes, kAlignment);
  if (chunk_ == nullptr || bytes > chunk_->bytes - used_) {
    const size_t usual = chunk_ ? std::min(2 * chunk_->bytes, kLargestChunk) : kSmallestChunk;
    const size_t size = std::max<size_t>(usual, round_up(kHeaderBytes + bytes, arch::kPageBytes));
    auto* chunk = reinterpret_cast<Chunk*>(sys::map(size));
    if (chunk == nullptr) return nullptr;
    *chunk = {chunk_, size};
    chunk_ = chunk;
    used_ = kHeaderBytes;
  }
  used_ += bytes;
  return reinterpret_cast<char*>(chunk_) + used_ - bytes;
}

void Arena::free_all() {
  while (chunk_ != nullptr) {
    Chunk* previous = chunk_->previous;
    sys::unmap(chunk_, chunk_->bytes);
    chunk_ = previous;
  }
}

}  // namespace ftrace
