// Decides which calls get a return site: the NOP that ftrace/abi/sled_table.h describes. A call
// needs one if its callee may leave by a tail jump, as that may lead to code with no exit sleds.
#pragma once

#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "tool/assembler/function.h"

namespace ftrace::assembler {

class ReturnSites {
 public:
  // Takes note of a function that the file defines. Its lines must outlive this object.
  void define(std::span<const Line> function, bool may_jump_away);

  // Adds a function's sites to its edits, which stay in the order of their lines.
  void plan(std::span<const Line> function, std::vector<Edit>& edits) const;

 private:
  bool needs_site(const Statement& call) const;

  std::unordered_map<std::string_view, bool> may_jump_away_;
};

// Whether a function of clang's has a jump that may be a tail call.
bool has_outward_jump(std::span<const Line> function);

}  // namespace ftrace::assembler
