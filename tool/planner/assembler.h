// Appends instructions to a plan's text, each with its unwind information.
#pragma once

#include <string_view>

#include "tool/planner/instruction.h"
#include "tool/planner/plan_file.h"

namespace ftrace::planner {

class Assembler {
 public:
  static constexpr uint32_t kRedZoneBytes = 128;

  explicit Assembler(PlanParts& parts) : parts_(parts) {}

  uint32_t here() const { return kTextOffset + parts_.text.size(); }

  // The next instructions unwind as the module's instruction at `original` does.
  void stand_for(Address original) { state_.original = original; }
  void set_pushed(uint32_t bytes) { state_.pushed = bytes; }
  void set_saved_registers(bool are_saved) { state_.has_saved_registers = are_saved; }

  // One instruction, which lowers the stack pointer by `pushes`.
  void emit(std::string_view bytes, int pushes = 0);
  // One that ends with the distance to a place in the module.
  void emit_to_module(std::string_view opcode, Address target);
  // One that ends with the distance to a place in the plan. Returns the field, for link().
  uint32_t emit_to_plan(std::string_view opcode);
  void link(uint32_t field, uint32_t target);
  // `bytes` are those of the instruction, or others with the same layout.
  void copy(const Instruction& instruction, std::string_view bytes);
  void emit_address(Address address);

  plan::Sled& emit_sled(SledKind kind);
  void skip_red_zone();
  void return_to_red_zone();

 private:
  void link_to_module(uint32_t field, Address target);

  PlanParts& parts_;
  UnwindTable::State state_ = {};
};

}  // namespace ftrace::planner
