#include "ftrace/program/image.h"

#include <algorithm>

#include "ftrace/base/bytes.h"

namespace ftrace {
namespace {

// The word at this index, or 0 past the end.
uint32_t word_of(std::string_view table, size_t index) {
  return index < table.size() / sizeof(uint32_t) ? load<uint32_t>(&table[index * sizeof(uint32_t)])
                                                 : 0;
}

// A GNU hash table is four words, a filter, the buckets, and a word for each hashed symbol. The
// last symbol is the one that ends the last bucket's chain, and the word that ends a chain is odd.
size_t count_symbols(std::string_view table) {
  const size_t first_hashed = word_of(table, 1);
  const size_t buckets = 4 + 2 * size_t{word_of(table, 2)};
  const size_t chains = std::min(buckets + word_of(table, 0), table.size());
  size_t last = 0;
  for (size_t i = buckets; i < chains; i++) last = std::max<size_t>(last, word_of(table, i));
  if (last < first_hashed) return first_hashed;
  while (last < table.size() && word_of(table, chains + last - first_hashed) % 2 == 0) last++;
  return last + 1;
}

}  // namespace

std::optional<std::string_view> Image::note(std::string_view owner, uint32_t type) const {
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type != PT_NOTE) continue;
    const std::string_view notes =
        head(bytes_from(bias_ + segment.p_vaddr, PF_R), segment.p_filesz);
    if (const auto found = find_note(notes, segment.p_align, owner, type)) return found;
  }
  return std::nullopt;
}

std::string_view Image::build_id() const { return note("GNU", NT_GNU_BUILD_ID).value_or(""); }

uint64_t Image::dynamic_value(int64_t tag) const {
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type != PT_DYNAMIC) continue;
    for (auto* entry = reinterpret_cast<const Elf64_Dyn*>(bias_ + segment.p_vaddr);
         entry->d_tag != DT_NULL; entry++) {
      if (entry->d_tag == tag) return entry->d_un.d_val;
    }
  }
  return 0;
}

// The loader relocates these entries, unless they are read-only.
std::string_view Image::dynamic_table(int64_t tag) const {
  const uint64_t value = dynamic_value(tag);
  return value != 0 ? bytes_from(value + (value < start() ? bias_ : 0), PF_R) : "";
}

SymbolTable Image::dynamic_symbols() const {
  const size_t count = std::max<size_t>(word_of(dynamic_table(DT_HASH), 1),
                                        count_symbols(dynamic_table(DT_GNU_HASH)));
  const std::string_view names = head(dynamic_table(DT_STRTAB), dynamic_value(DT_STRSZ));
  if (names.empty() || names.back() != '\0') return {};
  return {head(dynamic_table(DT_SYMTAB), count * sizeof(Elf64_Sym)), names};
}

bool Image::was_loaded_from(std::string_view file) const {
  if (file.size() < sizeof(Elf64_Ehdr)) return false;
  const std::string_view headers(reinterpret_cast<const char*>(segments_.data()),
                                 segments_.size_bytes());
  if (!has_prefix(tail(file, load<Elf64_Ehdr>(file.data()).e_phoff), headers)) return false;
  const std::string_view id = build_id();
  for (const Elf64_Phdr& segment : segments_) {
    const uintptr_t offset = address_of(id.data()) - bias_ - segment.p_vaddr;
    if (segment.p_type == PT_NOTE && offset < segment.p_filesz) {
      return has_prefix(tail(file, segment.p_offset + offset), id);
    }
  }
  return true;
}

UnwindEntry Image::unwind_entry(uintptr_t address) const {
  // .eh_frame_hdr as every linker writes it: version 1, a 32-bit pointer and count, then pairs of
  // 32-bit offsets from the header, sorted.
  constexpr std::string_view kUsualEncodings = "\x01\x1b\x03\x3b";
  struct Header {
    char encodings[4];
    int32_t frames;
    uint32_t count;
  };
  struct Entry {
    int32_t function;
    int32_t description;
  };
  struct Description {
    uint32_t length;
    uint32_t common;
    int32_t function;  // from this field
    uint32_t function_bytes;
  };

  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type != PT_GNU_EH_FRAME) continue;
    const uintptr_t base = bias_ + segment.p_vaddr;
    const std::string_view table = bytes_from(base, PF_R);
    if (table.size() < sizeof(Header) || !has_prefix(table, kUsualEncodings)) return {};
    const uint32_t count = load<Header>(base).count;
    if (count > (table.size() - sizeof(Header)) / sizeof(Entry)) return {};

    const auto* first = reinterpret_cast<const Entry*>(base + sizeof(Header));
    const Entry* after = std::partition_point(
        first, first + count, [&](const Entry& entry) { return base + entry.function <= address; });
    if (after == first) return {};
    const uintptr_t function = base + after[-1].function;
    const uintptr_t at = base + after[-1].description;
    const std::string_view bytes = bytes_from(at, PF_R);
    if (bytes.size() < sizeof(Description)) return {};
    const auto description = load<Description>(at);
    if (at + offsetof(Description, function) + description.function != function ||
        address - function >= description.function_bytes) {
      return {};
    }
    return {function,
            tail(head(bytes, sizeof description.length + description.length), sizeof description)};
  }
  return {};
}

}  // namespace ftrace
