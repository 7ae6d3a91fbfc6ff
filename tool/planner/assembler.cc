#include "tool/planner/assembler.h"

namespace ftrace::planner {

using namespace std::string_view_literals;

void Assembler::emit(std::string_view bytes, int pushes) {
  parts_.unwind.add_row(here(), here(), state_);
  parts_.text += bytes;
  state_.pushed += pushes;
}

// The field belongs to the last instruction.
void Assembler::link_to_module(uint32_t field, Address target) {
  store(&parts_.text[field - kTextOffset], target - here());
  parts_.fixups.push_back({field, plan::Fixup::kDistanceToModule});
}

void Assembler::emit_to_module(std::string_view opcode, Address target) {
  link_to_module(emit_to_plan(opcode), target);
}

uint32_t Assembler::emit_to_plan(std::string_view opcode) {
  emit(opcode);
  parts_.text.append(sizeof(int32_t), '\0');
  return here() - sizeof(int32_t);
}

void Assembler::link(uint32_t field, uint32_t target) {
  store(&parts_.text[field - kTextOffset], static_cast<uint32_t>(target - field - sizeof(int32_t)));
}

void Assembler::copy(const Instruction& instruction, std::string_view bytes) {
  const uint32_t start = here();
  emit(bytes);
  if (instruction.is_relative()) link_to_module(start + instruction.field, instruction.target);
}

void Assembler::emit_address(Address address) {
  parts_.fixups.push_back({here(), plan::Fixup::kInModule});
  parts_.text += bytes_of(uint64_t{address});
}

plan::Sled& Assembler::emit_sled(SledKind kind) {
  const uint32_t start = here();
  emit("\x0f\x1f\x44\0\0"sv);
  // While the sled's call runs, an unwinder has its return address, and looks up the byte before.
  parts_.unwind.add_row(start + 1, here(), state_);
  return parts_.sleds.emplace_back(plan::Sled{start, kind, {0}, 0});
}

void Assembler::skip_red_zone() {
  emit("\x48\x8d\x64\x24\x80", kRedZoneBytes);  // lea -128(%rsp), %rsp
}

void Assembler::return_to_red_zone() {
  emit("\x48\x8d\xa4\x24\x80\0\0\0"sv, -int{kRedZoneBytes});  // lea 128(%rsp), %rsp
}

}  // namespace ftrace::planner
