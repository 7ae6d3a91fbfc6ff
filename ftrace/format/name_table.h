// A constant table of short texts by number, packed while compiling. Every program carries several,
// and a pointer for each entry would take more room than the texts do.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace ftrace::syscalls {

struct Named {
  uint32_t number;
  std::string_view text;
};

// An entry is one byte of sizes, then the number, then the text. The byte's low bits hold the
// text's size, and its high bits the number's size.
inline constexpr int kTextSizeBits = 5;

// `kEntries` is an array of Named. Only the packed copy reaches the program.
template <const auto& kEntries>
consteval auto pack() {
  constexpr auto kNumberBytes = [](uint32_t number) {
    size_t bytes = 0;
    for (; number != 0; number >>= 8) bytes++;
    return bytes;
  };
  constexpr size_t kBytes = [&] {
    size_t bytes = 0;
    for (const Named& entry : kEntries) {
      if (entry.text.size() >> kTextSizeBits != 0) __builtin_trap();
      bytes += 1 + kNumberBytes(entry.number) + entry.text.size();
    }
    return bytes;
  }();
  std::array<char, kBytes> packed = {};
  char* end = packed.data();
  for (const Named& entry : kEntries) {
    *end++ = static_cast<char>(kNumberBytes(entry.number) << kTextSizeBits | entry.text.size());
    for (uint32_t rest = entry.number; rest != 0; rest >>= 8) *end++ = static_cast<char>(rest);
    for (const char c : entry.text) *end++ = c;
  }
  return packed;
}

// A cursor over the remaining entries of a packed table.
class NameTable {
 public:
  constexpr NameTable() = default;
  template <size_t kBytes>
  constexpr NameTable(const std::array<char, kBytes>& packed)
      : next_(packed.data()), end_(next_ + kBytes) {}

  // False after the last.
  bool take(Named& entry);
  // The first text with this number that begins with `kind`, if that is given. Empty if none does.
  std::string_view find(uint32_t number, char kind = 0) const;

 private:
  const char* next_ = nullptr;
  const char* end_ = nullptr;
};

}  // namespace ftrace::syscalls
