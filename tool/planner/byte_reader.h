// Reads the numbers of DWARF's unwind and exception tables. A read past the end gives 0, and is
// remembered, so a parser need check only once.
#pragma once

#include <dwarf.h>

#include <cstdint>
#include <string_view>

#include "ftrace/base/bytes.h"
#include "ftrace/base/leb128.h"

namespace ftrace::planner {

class ByteReader {
 public:
  // The bytes lie at `address` in the module.
  ByteReader(std::string_view bytes, uint64_t address) : rest_(bytes), address_(address) {}

  bool has_failed() const { return has_failed_; }
  bool is_done() const { return rest_.empty(); }
  uint64_t address() const { return address_; }

  void fail() {
    has_failed_ = true;
    rest_ = {};
  }

  std::string_view take(uint64_t bytes) {
    if (bytes > rest_.size()) {
      fail();
      return {};
    }
    const std::string_view taken = rest_.substr(0, bytes);
    rest_.remove_prefix(bytes);
    address_ += bytes;
    return taken;
  }

  // A reader of the next bytes, which this one skips.
  ByteReader part(uint64_t bytes) {
    const uint64_t start = address_;
    return {take(bytes), start};
  }

  template <typename T>
  T fixed() {
    const std::string_view bytes = take(sizeof(T));
    return bytes.empty() ? 0 : load<T>(bytes.data());
  }

  uint64_t unsigned_number() { return number(false); }
  // In two's complement.
  uint64_t signed_number() { return number(true); }

  // A value in one of the DW_EH_PE_ encodings. As for an unwinder, 0 stays 0.
  uint64_t encoded(uint8_t encoding) {
    const uint64_t field = address_;
    const uint64_t value = in_format(encoding & 0x0f);
    if ((encoding & 0x70) == DW_EH_PE_pcrel) return value == 0 ? 0 : field + value;
    if ((encoding & 0x70) != DW_EH_PE_absptr) fail();
    return value;
  }

 private:
  uint64_t number(bool is_signed) {
    constexpr int kLongest = 10;
    int count = 0;
    const auto next_byte = [&] {
      if (++count > kLongest) fail();
      return fixed<uint8_t>();
    };
    return read_leb128<uint64_t>(next_byte, is_signed);
  }

  uint64_t in_format(uint8_t format) {
    switch (format) {
      case DW_EH_PE_absptr:
      case DW_EH_PE_udata8:
      case DW_EH_PE_sdata8:
        return fixed<uint64_t>();
      case DW_EH_PE_uleb128:
        return unsigned_number();
      case DW_EH_PE_sleb128:
        return signed_number();
      case DW_EH_PE_udata2:
        return fixed<uint16_t>();
      case DW_EH_PE_sdata2:
        return int64_t{fixed<int16_t>()};
      case DW_EH_PE_udata4:
        return fixed<uint32_t>();
      case DW_EH_PE_sdata4:
        return int64_t{fixed<int32_t>()};
      default:
        fail();
        return 0;
    }
  }

  std::string_view rest_;
  uint64_t address_;
  bool has_failed_ = false;
};

}  // namespace ftrace::planner
