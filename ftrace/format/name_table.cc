#include "ftrace/format/name_table.h"

namespace ftrace::syscalls {

bool NameTable::take(Named& entry) {
  if (next_ == end_) return false;
  const auto sizes = static_cast<uint8_t>(*next_++);
  entry.number = 0;
  for (int i = 0; i < sizes >> kTextSizeBits; i++) {
    entry.number |= uint32_t{static_cast<uint8_t>(*next_++)} << 8 * i;
  }
  entry.text = {next_, sizes % (size_t{1} << kTextSizeBits)};
  next_ = entry.text.end();
  return true;
}

std::string_view NameTable::find(uint32_t number, char kind) const {
  NameTable rest = *this;
  for (Named entry = {}; rest.take(entry);) {
    if (entry.number == number && (kind == 0 || entry.text[0] == kind)) return entry.text;
  }
  return {};
}

}  // namespace ftrace::syscalls
