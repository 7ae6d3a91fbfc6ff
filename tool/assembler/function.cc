#include "tool/assembler/function.h"

#include <algorithm>
#include <cctype>
#include <unordered_set>
#include <utility>

#include "tool/assembler/callees.h"

namespace ftrace::assembler {
namespace {

using Lines = std::span<const Line>;

bool is_code(const Line& line) {
  return line.is_inline_assembly || line.statement.is_instruction();
}

// The first line from `start` on that holds code, or lines.size().
size_t find_code(Lines lines, size_t start) {
  return std::find_if(lines.begin() + start, lines.end(), is_code) - lines.begin();
}

bool is_return_hook(const Line& line) {
  return line.statement.operation == "call" && line.statement.operands == "__return__";
}

bool is_nop_hook(const Line& line) {
  return line.statement.operation == ".byte" &&
         line.statement.operands == "0x0f, 0x1f, 0x44, 0x00, 0x00";
}

bool names_entry_hook(const Line& line) {
  return line.statement.is_instruction() &&
         line.statement.operands.find(kEntryHook) != std::string_view::npos;
}

// The lines that GCC wrote to call the entry hook.
struct EntryHook {
  size_t line;
  size_t size;
};

// It is the NOP of -mnop-mcount, or a call. In the large code model it is a few instructions that
// end in a call, and in position-independent code they begin at the label `1:`.
std::optional<EntryHook> find_entry_hook(Lines lines) {
  auto first = std::ranges::find_if(
      lines, [](const Line& line) { return is_nop_hook(line) || names_entry_hook(line); });
  const auto last = std::find_if(first, lines.end(), [](const Line& line) {
    return is_nop_hook(line) || line.statement.operation == "call";
  });
  if (last == lines.end()) return std::nullopt;
  if (first->statement.operands.find("@PLTOFF") != std::string_view::npos) {
    first = std::find_if(lines.begin(), first,
                         [](const Line& line) { return line.statement.label == "1"; });
  }
  return EntryHook{static_cast<size_t>(first - lines.begin()),
                   static_cast<size_t>(last - first + 1)};
}

// Whether it was compiled with entry sleds alone. A function in the sled table must have exit
// sleds, so such a function stays out of it, and the runtime finds it by its symbol.
bool lacks_return_hooks(Lines lines) {
  return std::ranges::none_of(lines, is_return_hook) &&
         std::ranges::any_of(lines,
                             [](const Line& line) { return line.statement.operation == "ret"; });
}

// A naked function is inline assembly, then a trap. It keeps its own calling convention and returns
// with no hook, so it gets no sled.
bool is_naked(Lines body) {
  const size_t first = find_code(body, 0);
  if (first == body.size() || !body[first].is_inline_assembly) return false;
  bool has_trap = false;
  for (const Line& line : body) {
    if (!line.statement.is_instruction() || line.statement.operation == "nop") continue;
    if (line.statement.operation != "ud2") return false;
    has_trap = true;
  }
  return has_trap;
}

// In a nested function GCC saves the static chain around the hook. A sled keeps every register,
// and must see the stack pointer as the caller left it.
std::optional<size_t> find_static_chain_push(Lines lines, const EntryHook& hook) {
  const auto is = [&](size_t i, std::string_view operation) {
    return i < lines.size() && lines[i].statement.operation.starts_with(operation) &&
           lines[i].statement.operands.ends_with("r10");
  };
  const size_t push = find_code(lines, 0);
  const bool saves_chain =
      push < hook.line && is(push, "push") && is(find_code(lines, hook.line + hook.size), "pop");
  return saves_chain ? std::optional(push) : std::nullopt;
}

// `after` begins behind a return hook.
SledKind exit_kind(Lines after) {
  for (const Line& line : after) {
    const Statement& statement = line.statement;
    // An inline retpoline loops at local labels. Then it drops its own return address in order to
    // return, or overwrites it in order to jump.
    if (statement.operation == "jmp" && !statement.operands.starts_with(".LIND")) {
      if (statement.target() == "__x86_return_thunk") return SledKind::kReturn;
      return is_brief(statement.target()) ? SledKind::kBriefTail : SledKind::kTail;
    }
    if (statement.operation.starts_with("mov") || statement.operation.starts_with("push")) {
      return SledKind::kTail;
    }
    if (statement.operation == "ret") break;
  }
  return SledKind::kReturn;
}

// GCC's .L7 and clang's .LBB0_7 are jumped to. Labels such as GCC's .LVL7 and .LEHE7, and most of
// clang's .Ltmp7, only describe the code.
bool is_jump_target(const Line& line) {
  const std::string_view label = line.statement.label;
  if (label.starts_with(".Ltmp")) return line.text.find("address taken") != std::string_view::npos;
  return !label.empty() &&
         !(label.size() > 2 && label.starts_with(".L") && std::isupper(label[2]) != 0 &&
           label.find('_') == std::string_view::npos);
}

void plan_landing(Lines lines, size_t call, std::vector<Edit>& edits) {
  const std::string_view target = lines[call].statement.target();
  if (may_wait(target)) edits.push_back({call, 0, SledKind::kLanding});
  if (may_wait(target) || takes_lock(target) || is_landing(target)) {
    edits.push_back({place_after_call(lines, call), 0, SledKind::kLanding});
  }
}

// A destructor that an exception runs may come before any catch, so each landing pad gets a sled. A
// row of the call-site table is three differences: START-BASE, END-START and PAD-BASE.
void plan_landing_pads(Lines lines, std::vector<Edit>& edits) {
  const auto difference = [&](size_t line) -> std::pair<std::string_view, std::string_view> {
    const Statement& statement = lines[line].statement;
    const size_t minus = statement.operands.find('-');
    if (statement.operation != ".uleb128" || minus == std::string_view::npos) return {};
    return {statement.operands.substr(0, minus), statement.operands.substr(minus + 1)};
  };
  std::unordered_set<std::string_view> pads;
  for (size_t i = 2; i < lines.size(); ++i) {
    const auto [pad, base] = difference(i);
    if (pad.empty()) continue;
    const auto [start, first_base] = difference(i - 2);
    if (base == first_base && difference(i - 1).second == start) pads.insert(pad);
  }
  if (pads.empty()) return;
  // The sled comes after the directives that describe the frame there.
  bool is_due = false;
  for (size_t i = 0; i < lines.size(); ++i) {
    const Statement& statement = lines[i].statement;
    is_due |= pads.contains(statement.label);
    if (!is_due || !is_code(lines[i])) continue;
    edits.push_back({i + (statement.operation == "endbr64" ? 1 : 0), 0, SledKind::kLanding});
    is_due = false;
  }
  std::ranges::stable_sort(edits, {},
                           [](const Edit& edit) { return std::pair(edit.line, edit.removed); });
}

void plan_body(Lines lines, size_t start, bool is_traced, std::vector<Edit>& edits) {
  for (size_t i = start; i < lines.size(); ++i) {
    if (lines[i].statement.operation != "call") continue;
    if (is_return_hook(lines[i])) {
      edits.push_back({i, 1, std::nullopt});
      if (is_traced) edits.back().sled = exit_kind(lines.subspan(i + 1));
    } else if (is_traced) {
      plan_landing(lines, i, edits);
    }
  }
}

}  // namespace

size_t place_after_call(Lines lines, size_t call) {
  size_t place = call + 1;
  for (; place < lines.size(); ++place) {
    const std::string_view operation = lines[place].statement.operation;
    if (operation == "endbr64") return place + 1;
    if (lines[place].is_inline_assembly || is_jump_target(lines[place])) break;
    if (!operation.empty() && operation != ".loc") break;
  }
  return place;
}

std::vector<Edit> plan_landings(Lines function) {
  std::vector<Edit> edits;
  for (size_t i = 0; i < function.size(); ++i) {
    if (function[i].statement.operation.starts_with("call")) plan_landing(function, i, edits);
  }
  plan_landing_pads(function, edits);
  return edits;
}

std::vector<Edit> plan_sleds(Lines function) {
  std::vector<Edit> edits;
  const std::optional<EntryHook> hook = find_entry_hook(function);
  if (!hook) {
    // A thunk has no entry hook, yet GCC may put a return hook before its jump.
    plan_body(function, 0, false, edits);
    return edits;
  }
  if (is_nop_hook(function[hook->line]) && lacks_return_hooks(function)) return edits;

  const size_t body = hook->line + hook->size;
  const bool is_traced = !is_naked(function.subspan(body));
  const std::optional<size_t> push = find_static_chain_push(function, *hook);
  if (push) edits.push_back({*push, 1, std::nullopt});
  edits.push_back({hook->line, hook->size, std::nullopt});
  if (is_traced) edits.back().sled = SledKind::kEntry;
  if (push) edits.push_back({find_code(function, body), 1, std::nullopt});
  plan_body(function, body, is_traced, edits);
  if (is_traced) plan_landing_pads(function, edits);
  return edits;
}

}  // namespace ftrace::assembler
