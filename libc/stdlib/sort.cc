// qsort and bsearch. Programs rely on glibc's qsort being stable, so this is a merge sort too. With
// no memory for that, it is a heap sort.

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "libc/x86_64/vector.h"

using namespace libc;

namespace {

using Compare = int (*)(const void*, const void*, void*);

class Sorter {
 public:
  Sorter(size_t size, Compare compare, void* context)
      : size_(size), compare_(compare), context_(context) {}

  void merge_sort(char* base, size_t count, char* scratch) const {
    char* middle = base + count / 2 * size_;
    char* end = base + count * size_;
    if (count / 2 > 1) merge_sort(base, count / 2, scratch);
    if (count - count / 2 > 1) merge_sort(middle, count - count / 2, scratch);
    char* left = base;
    char* right = middle;
    char* out = scratch;
    for (; left != middle && right != end; out += size_) {
      char*& next = compare_(left, right, context_) <= 0 ? left : right;
      copy(out, next);
      next += size_;
    }
    // What is left on the right is already in its place.
    if (left != middle) memmove(base + (out - scratch), left, middle - left);
    memcpy(base, scratch, out - scratch);
  }

  void heap_sort(char* base, size_t count) const {
    for (size_t root = count / 2; root-- > 0;) sift_down(base, root, count);
    while (--count > 0) {
      swap(base, base + count * size_);
      sift_down(base, 0, count);
    }
  }

 private:
  LIBC_INLINE void copy(char* to, const char* from) const {
    if (size_ == sizeof(uint32_t)) return store(to, load<uint32_t>(from));
    if (size_ == sizeof(uint64_t)) return store(to, load<uint64_t>(from));
    memcpy(to, from, size_);
  }

  void swap(char* a, char* b) const {
    for (size_t i = 0; i < size_; i++) {
      const char byte = a[i];
      a[i] = b[i];
      b[i] = byte;
    }
  }

  void sift_down(char* base, size_t root, size_t count) const {
    for (size_t child = 2 * root + 1; child < count; root = child, child = 2 * root + 1) {
      if (child + 1 < count &&
          compare_(base + child * size_, base + (child + 1) * size_, context_) < 0)
        child++;
      if (compare_(base + root * size_, base + child * size_, context_) >= 0) return;
      swap(base + root * size_, base + child * size_);
    }
  }

  size_t size_;
  Compare compare_;
  void* context_;
};

}  // namespace

void qsort_r(void* base, size_t count, size_t size, Compare compare, void* context) {
  if (count < 2 || size == 0) return;
  const Sorter sorter(size, compare, context);
  char small[1024];
  if (count * size <= sizeof small)
    return sorter.merge_sort(static_cast<char*>(base), count, small);
  const int saved_errno = errno;
  auto* scratch = static_cast<char*>(malloc(count * size));
  errno = saved_errno;
  if (!scratch) return sorter.heap_sort(static_cast<char*>(base), count);
  sorter.merge_sort(static_cast<char*>(base), count, scratch);
  free(scratch);
}

void qsort(void* base, size_t count, size_t size, int (*compare)(const void*, const void*)) {
  // The ABI lets a function ignore an argument.
  qsort_r(base, count, size, reinterpret_cast<Compare>(reinterpret_cast<void (*)()>(compare)),
          nullptr);
}

void* bsearch(const void* key, const void* base, size_t count, size_t size,
              int (*compare)(const void*, const void*)) {
  for (size_t low = 0, high = count; low < high;) {
    const size_t middle = low + (high - low) / 2;
    const char* element = static_cast<const char*>(base) + middle * size;
    const int order = compare(key, element);
    if (order == 0) return const_cast<char*>(element);
    if (order < 0) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return nullptr;
}
