#include "ftrace/outputs/record/snapshot.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <utility>

#include "ftrace/base/bytes.h"
#include "ftrace/base/critical_section.h"
#include "ftrace/base/seccomp.h"
#include "ftrace/outputs/record/event_encoder.h"
#include "ftrace/outputs/record/live_blocks.h"

namespace ftrace {

using namespace recording;

namespace {

constexpr size_t kBufferBytes = 1 << 20;
// A busy thread may go round a small ring while we are off the processor. Then we try again.
constexpr int kTries = 16;

// Orders live blocks by age: a thread that takes over a ring has a later stream than the one
// before.
using BlockId = std::pair<uint32_t, uint64_t>;

BlockId id_of(const char* live_block) {
  std::atomic_thread_fence(std::memory_order_acquire);
  const auto& header = *reinterpret_cast<const volatile EventsBlock*>(live_block);
  const uint64_t sequence = header.sequence;
  const uint32_t stream = header.stream;
  std::atomic_thread_fence(std::memory_order_acquire);
  return sequence != 0 ? BlockId(stream, sequence) : BlockId();
}

bool starts_block(BlockHeader header) {
  return (header.type == BlockType::kProcess || header.type == BlockType::kModule ||
          header.type == BlockType::kEvents || header.type == BlockType::kTally ||
          header.type == BlockType::kBudget) &&
         header.bytes != 0 && header.bytes % kBlockAlignment == 0;
}

bool has_flag(const EventsBlock& block, uint32_t flag) {
  return block.block.type == BlockType::kEvents && (block.flags & flag) != 0;
}

}  // namespace

Snapshot::Snapshot(RecordingFile& file, const char* path, uint32_t process, uint64_t ticks,
                   uint64_t paused_at)
    : file_(file),
      path_(path),
      process_(process),
      ticks_(ticks),
      paused_at_(paused_at),
      streams_(file.header_now().streams),
      newest_(streams_ + 1),
      buffer_(kBufferBytes),
      from_(file.descriptor()) {
  check(newest_ && buffer_ ? from_ : -ENOMEM);
  if (error_ == 0) open();
}

// A link or a device is written in place, and so is a file in a folder where no new file can be
// made.
void Snapshot::open() {
  // A new file gets the recording's permissions.
  struct stat status = {};
  const int mode =
      sys::status_of(from_, status) == 0 ? status.st_mode & ACCESSPERMS : S_IRUSR | S_IWUSR;
  const long found =
      sys::optional_call(SYS_newfstatat, AT_FDCWD, path_, &status, AT_SYMLINK_NOFOLLOW);
  if (found == 0) to_ = sys::open(path_, O_WRONLY | O_NONBLOCK | O_CREAT, mode);
  if (found == 0 && to_ < 0) return check(to_);
  if (found == 0 && file_.file().is_same_file(to_)) return check(-EINVAL);
  if (found != 0 && found != -ENOENT) return check(found);
  if (found != 0 || S_ISREG(status.st_mode)) {
    const int draft = sys::open((draft_ << path_ << "." << sys::tid() << ".part").c_str(),
                                O_WRONLY | O_CREAT | O_EXCL, mode);
    if (draft >= 0) {
      if (found == 0) sys::optional_call(SYS_fchmod, draft, status.st_mode & ACCESSPERMS);
      if (found == 0) sys::close(to_);
      to_ = draft;
      return;
    }
    draft_.clear();
  }
  if (to_ < 0) to_ = sys::open(path_, O_WRONLY | O_NONBLOCK | O_CREAT, mode);
  check(to_ < 0 ? to_ : sys::truncate(to_, 0));
}

long Snapshot::finish() {
  flush();
  FileHeader header = file_.header_now();
  header.reserved_bytes = header.written_bytes = written_;
  if (error_ == 0) check(sys::write_at(to_, bytes_of(header), 0));
  if (error_ == 0) check(sys::truncate(to_, written_));
  CriticalSection::current().retract_signal_of(error_);
  if (to_ >= 0) sys::close(to_);
  if (draft_.empty()) return error_;
  if (error_ == 0)
    check(sys::optional_call(SYS_renameat, AT_FDCWD, draft_.c_str(), AT_FDCWD, path_));
  if (error_ != 0) sys::optional_call(SYS_unlinkat, AT_FDCWD, draft_.c_str(), 0);
  return error_;
}

void Snapshot::flush() {
  if (error_ == 0) check(sys::write_at(to_, {buffer_.begin(), buffered_}, written_));
  written_ += std::exchange(buffered_, 0);
}

char* Snapshot::room(size_t bytes) {
  if (buffered_ + bytes > kBufferBytes) flush();
  return buffer_.begin() + buffered_;
}

void Snapshot::read(std::span<char> to, uint64_t offset) {
  const long got = sys::read_at(from_, to, offset);
  check(got);
  std::fill(to.begin() + std::max(got, 0L), to.end(), 0);
}

void Snapshot::add(const BuiltBlock& built) {
  const std::string_view block = built.bytes();
  check(block.empty() ? -ENOMEM : 0);
  if (error_ != 0) return;
  note_ending(built.data());
  flush();
  check(sys::write_at(to_, block, written_));
  written_ += block.size();
}

// Moves `offset` to the next block, and reads its start. False if there is none before `end`.
bool Snapshot::find_block(uint64_t& offset, uint64_t end, EventsBlock& block) {
  while (offset < end && error_ == 0) {
    char bytes[arch::kPageBytes + sizeof block];
    read(bytes, offset);
    for (size_t at = 0; at < arch::kPageBytes; at += kBlockAlignment, offset += kBlockAlignment) {
      block = load<EventsBlock>(bytes + at);
      if (starts_block(block.block)) return offset < end;
    }
    // What a ring has yet to use is a hole.
    const long data = sys::call(SYS_lseek, from_, offset, SEEK_DATA);
    if (data == -ENXIO) break;
    if (data > 0) offset = std::max(offset, round_down(data, kBlockAlignment));
  }
  return false;
}

// The live blocks go first. Whatever their writers had appended by then, such as earlier events and
// the names that they need, is whole by the time of the second pass.
void Snapshot::add_file() {
  for (const bool takes_live_blocks : {true, false}) {
    const uint64_t end = file_.header_now().written_bytes;
    EventsBlock block = {};
    for (uint64_t offset = kHeaderBytes; find_block(offset, end, block);) {
      if (!has_flag(block, kLiveBlock)) {
        if (!takes_live_blocks) copy_block(offset, block);
      } else if (takes_live_blocks && !has_flag(block, kContinuesRing)) {
        offset = copy_live_range(offset, block.block.bytes);
        continue;
      }
      offset += block.block.bytes;
    }
  }
}

void Snapshot::copy_block(uint64_t offset, const EventsBlock& block) {
  if (block.block.type == BlockType::kEvents) {
    if (block.stream > streams_) return;
    const uint64_t newest = newest_.room()[block.stream];
    if (newest != 0 && block.sequence >= newest) return;
  }
  for (size_t done = 0; done < block.block.bytes && error_ == 0;) {
    const size_t piece = std::min(block.block.bytes - done, kBufferBytes);
    char* const copy = room(piece);
    read({copy, piece}, offset + done);
    if (done == 0) note_ending(copy);
    buffered_ += piece;
    done += piece;
  }
}

// Whether this process or thread is alive and has our recording. The id alone would not do, because
// it may be from another namespace, or may have been given out again.
bool Snapshot::is_writer(uint32_t id) const {
  FixedText<48> path;
  const int fd = sys::open((path << "/proc/" << id << "/fd/" << from_).c_str(), O_PATH);
  const bool has_file = fd >= 0 && file_.file().is_same_file(fd);
  if (fd >= 0) sys::close(fd);
  return has_file;
}

void Snapshot::note_ending(char* block) {
  auto& fields = *reinterpret_cast<ProcessBlock*>(block);
  if (fields.block.type != BlockType::kProcess || fields.end.how != recording::Ending::kUnknown)
    return;
  const bool is_own = fields.process == process_;
  if (!is_own && !is_writer(fields.pid)) return;
  fields.was_paused = is_own && paused_at_ != 0;
  fields.end = {recording::Ending::kSnapshot, 0, fields.was_paused != 0 ? paused_at_ : ticks_};
}

// Copies the ring or the single block at `offset`, and returns where its used part ends.
uint64_t Snapshot::copy_live_range(uint64_t offset, size_t block_bytes) {
  const uint64_t start = round_down(offset, arch::kPageBytes);
  uint64_t end = offset + block_bytes;
  for (int tries = 1; error_ == 0; tries++) {
    for (EventsBlock next = {};; end += block_bytes) {
      read({reinterpret_cast<char*>(&next), sizeof next}, end);
      if (!has_flag(next, kContinuesRing) || next.block.bytes != block_bytes) break;
    }
    char* memory = file_.map_range(start, end - start);
    check(memory != nullptr ? 0 : -ENOMEM);
    if (memory == nullptr) break;
    const bool is_done =
        copy_ring({memory + (offset - start), end - offset}, block_bytes, tries == kTries);
    file_.unmap_live(memory, end - start);
    if (is_done) break;
  }
  return end;
}

void Snapshot::add_live(std::string_view blocks, size_t block_bytes) {
  for (int tries = 1; error_ == 0 && !copy_ring(blocks, block_bytes, tries == kTries);) tries++;
}

// It goes from the newest block back, because the writer takes the oldest next. If the writer has
// taken more than a quarter of the ring first, it takes the copy back and returns false.
bool Snapshot::copy_ring(std::string_view ring, size_t block_bytes, bool is_last_try) {
  const size_t count = ring.size() / block_bytes;
  if (count == 0) return true;
  const auto block_at = [&](size_t index) { return ring.data() + index % count * block_bytes; };
  flush();
  const uint64_t before = written_;
  size_t index = 0;
  BlockId newer = {};
  for (size_t i = 0; i < count; i++) {
    if (const BlockId id = id_of(block_at(i)); id > newer) index = i, newer = id;
  }
  const BlockId newest = newer;
  const uint32_t tid = load<EventsBlock>(block_at(index)).tid;
  newer.second++;
  const bool is_held = has_flag(load<EventsBlock>(ring.data()), kHeldBlock);
  size_t copied = 0;
  bool has_all = is_held;
  for (; copied < count; copied++) {
    const char* block = block_at(index + count - copied);
    const BlockId id = id_of(block);
    has_all |= copied != 0 && load<EventsBlock>(block).stream == 0;
    const bool follows = id.first == newer.first ? id.second + 1 == newer.second : id < newer;
    if (id.first == 0 || !follows) break;
    const uint64_t last = id.first <= streams_ && is_held ? newest_.room()[id.first] : 0;
    const size_t had = room(block_bytes) - buffer_.begin();
    if (!copy_live_block(block, block_bytes) || id_of(block) != id) {
      buffered_ = had;
      break;
    }
    if (id.first > streams_ || (last != 0 && id.second >= last)) buffered_ = had;
    newer = id;
  }
  if (!has_all && 4 * copied < 3 * count && !is_last_try) {
    written_ = before;
    buffered_ = 0;
    return false;
  }
  if (copied != 0 && !is_held && newest.first <= streams_) {
    uint64_t& known = newest_.room()[newest.first];
    known = std::max(known, newest.second);
    flush();
    rename_thread(tid, before);
  }
  return true;
}

// A thread may have been given another name since its last call. `copy` is where its block went.
void Snapshot::rename_thread(uint32_t tid, uint64_t copy) {
  char name[sizeof EventsBlock::thread_name];
  FixedText<48> folder;
  if (error_ == 0 && is_writer(tid) && LiveBlocks::read_name(folder << "/proc/" << tid, name)) {
    check(sys::write_at(to_, bytes_of(name), copy + offsetof(EventsBlock, thread_name)));
  }
}

// A copy is not atomic, so it may catch half of an event. Only the part that still matches the
// block afterwards is kept. The copy stays marked as live, so that it outranks an appended one that
// was only half written.
bool Snapshot::copy_live_block(const char* block, size_t bytes) {
  if (bytes < sizeof(EventsBlock) || bytes > LiveBlocks::kLargestBlock) return false;
  char* copy = room(bytes);
  store_text(copy, {block, bytes});
  std::atomic_thread_fence(std::memory_order_acquire);
  const char* events = copy + sizeof(EventsBlock);
  const char* agreed = events;
  while (copy + bytes - agreed >= 2 &&
         load<uint16_t>(agreed) == load<uint16_t>(block + (agreed - copy))) {
    agreed += 2;
  }
  const size_t whole_bytes = EventEncoder::scan({events, agreed}).whole_bytes;
  buffered_ +=
      LiveBlocks::seal_copy(copy, sizeof(EventsBlock) + whole_bytes, kLiveBlock | kStreamFlags);
  return true;
}

}  // namespace ftrace
