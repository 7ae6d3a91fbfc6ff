#include "ftrace/control/run/shared_rows.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>

#include "ftrace/base/bytes.h"
#include "ftrace/base/critical_section.h"
#include "ftrace/base/sort.h"
#include "ftrace/outputs/stats/stats_table.h"

namespace ftrace::run {
namespace {

// The rows are in a hash table with chains, whose heads come first.
constexpr uint32_t kChains = 16 << 10;
constexpr uint32_t kHeads = 8;
constexpr uint32_t kFirstFree = kHeads + kChains * sizeof(uint32_t);
constexpr size_t kMostBytes = 1 << 30;

}  // namespace

// Its label and its module's name follow it.
struct SharedRows::Row {
  uint64_t key;
  uint64_t address;
  uint64_t calls;
  uint64_t total_ticks;
  int64_t self_ticks;
  uint64_t max_ticks;
  recording::WaitRecord self_waits;
  recording::LeftOut left_out;
  uint32_t has_unseen_end;
  uint32_t next;  // It is always at a lower offset.
  uint16_t label_bytes;
  uint16_t module_bytes;
  uint32_t octaves[FunctionStats::kOctaves];
};

SharedRows::SharedRows(const SharedFile& file, Board& board) : board_(board) {
  if (file.is_open()) fd_ = static_cast<int>(file.fd);
  if (!set_lock(F_WRLCK)) fd_ = -1;
}

SharedRows::~SharedRows() {
  if (memory_ != nullptr) sys::call(SYS_munmap, memory_, bytes_);
  set_lock(F_UNLCK);
}

// A POSIX record lock belongs to the process, and is released if that is killed.
bool SharedRows::set_lock(short type) const {
  const flock whole = {.l_type = type, .l_whence = SEEK_SET, .l_start = 0, .l_len = 0, .l_pid = 0};
  return fd_ >= 0 && sys::call_to_the_end(SYS_fcntl, fd_, F_SETLKW, &whole) == 0;
}

bool SharedRows::map(size_t least_bytes) {
  if (least_bytes <= bytes_) return true;
  struct stat status = {};
  if (least_bytes > kMostBytes || sys::status_of(fd_, status) != 0) return false;
  size_t bytes = std::min(status.st_size - Board::kBytes, kMostBytes);
  if (bytes < least_bytes) {
    bytes = std::bit_ceil(least_bytes);
    const long result = sys::truncate(fd_, Board::kBytes + bytes);
    CriticalSection::current().retract_signal_of(result);
    if (result != 0) return false;
  }
  const long address = sys::map_shared(fd_, Board::kBytes, bytes, nullptr);
  if (address < 0) return false;
  if (memory_ != nullptr) sys::call(SYS_munmap, memory_, bytes_);
  memory_ = reinterpret_cast<char*>(address);
  bytes_ = bytes;
  return true;
}

template <typename T>
T* SharedRows::at(uint32_t offset, size_t count) const {
  const bool fits = offset != 0 && offset % alignof(T) == 0 && offset + count * sizeof(T) <= bytes_;
  return fits ? reinterpret_cast<T*>(memory_ + offset) : nullptr;
}

uint32_t SharedRows::allocate(size_t bytes) {
  const size_t offset = round_up(std::max<size_t>(board_.stats_bytes, kFirstFree), alignof(Row));
  if (!map(offset + bytes)) return 0;
  board_.stats_bytes = offset + bytes;
  return offset;
}

uint32_t SharedRows::find_or_make(const Identity& identity, std::string_view label) {
  if (!map(kFirstFree)) return 0;
  const uint32_t chain = kHeads + identity.key % kChains * sizeof(uint32_t);
  uint32_t offset = *at<uint32_t>(chain);
  for (const Row* row = at<Row>(offset); row != nullptr; row = at<Row>(offset)) {
    if (row->key == identity.key) return offset;
    offset = row->next < offset ? row->next : 0;
  }
  label = head(label, kMaxNameBytes);
  const std::string_view module = head(identity.module, kMaxNameBytes);
  offset = allocate(sizeof(Row) + label.size() + module.size());
  Row* row = at<Row>(offset);
  if (row == nullptr) return 0;
  row->key = identity.key;
  row->address = identity.address;
  row->label_bytes = label.size();
  row->module_bytes = module.size();
  store_text(store_text(reinterpret_cast<char*>(row + 1), label), module);
  row->next = std::exchange(*at<uint32_t>(chain), offset);
  return offset;
}

bool SharedRows::add(const Identity& identity, std::string_view label, const FunctionStats& stats) {
  const uint32_t offset = find_or_make(identity, label);
  if (offset == 0) return false;
  for (size_t octave = 0; octave < FunctionStats::kOctaves; octave++) {
    const uint64_t* counts = stats.octaves[octave];
    const auto is_zero = [](uint64_t count) { return count == 0; };
    if (counts == nullptr || std::all_of(counts, counts + StatsBuckets::kPerOctave, is_zero)) {
      continue;
    }
    uint32_t place = at<Row>(offset)->octaves[octave];
    if (place == 0) place = allocate(StatsBuckets::kPerOctave * sizeof *counts);
    at<Row>(offset)->octaves[octave] = place;
    auto* sums = at<uint64_t>(place, StatsBuckets::kPerOctave);
    if (sums == nullptr) return false;
    for (size_t i = 0; i < StatsBuckets::kPerOctave; i++) sums[i] += counts[i];
  }
  Row& row = *at<Row>(offset);
  row.calls += stats.calls;
  row.total_ticks += stats.total_ticks;
  row.self_ticks += stats.self_ticks;
  row.max_ticks = std::max(row.max_ticks, stats.max_ticks);
  row.self_waits.add(stats.self_waits);
  row.left_out.add(stats.left_out);
  row.has_unseen_end |= stats.has_unseen_end ? 1 : 0;
  return true;
}

// Each row is a copy, and comes with its label and its module's name.
template <typename Visit>
void SharedRows::for_each_row(Visit visit) const {
  for (uint32_t chain = 0; chain < kChains; chain++) {
    for (uint32_t offset = at<uint32_t>(kHeads)[chain]; at<Row>(offset) != nullptr;) {
      const Row row = *at<Row>(offset);
      const std::string_view texts = tail({memory_, bytes_}, offset + sizeof row);
      if (row.calls != 0) {
        visit(row, head(texts, row.label_bytes),
              head(tail(texts, row.label_bytes), row.module_bytes));
      }
      offset = row.next < offset ? row.next : 0;
    }
  }
}

FunctionStats SharedRows::stats_of(const Row& row) const {
  FunctionStats stats = {};
  stats.calls = row.calls;
  stats.total_ticks = row.total_ticks;
  stats.self_ticks = row.self_ticks;
  stats.max_ticks = row.max_ticks;
  stats.self_waits = row.self_waits;
  stats.left_out = row.left_out;
  stats.has_unseen_end = row.has_unseen_end != 0;
  for (size_t octave = 0; octave < FunctionStats::kOctaves; octave++) {
    stats.octaves[octave] = at<uint64_t>(row.octaves[octave], StatsBuckets::kPerOctave);
  }
  return stats;
}

// Labels that would read the same get their module, and if that is not enough, their address. Rows
// that agree in all three are of copies of one file, and are added up.
void SharedRows::print(Console& console) {
  struct Entry : FunctionStats {
    uint64_t label_hash() const { return hash_text(label); }
    uint64_t module_hash() const { return hash_text(module, label_hash() + 1); }

    std::string_view label;
    std::string_view module;
    uint64_t address;
  };
  if (!map(kFirstFree)) return;
  const size_t most = bytes_ / sizeof(Row);
  Scratch<Entry> entries(most);
  Scratch<Keyed> places(most);
  Scratch<Keyed> readings(2 * most);
  Scratch<MergedRow> merged(most);
  if (!entries || !places || !readings || !merged) return tell_of_no_memory_for_table(console);
  for_each_row([&](const Row& row, std::string_view label, std::string_view module) {
    if (entries.size() == most) return;
    entries.push({stats_of(row), label, module, row.address});
    const Entry& entry = entries.end()[-1];
    places.push({hash_text(bytes_of(entry.address), entry.module_hash()), address_of(&entry)});
  });
  sort_by_key(places);
  const auto for_each_place = [&](auto visit) {
    for (const Keyed *first = places.begin(), *end = first; first != places.end(); first = end) {
      while (end != places.end() && end->key == first->key) end++;
      visit(*reinterpret_cast<const Entry*>(first->value), std::span(first, end));
    }
  };
  for_each_place([&](const Entry& entry, std::span<const Keyed> /*rows*/) {
    readings.push({entry.label_hash(), 0});
    readings.push({entry.module_hash(), 0});
  });
  sort_by_key(readings);
  const auto is_shared = [&](uint64_t hash) {
    const Keyed* first = std::ranges::lower_bound(readings, hash, {}, &Keyed::key);
    return first + 1 < readings.end() && first[1].key == hash;
  };
  Arena texts = {};
  for_each_place([&](const Entry& entry, std::span<const Keyed> rows) {
    FixedText<kMaxNameBytes> text;
    text << entry.label;
    if (is_shared(entry.label_hash())) {
      text << " [" << Escaped{entry.module};
      if (is_shared(entry.module_hash())) text << "+0x" << Hex{entry.address};
      text << "]";
    }
    char* copy = texts.allocate(text.view().size());
    merged.push(merge_rows(rows, board_.tick_scale));
    merged.end()[-1].function =
        copy != nullptr ? std::string_view(copy, store_text(copy, text.view())) : entry.label;
  });
  print_rows(console, {merged.begin(), merged.size()});
  texts.free_all();
}

}  // namespace ftrace::run
