// Bytes that can be read at any offset: a file, or a spool that the tool fills itself. Files are
// read rather than mapped, because they may shrink meanwhile and may be larger than memory.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace ftrace::reader {

class ByteStore {
 public:
  virtual ~ByteStore() = default;
  virtual uint64_t size() const = 0;
  // Returns how much it read, which is less than `out` holds only at the end.
  virtual size_t read(uint64_t offset, std::span<char> out) const = 0;
  // An offset from `offset` on, before which all bytes are known to be zero.
  virtual uint64_t skip_hole(uint64_t offset) const { return offset; }
  // Starts to fetch these bytes from the disk, without waiting for them.
  virtual void expect(uint64_t /*offset*/, uint64_t /*bytes*/) const {}
};

class File final : public ByteStore {
 public:
  // "-" is stdin.
  static std::unique_ptr<File> open(const std::string& path);

  // Takes over the descriptor. Messages use the name.
  File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() override;

  int descriptor() const { return descriptor_; }
  const std::string& name() const { return name_; }
  bool is_regular() const;

  uint64_t size() const override;
  size_t read(uint64_t offset, std::span<char> out) const override;
  uint64_t skip_hole(uint64_t offset) const override;
  void expect(uint64_t offset, uint64_t bytes) const override;

 private:
  int descriptor_;
  std::string name_;
};

// Keeps its latest bytes in memory, and the rest in a nameless file under $TMPDIR.
class Spool final : public ByteStore {
 public:
  explicit Spool(size_t memory_bytes = size_t{16} << 20) : memory_bytes_(memory_bytes) {}

  // Returns the offset of the bytes.
  uint64_t append(std::string_view bytes);

  uint64_t size() const override { return spilled_ + latest_.size(); }
  size_t read(uint64_t offset, std::span<char> out) const override;

 private:
  void spill();

  size_t memory_bytes_;
  std::unique_ptr<File> file_;
  uint64_t spilled_ = 0;
  std::string latest_;
};

}  // namespace ftrace::reader
