#include "tool/assembler/exit_unwinding.h"

#include <utility>

namespace ftrace::assembler {

void ExitUnwinding::begin_exit(std::string& output) {
  has_left_ = false;
  if (saved_.empty() || std::exchange(is_in_exit_, true)) return;
  output += "\t.cfi_remember_state\n";
  for (const std::string_view name : saved_) output.append("\t.cfi_restore ").append(name) += '\n';
}

void ExitUnwinding::end_exit(std::string& output) {
  has_left_ = false;
  if (std::exchange(is_in_exit_, false)) output += "\t.cfi_restore_state\n";
}

void ExitUnwinding::copy(const Line& line, std::string& output) {
  const std::string_view operation = line.statement.operation;
  const std::string_view operands = line.statement.operands;
  // XRay's sled goes on after its ret.
  const bool is_past_exit = has_left_ && !operation.starts_with("nop");
  if (is_past_exit || operation.starts_with(".cfi_") || line.is_inline_assembly) end_exit(output);
  if (operation == ".cfi_offset") saved_.insert(operands.substr(0, operands.find(',')));
  if (operation == ".cfi_endproc") saved_.clear();
  output += line.text;
  has_left_ |= is_in_exit_ && (operation.starts_with("ret") || operation.starts_with("jmp"));
}

}  // namespace ftrace::assembler
