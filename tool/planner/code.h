// A module's instructions, cut into pieces, with a set of marks for each byte.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "tool/planner/elf_module.h"
#include "tool/planner/frames.h"
#include "tool/planner/instruction.h"
#include "tool/planner/range_index.h"

namespace ftrace::planner {

// Why a function is not traced in full: it completes "it ...". Null if there is no such reason.
using Reason = const char*;

// The code of one FDE, or of a function's symbol in a module that was compiled with no FDEs.
struct Piece : Range {
  Reason problem = nullptr;  // If there is one, none of its bytes may change.
  Index first = 0;           // Its instructions are [first, limit).
  Index limit = 0;
  Index unit = kNoIndex;
  std::string_view name = {};
  bool starts_as_function = false;
  bool is_function = false;
  bool uses_red_zone = false;
  bool has_indirect_jump = false;
  bool has_labels = false;   // Some address inside it is kept as a value.
  bool loads_label = false;  // An instruction loads such an address.
  bool is_opaque = false;    // Control may come to nearly any of its instructions.
  bool is_called_inside = false;
  bool returns_flags = false;  // A caller tests the flags that it leaves.

  Range range() const { return {start, end}; }
};

// A direct jump, or another way in which a piece passes control on.
struct Edge {
  Address target;
  Index source;  // An instruction.
};

enum Mark : uint16_t {
  kStart = 1 << 0,    // An instruction starts here.
  kLeader = 1 << 1,   // Control may come here other than from the instruction before.
  kPinned = 1 << 2,   // A leader that may be reached other than by known direct jumps.
  kPadding = 1 << 3,  // It never runs, and is never read.
  kCalled = 1 << 4,
  kAddressTaken = 1 << 5,
  kCase = 1 << 6,  // A switch's table leads here.
  kLandingPad = 1 << 7,
  kAfterSystemCall = 1 << 8,
  kJumpedTo = 1 << 9,  // By a direct jump.
  kClaimed = 1 << 10,  // The plan changes it.
};

enum class Liveness { kDead, kLive, kUnknown };

class Code {
 public:
  // Decodes the module. `symbols` must outlive this.
  Code(const ElfModule& module, std::span<const Symbol> symbols);

  Code(const Code&) = delete;
  Code& operator=(const Code&) = delete;

  const ElfModule& module() const { return module_; }
  const Instruction& operator[](Index index) const { return instructions[index]; }
  std::string_view bytes_of(const Instruction& instruction) const {
    return head(module_.bytes_from(instruction.address), instruction.size);
  }

  bool contains(uint64_t address) const { return span_.contains(address); }
  // Whether the byte has any of these marks.
  bool has(uint64_t address, int marks) const {
    return contains(address) && (marks_[address - span_.start] & marks) != 0;
  }
  void mark(uint64_t address, int marks) {
    if (contains(address)) marks_[address - span_.start] |= marks;
  }
  void unmark(Address address, int marks) { marks_[address - span_.start] &= ~marks; }
  void pin(uint64_t address, int marks = 0) { mark(address, kLeader | kPinned | marks); }

  // The instruction that holds this byte, or kNoIndex.
  Index index_at(uint64_t address) const { return instruction_index_.find(address); }
  const Piece* piece_at(uint64_t address) const {
    const Index index = piece_index_.find(address);
    return index != kNoIndex ? &pieces[index] : nullptr;
  }
  Piece* piece_at(uint64_t address) {
    return const_cast<Piece*>(std::as_const(*this).piece_at(address));
  }
  std::span<const Instruction> instructions_of(const Piece& piece) const {
    return std::span(instructions).subspan(piece.first, piece.limit - piece.first);
  }
  std::span<const Edge> jumps_to(Address target) const;
  // The code that is in no piece, or in one that could not be decoded.
  std::vector<Range> gaps() const;
  bool is_padding(Range gap) const;

  // The slot that the PLT entry at this address jumps through, or 0.
  Address slot_of_stub(Address address) const;
  const Relocation* relocation_at(uint64_t place) const;
  Liveness flags_before(Index index) const;
  // Counts work that an odd file could make endless. Throws a Refusal once it is out of all
  // proportion to the file.
  void spend(size_t steps) const;
  UnwindRow unwind_row_at(Address address) const;
  // Whether the module's table is right at `hop` for a thread that has jumped there from `from`.
  bool unwinds_alike(Address hop, Index from) const;

  std::vector<Piece> pieces;              // By address.
  std::vector<Instruction> instructions;  // By address.
  std::vector<Edge> jumps;                // The direct ones, by target.
  // Through tables and landing pads, into other pieces.
  std::vector<Edge> links;
  std::vector<Address> landing_pads;
  std::vector<Relocation> relocations;

 private:
  void list_pieces(std::span<const Symbol> symbols, std::vector<Frame>& frames);
  void decode_piece(Piece& piece, const Frame& frame, Address next_start);
  bool decode_range(Range range);
  void skip_filler(std::string_view bytes);
  void index_piece(Piece& piece);
  bool is_in_plt(Address address) const;

  const ElfModule& module_;
  Range span_;
  std::vector<uint16_t> marks_;
  mutable size_t work_left_;
  RangeIndex<Piece, 256> piece_index_;
  RangeIndex<Instruction, 32> instruction_index_;
  std::vector<UnwindRow> rows_;
  std::vector<Range> plts_;
};

}  // namespace ftrace::planner
