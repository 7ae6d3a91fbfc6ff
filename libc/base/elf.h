// The ELF structures that are needed to find the program's TLS segment and unwind tables, and the
// vDSO's functions.
#pragma once

#include <stdint.h>

namespace libc::elf {

struct Header {
  unsigned char identity[16];
  uint16_t type, machine;
  uint32_t version;
  uint64_t entry, segments_offset, sections_offset;
  uint32_t flags;
  uint16_t size, segment_size, segment_count;
};

enum : uint32_t { kLoad = 1, kDynamic = 2, kTls = 7, kUnwindTable = 0x6474e550 };

struct Segment {
  uint32_t type, flags;
  uint64_t offset, address, physical_address, file_size, memory_size, alignment;
};

enum : int64_t { kEnd = 0, kHash = 4, kStrings = 5, kSymbols = 6 };

struct Dynamic {
  int64_t tag;
  uint64_t value;
};

struct Symbol {
  uint32_t name;
  unsigned char info, other;
  uint16_t section;
  uint64_t value, size;
};

struct Relocation {
  uint64_t address, info;
  int64_t addend;
};

// The running program's first segment of a type, or null.
const Segment* find_segment(uint32_t type);

}  // namespace libc::elf
