#include "ftrace/base/sort.h"

#include <algorithm>
#include <utility>

namespace ftrace {

bool sort_by_key(const Scratch<Keyed>& items) {
  const auto by_key = [](const Keyed& a, const Keyed& b) { return a.key < b.key; };
  if (std::is_sorted(items.begin(), items.end(), by_key)) return true;
  const Scratch<Keyed> spare(items.size());
  if (!spare) return false;

  uint64_t differing_bits = 0;
  for (const Keyed& item : items) differing_bits |= item.key ^ items.begin()->key;

  // A radix sort, over only those bytes in which keys differ.
  std::span<Keyed> from(items.begin(), items.size());
  std::span<Keyed> to = spare.room();
  for (int shift = 0; shift < 64; shift += 8) {
    if ((differing_bits >> shift & 0xff) == 0) continue;
    size_t next[256] = {};
    for (const Keyed& item : from) next[item.key >> shift & 0xff]++;
    size_t total = 0;
    for (size_t& count : next) total += std::exchange(count, total);
    for (const Keyed& item : from) to[next[item.key >> shift & 0xff]++] = item;
    std::swap(from, to);
  }
  if (from.data() != items.begin()) std::copy(from.begin(), from.end(), items.begin());
  return true;
}

bool has_key(const Scratch<Keyed>& sorted, uint64_t key) {
  const Keyed* found = std::partition_point(sorted.begin(), sorted.end(),
                                            [&](const Keyed& item) { return item.key < key; });
  return found != sorted.end() && found->key == key;
}

}  // namespace ftrace
