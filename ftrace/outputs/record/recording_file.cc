#include "ftrace/outputs/record/recording_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cerrno>
#include <utility>

#include "ftrace/base/bytes.h"
#include "ftrace/base/critical_section.h"
#include "ftrace/base/seccomp.h"
#include "ftrace/outputs/record/built_block.h"
#include "ftrace/outputs/run_mark.h"

namespace ftrace {

using namespace recording;

namespace {

// Allocates the disk space now. A write into a mapping that found the disk full would raise SIGBUS.
long allocate_range(int fd, uint64_t offset, size_t bytes) {
  const long result = sys::call_to_the_end(SYS_fallocate, fd, 0, offset, bytes);
  if (result != -EOPNOTSUPP && result != -ENOSYS) return result;
  const Scratch<char> zeros(bytes);
  return zeros ? sys::write_at(fd, {zeros.begin(), bytes}, offset) : -ENOMEM;
}

}  // namespace

FileHeader& RecordingFile::header() const { return *reinterpret_cast<FileHeader*>(header_page_); }

long RecordingFile::open(std::string_view path) {
  close();
  header_page_ = sys::map(kHeaderBytes);
  if (!keep(header_page_, kHeaderBytes, false)) return -ENOMEM;
  if (const long error = file_.open(path, O_RDWR | O_CREAT)) return error;
  return file_.is_stream() ? -ESPIPE : 0;
}

long RecordingFile::begin(Existing existing, uint32_t selection) {
  const bool in_use = !file_.claim();
  if (in_use) file_.share();
  const bool joins_any =
      in_use && (existing == Existing::kJoin || existing == Existing::kJoinIfInUse);
  const bool joins_own = existing == Existing::kJoin || existing == Existing::kJoinOwnRun;
  const bool joins = (joins_any || joins_own) && holds_recording(joins_any);
  if (!joins && in_use) {
    // Truncating a file that another program has mapped would take its recording from under it.
    Path path;
    path << file_.path();
    sys::optional_call(SYS_unlinkat, AT_FDCWD, path.c_str(), 0);
    if (const long error = file_.open(path.view(), O_RDWR | O_CREAT)) return error;
    file_.claim();
  }
  if (!joins) {
    write_header(selection);
    mark_run(file_, clock_);
  }
  header_is_mapped_ = file_.is_regular() && cause_ == 0 && map_range(0, kHeaderBytes, header_page_);
  if (!header_is_mapped_) share_header_with_children();
  file_.share();
  return joins && !header_is_mapped_ ? cause_.load() : 0;
}

// Forked children reserve their ranges through the header, whether or not it lies in the file.
void RecordingFile::share_header_with_children() {
  const FileHeader copy = header();
  sys::call(SYS_mmap, header_page_, kHeaderBytes, PROT_READ | PROT_WRITE,
            MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  header() = copy;
}

FileHeader RecordingFile::header_now() {
  calibrate(clock_.ticks());
  return header();
}

// A file that nobody is writing may be left from another run, which its origin tells.
bool RecordingFile::holds_recording(bool of_any_run) {
  FileHeader found = {};
  sys::call_to_the_end(SYS_pread64, file_.descriptor(), &found, sizeof found, 0);
  if (bytes_of(found.magic) != bytes_of(kMagic) || found.version != kVersion) return false;
  if (!of_any_run && found.origin_monotonic_ns != clock_.origin().monotonic_ns) {
    return false;
  }
  clock_.adopt(found.clock, {found.origin_ticks, found.origin_monotonic_ns});
  return true;
}

void RecordingFile::write_header(uint32_t selection) {
  FileHeader& fresh = header();
  store_text(fresh.magic, bytes_of(kMagic));
  fresh.version = kVersion;
  fresh.reserved_bytes = fresh.written_bytes = fresh.header_bytes = kHeaderBytes;
  fresh.machine = arch::kElfMachine;
  fresh.clock = clock_.kind();
  fresh.selection = selection;
  fresh.clock_cost = clock_.time_reads();
  fresh.origin_ticks = clock_.origin().ticks;
  fresh.origin_monotonic_ns = clock_.origin().monotonic_ns;
  fresh.origin_realtime_ns = clock_.origin_realtime_ns();
  calibrate(clock_.ticks());
  const int fd = file_.descriptor();
  if (file_.is_regular()) sys::truncate(fd, 0);
  succeeded(sys::write_at(fd, {header_page_, kHeaderBytes}, 0));
}

void RecordingFile::close() {
  const Lock::Held held(mappings_lock_);
  for (Mapping* mapping = mappings_; mapping != nullptr; mapping = mapping->next) {
    if (!std::exchange(mapping->is_in_file, false)) continue;
    sys::replace_with_private(mapping->memory, mapping->bytes);
  }
  file_.close();
  header_is_mapped_ = was_truncated_ = false;
  lost_calls_ = cause_ = 0;
}

void RecordingFile::free_memory() {
  for (const Mapping* mapping = mappings_; mapping != nullptr; mapping = mapping->next) {
    sys::unmap(mapping->memory, mapping->bytes);
  }
  arena_.free_all();
}

bool RecordingFile::succeeded(long result) {
  if (result >= 0) return true;
  CriticalSection::current().retract_signal_of(result);
  cause_ = result;
  return false;
}

// Lists the memory, so that close() and free_memory() deal with it. If it cannot be listed, it is
// unmapped.
bool RecordingFile::keep(char* memory, size_t bytes, bool is_in_file) {
  if (memory == nullptr) return false;
  const Lock::Held held(mappings_lock_);
  Mapping* spare = nullptr;
  for (Mapping* mapping = mappings_; mapping != nullptr; mapping = mapping->next) {
    if (mapping->memory == memory || (mapping->memory == nullptr && spare == nullptr)) {
      spare = mapping;
    }
  }
  if (spare == nullptr) {
    spare = arena_.allocate<Mapping>();
    if (spare == nullptr) {
      sys::unmap(memory, bytes);
      return succeeded(-ENOMEM);
    }
    spare->next = mappings_;
    mappings_ = spare;
  }
  *spare = {memory, bytes, is_in_file, spare->next};
  return true;
}

char* RecordingFile::map_range(uint64_t offset, size_t bytes, char* memory) {
  const long address = sys::map_shared(file_.descriptor(), offset, bytes, memory);
  memory = reinterpret_cast<char*>(address);
  return succeeded(address) && keep(memory, bytes, true) ? memory : nullptr;
}

uint64_t RecordingFile::reserve(size_t bytes, size_t alignment) {
  const std::atomic_ref reserved(header().reserved_bytes);
  uint64_t end = reserved.load();
  while (!reserved.compare_exchange_weak(end, round_up(end, alignment) + bytes)) continue;
  return was_truncated_ ? 0 : round_up(end, alignment);
}

// Undoes the latest reservation, so that a full disk does not leave a hole for every attempt.
void RecordingFile::give_back(uint64_t offset, size_t bytes) {
  uint64_t end = offset + bytes;
  std::atomic_ref(header().reserved_bytes).compare_exchange_strong(end, offset);
}

void RecordingFile::mark_written(uint64_t end) {
  const std::atomic_ref written(header().written_bytes);
  uint64_t before = written.load();
  while (before < end && !written.compare_exchange_weak(before, end)) continue;
}

uint64_t RecordingFile::append(std::string_view blocks) {
  const int fd = blocks.empty() ? -ENOMEM : file_.descriptor();
  const uint64_t offset = succeeded(fd) ? reserve(blocks.size(), kBlockAlignment) : 0;
  if (offset == 0) return 0;
  if (succeeded(sys::write_at(fd, blocks, offset))) {
    mark_written(offset + blocks.size());
    return offset;
  }
  // A part may have been written. It is wiped, so that each call is either there or counted lost.
  struct stat status = {};
  sys::status_of(fd, status);
  const size_t part = std::min(blocks.size(), std::max<uint64_t>(status.st_size, offset) - offset);
  const Scratch<char> zeros(part);
  const long wiped = zeros ? sys::write_at(fd, {zeros.begin(), part}, offset) : -ENOMEM;
  CriticalSection::current().retract_signal_of(wiped);
  if (wiped == 0) give_back(offset, blocks.size());
  return 0;
}

LiveRange RecordingFile::map_live(size_t bytes, size_t first_bytes) {
  const int fd = header_is_mapped_ ? file_.descriptor() : -1;
  const uint64_t offset = fd >= 0 ? reserve(bytes, arch::kPageBytes) : 0;
  // The last byte makes the file long enough.
  const bool has_room = offset != 0 && (first_bytes == bytes || allocate(offset + bytes - 1, 1)) &&
                        allocate(offset, first_bytes);
  if (char* memory = has_room ? map_range(offset, bytes) : nullptr) {
    mark_written(offset + bytes);
    return {memory, offset};
  }
  if (offset != 0) give_back(offset, bytes);
  char* memory = sys::map(bytes);
  return {keep(memory, bytes, false) ? memory : nullptr, 0};
}

bool RecordingFile::allocate(uint64_t offset, size_t bytes) {
  const int fd = file_.descriptor();
  return succeeded(fd) && !was_truncated_ && succeeded(allocate_range(fd, offset, bytes));
}

void RecordingFile::unmap_live(char* memory, size_t bytes) {
  const Lock::Held held(mappings_lock_);
  for (Mapping* mapping = mappings_; mapping != nullptr; mapping = mapping->next) {
    if (mapping->memory == memory) *mapping = {nullptr, 0, false, mapping->next};
  }
  sys::unmap(memory, bytes);
}

RecordedProcess RecordingFile::add_process(uint32_t forked_from, uint32_t inherited_functions,
                                           std::string_view flags) {
  ProcessBlock block = {};
  block.process = ++std::atomic_ref(header().processes);
  block.forked_from = forked_from;
  block.inherited_functions = inherited_functions;
  block.start_ticks = clock_.ticks();
  return {block.process, append(BuiltBlock(block, flags).bytes())};
}

uint64_t RecordingFile::add_untraced_process(std::string_view command) {
  ProcessBlock block = {};
  block.process = ++std::atomic_ref(header().processes);
  block.start_ticks = clock_.ticks();
  block.end = {recording::Ending::kDetached, 0, block.start_ticks};
  return append(BuiltBlock(block, "", command).bytes());
}

void RecordingFile::rewrite(uint64_t offset, std::string_view bytes) {
  if (!was_truncated_) succeeded(sys::write_at(file_.descriptor(), bytes, offset));
}

void RecordingFile::set_ending(const RecordedProcess& process, Ending how, int status,
                               uint64_t paused_at) {
  const uint64_t now = clock_.ticks();
  const ProcessEnd end = {how, status, paused_at != 0 ? paused_at : now};
  calibrate(now);
  if (was_truncated_) return;
  const int fd = file_.descriptor();
  if (process.offset != 0) {
    succeeded(sys::write_at(fd, bytes_of(end), process.offset + offsetof(ProcessBlock, end)));
    const uint32_t was_paused = paused_at != 0 ? 1 : 0;
    succeeded(sys::write_at(fd, bytes_of(was_paused),
                            process.offset + offsetof(ProcessBlock, was_paused)));
  }
  if (!header_is_mapped_) succeeded(sys::write_at(fd, bytes_of(header()), 0));
}

bool RecordingFile::add_module(uint32_t process, const Module& module, const ProbeTable& probes) {
  return append(BuiltBlock(process, module, probes).bytes()) != 0;
}

TallyEntry* RecordingFile::add_tally(uint32_t process, size_t entries) {
  const size_t bytes = sizeof(TallyBlock) + entries * sizeof(TallyEntry);
  char* memory = map_live(bytes, bytes).memory;
  if (memory == nullptr) return nullptr;
  const BlockHeader block = {BlockType::kTally, static_cast<uint32_t>(bytes)};
  store(memory, TallyBlock{block, process, static_cast<uint32_t>(entries)});
  return reinterpret_cast<TallyEntry*>(memory + sizeof(TallyBlock));
}

uint32_t RecordingFile::next_stream() { return ++std::atomic_ref(header().streams); }

void RecordingFile::count_loss(uint64_t calls, long cause) {
  std::atomic_ref(header().lost_calls) += calls;
  lost_calls_ += calls;
  if (cause != 0) cause_ = cause;
}

void RecordingFile::report_loss(Console& console, bool lacks_names) {
  if (was_truncated_) {
    Notice(&console) << "the recording was lost: " << Escaped{file_.path()}
                     << " was truncated while in use";
  } else if (lost_calls_ != 0) {
    Notice(&console) << lost_calls_.load() << " calls could not be recorded: " << Cause{cause_};
  } else if (lacks_names) {
    Notice(&console) << "the names of some functions could not be recorded: " << Cause{cause_};
  } else if (has_short_ring_.exchange(false)) {
    Notice(&console) << "a ring could not grow to its full size: " << Cause{cause_};
  }
  lost_calls_ = 0;
}

void RecordingFile::calibrate(uint64_t ticks) {
  const uint64_t scale = clock_.scale(ticks);
  // A process stores only a scale that is new to it. Otherwise two processes would keep overwriting
  // each other's.
  if (written_scale_.load(std::memory_order_relaxed) != scale || header().tick_scale == 0) {
    written_scale_ = scale;
    std::atomic_ref(header().tick_scale).store(scale, std::memory_order_relaxed);
  }
}

bool RecordingFile::rescue(uintptr_t address) {
  for (const Mapping* mapping = mappings_; mapping != nullptr; mapping = mapping->next) {
    if (!mapping->is_in_file || address - address_of(mapping->memory) >= mapping->bytes) continue;
    was_truncated_ = true;
    sys::replace_with_private(mapping->memory, mapping->bytes);
    return true;
  }
  return false;
}

}  // namespace ftrace
