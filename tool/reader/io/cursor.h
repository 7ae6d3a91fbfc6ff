// Reads a range of a ByteStore from front to back, through a small window.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "ftrace/base/bytes.h"
#include "tool/reader/io/byte_store.h"

namespace ftrace::reader {

// Nothing if `bytes` is too short.
template <typename T>
std::optional<T> try_load(std::string_view bytes) {
  if (bytes.size() < sizeof(T)) return std::nullopt;
  return load<T>(bytes.data());
}

class Cursor {
 public:
  explicit Cursor(size_t window_bytes) : window_bytes_(window_bytes) {}

  // Starts on a range, and forgets what was read before.
  void open(const ByteStore& store, uint64_t begin, uint64_t end);

  // How much the next reads take, unless more is wanted.
  void set_window(size_t bytes) { window_bytes_ = bytes; }

  uint64_t offset() const { return offset_; }

  // The next bytes: at least `wanted`, unless the range ends first. Valid until the next read.
  std::string_view peek(size_t wanted) {
    if (ahead_.size() < wanted) refill(wanted);
    return ahead_;
  }

  void skip(uint64_t bytes) {
    offset_ += bytes;
    ahead_.remove_prefix(std::min<uint64_t>(bytes, ahead_.size()));
  }

  // These give nothing if the range ends first.
  std::optional<std::string_view> take(size_t bytes);

  template <typename T>
  std::optional<T> take() {
    return try_load<T>(take(sizeof(T)).value_or(""));
  }

 private:
  void refill(size_t wanted);

  size_t window_bytes_;
  const ByteStore* store_ = nullptr;
  uint64_t offset_ = 0;
  uint64_t end_ = 0;
  std::vector<char> window_;
  std::string_view ahead_;
};

}  // namespace ftrace::reader
