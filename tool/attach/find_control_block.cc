#include "tool/attach/find_control_block.h"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <sstream>

namespace ftrace::attach {
namespace {

struct Mapping {
  uint64_t start = 0;
  uint64_t end = 0;
  bool executable = false;
  bool may_start_module = false;
};

std::vector<Mapping> mappings_of(const Task& thread) {
  std::vector<Mapping> mappings;
  std::istringstream lines(thread.read("maps"));
  for (std::string line; std::getline(lines, line);) {
    Mapping mapping;
    char dash = 0;
    uint64_t offset = 0;
    std::string rights, device, inode, path;
    std::istringstream(line) >> std::hex >> mapping.start >> dash >> mapping.end >> rights >>
        offset >> device >> inode >> path;
    mapping.executable = rights.find('x') != rights.npos;
    // Modules are mapped privately. That leaves out devices, where a read can have effects.
    mapping.may_start_module =
        offset == 0 && path.starts_with('/') && rights.starts_with('r') && rights.ends_with('p');
    mappings.push_back(mapping);
  }
  return mappings;
}

// The note segments of the module at `start`, with the addresses that they have in the process.
std::vector<Elf64_Phdr> note_segments(const Memory& memory, uint64_t start) {
  const auto header = memory.read<Elf64_Ehdr>(start);
  if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
      header->e_ident[EI_CLASS] != ELFCLASS64) {
    return {};
  }
  std::vector<Elf64_Phdr> segments(header->e_phnum);
  if (!memory.read(start + header->e_phoff, segments.data(), std::span(segments).size_bytes())) {
    return {};
  }
  const auto first = std::find_if(segments.begin(), segments.end(),
                                  [](const Elf64_Phdr& each) { return each.p_type == PT_LOAD; });
  if (first == segments.end()) return {};
  const uint64_t bias = start - (first->p_vaddr - first->p_offset);
  std::erase_if(segments, [](const Elf64_Phdr& each) { return each.p_type != PT_NOTE; });
  for (Elf64_Phdr& segment : segments) segment.p_vaddr += bias;
  return segments;
}

std::optional<ControlBlock> control_block_in(const Memory& memory, const Elf64_Phdr& segment) {
  struct ControlBlockNote {
    Elf64_Nhdr header;
    char name[8];
    int32_t distance;
  };
  constexpr uint64_t kMaxSegmentBytes = 1 << 20;
  std::string notes(std::min(segment.p_filesz, kMaxSegmentBytes), '\0');
  if (!memory.read(segment.p_vaddr, notes.data(), notes.size())) return std::nullopt;
  // Linkers put notes of different alignments in one segment, so the sizes cannot be followed.
  for (size_t at = 0; at + sizeof(ControlBlockNote) <= notes.size(); at += 4) {
    ControlBlockNote note;
    memcpy(&note, &notes[at], sizeof note);
    if (note.header.n_type == kControlBlockNote && note.header.n_namesz == sizeof kNoteName &&
        memcmp(note.name, kNoteName, sizeof kNoteName) == 0) {
      return memory.read<ControlBlock>(segment.p_vaddr + at + offsetof(ControlBlockNote, distance) +
                                       note.distance);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<ControlBlock> find_control_block(const Task& thread, const Memory& memory) {
  const std::vector<Mapping> mappings = mappings_of(thread);
  const auto is_code = [&](uint64_t address) {
    return std::any_of(mappings.begin(), mappings.end(), [&](const Mapping& each) {
      return each.executable && address >= each.start && address < each.end;
    });
  };
  for (const Mapping& mapping : mappings) {
    if (!mapping.may_start_module) continue;
    for (const Elf64_Phdr& segment : note_segments(memory, mapping.start)) {
      // A module's file may also be mapped as plain data, where the note points at anything.
      const std::optional<ControlBlock> block = control_block_in(memory, segment);
      if (block && block->version != 0 && block->ready != 0 && is_code(block->control) &&
          is_code(block->call_and_sleep) && is_code(block->finish_call)) {
        return block;
      }
    }
  }
  return std::nullopt;
}

}  // namespace ftrace::attach
