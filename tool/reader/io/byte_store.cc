#include "tool/reader/io/byte_store.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "tool/reader/io/messages.h"

namespace ftrace::reader {
namespace {

struct stat status_of(const File& file) {
  struct stat status = {};
  if (fstat(file.descriptor(), &status) != 0) throw_errno("cannot read " + file.name());
  return status;
}

std::unique_ptr<File> make_temporary_file() {
  const char* setting = std::getenv("TMPDIR");
  const std::string folder = setting != nullptr && *setting != '\0' ? setting : "/tmp";
  const std::string name = "a temporary file in " + folder + " (TMPDIR sets the folder)";
  std::string path = folder + "/ftrace-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) throw_errno("cannot create " + name);
  unlink(path.c_str());
  return std::make_unique<File>(descriptor, name);
}

}  // namespace

std::unique_ptr<File> File::open(const std::string& path) {
  const bool is_stdin = path == "-";
  const std::string name = is_stdin ? "stdin" : path;
  const int descriptor = is_stdin ? dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw_errno("cannot open " + name);
  auto file = std::make_unique<File>(descriptor, name);
  if (S_ISDIR(status_of(*file).st_mode)) throw Error(name + " is a directory, not a file");
  return file;
}

File::~File() { close(descriptor_); }

bool File::is_regular() const { return S_ISREG(status_of(*this).st_mode); }

uint64_t File::size() const { return status_of(*this).st_size; }

size_t File::read(uint64_t offset, std::span<char> out) const {
  size_t done = 0;
  while (done < out.size()) {
    const ssize_t bytes = pread(descriptor_, &out[done], out.size() - done, offset + done);
    if (bytes == 0) break;
    if (bytes > 0) {
      done += bytes;
    } else if (errno != EINTR) {
      throw_errno("cannot read " + name_);
    }
  }
  return done;
}

uint64_t File::skip_hole(uint64_t offset) const {
  const off_t data = lseek(descriptor_, offset, SEEK_DATA);
  if (data >= 0) return data;
  return errno == ENXIO ? std::max(offset, size()) : offset;
}

void File::expect(uint64_t offset, uint64_t bytes) const {
  posix_fadvise(descriptor_, offset, bytes, POSIX_FADV_WILLNEED);
}

uint64_t Spool::append(std::string_view bytes) {
  if (!latest_.empty() && latest_.size() + bytes.size() > memory_bytes_) spill();
  const uint64_t offset = size();
  // Reserving saves copying, and costs no memory until it is touched.
  if (latest_.size() + bytes.size() > memory_bytes_ / 64) latest_.reserve(memory_bytes_);
  latest_ += bytes;
  return offset;
}

void Spool::spill() {
  if (!file_) file_ = make_temporary_file();
  for (std::string_view rest = latest_; !rest.empty();) {
    const ssize_t written = write(file_->descriptor(), rest.data(), rest.size());
    if (written >= 0) {
      rest.remove_prefix(written);
    } else if (errno != EINTR) {
      throw_errno("cannot write " + file_->name());
    }
  }
  spilled_ += latest_.size();
  latest_.clear();
}

size_t Spool::read(uint64_t offset, std::span<char> out) const {
  const size_t from_file = offset < spilled_ ? file_->read(offset, out) : 0;
  offset += from_file;
  if (offset < spilled_ || offset >= size()) return from_file;
  return from_file +
         latest_.copy(out.data() + from_file, out.size() - from_file, offset - spilled_);
}

}  // namespace ftrace::reader
