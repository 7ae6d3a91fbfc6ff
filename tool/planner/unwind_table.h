// The unwind information of the trampolines.
//
// A trampoline is a signal frame, whose "caller" is the instruction of the module that it stands
// for just then. So the module's own tables, landing pads included, apply as they always did.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "ftrace/abi/plan.h"
#include "tool/planner/elf_module.h"

namespace ftrace::planner {

class UnwindTable {
 public:
  struct State {
    Address original;
    uint32_t pushed = 0;  // How far the stack pointer is below the program's.
    // rax, rcx and rdx lie in this order just below the red zone.
    bool has_saved_registers = false;
  };

  UnwindTable();

  void reserve(size_t bytes) { bytes_.reserve(bytes); }

  void begin_unit(uint32_t offset);
  // From `offset` on, a program counter of `counter` has this state, and one that is N bytes later
  // stands for `state.original` + N.
  void add_row(uint32_t offset, uint32_t counter, State state);
  void end_unit(uint32_t offset);

  // For a hop in the module that none of its own FDEs covers.
  void add_hop(Address hop, Address original);

  // The contents of .eh_frame and .eh_frame_hdr, for these offsets in the plan.
  std::string frames(uint32_t offset, std::vector<plan::Fixup>& fixups) const;
  std::string index(uint32_t offset, uint32_t frames_offset) const;
  // The same as index(), for the hops.
  std::string index_of_hops(uint32_t offset, uint32_t frames_offset,
                            std::vector<plan::Fixup>& fixups);

 private:
  struct Fde {
    uint32_t at;
    uint32_t start;
  };

  Fde begin_fde(uint32_t start);
  void end_fde(Fde fde, uint32_t bytes);
  void end_entry(size_t start);
  uint32_t add_distance(uint32_t distance);
  static std::string index_of(std::span<const Fde> fdes, uint32_t offset, uint32_t frames_offset);

  std::string bytes_;
  std::vector<Fde> fdes_;
  std::vector<Fde> hops_;
  std::vector<uint32_t> distances_;  // The fields that hold a distance from the plan to the module.
  uint32_t row_offset_ = 0;
  bool has_row_ = false;
  uint32_t distance_ = 0;
  State state_ = {};
};

}  // namespace ftrace::planner
