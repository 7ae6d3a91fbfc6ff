#include "tool/assembler/rewrite.h"

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "tool/assembler/exit_unwinding.h"
#include "tool/assembler/function.h"
#include "tool/assembler/return_sites.h"

namespace ftrace::assembler {
namespace {

std::string sled_label(size_t number) { return ".Lftrace_sled" + std::to_string(number); }

// Removes from `text` its first line, or a whole block of inline assembly.
Line take_line(std::string_view& text) {
  const bool is_inline_assembly = text.starts_with("#APP\n") || text.starts_with("\t#APP\n");
  const std::string_view ending = is_inline_assembly ? "#NO_APP\n" : "\n";
  const size_t end = text.find(ending);
  const std::string_view taken =
      end == std::string_view::npos ? text : text.substr(0, end + ending.size());
  text.remove_prefix(taken.size());
  return {taken, is_inline_assembly ? Statement{} : parse_statement(taken), is_inline_assembly};
}

// A function's .cold part is declared like a function, but belongs to the one before it.
bool begins_function(const Statement& statement) {
  const std::string_view name = statement.declared_function();
  return !name.empty() && !name.ends_with(".cold");
}

// Removes from `text` everything up to the next function's declaration.
void take_function(std::string_view& text, std::vector<Line>& lines) {
  lines.clear();
  while (!text.empty()) {
    std::string_view rest = text;
    const Line line = take_line(rest);
    if (!lines.empty() && begins_function(line.statement)) return;
    lines.push_back(line);
    text = rest;
  }
}

bool is_exit(SledKind kind) {
  return kind == SledKind::kReturn || kind == SledKind::kTail || kind == SledKind::kBriefTail;
}

class Writer {
 public:
  explicit Writer(size_t expected_size) { output_.reserve(expected_size); }

  void write_function(std::span<const Line> lines, std::span<const Edit> edits) {
    size_t next = 0;
    for (const Edit& edit : edits) {
      copy(lines.subspan(next, edit.line - next));
      if (edit.sled == SledKind::kEntry) write_records(edits);
      if (edit.removed > 0) keep_label(lines[edit.line].statement);
      if (edit.sled && is_exit(*edit.sled)) unwind_.begin_exit(output_);
      if (edit.sled) write_sled(edit);
      next = edit.line + edit.removed;
    }
    copy(lines.subspan(next));
  }

  std::string finish() { return std::move(output_); }

 private:
  void copy(std::span<const Line> lines) {
    for (const Line& line : lines) {
      const std::string_view operation = line.statement.operation;
      if (operation == ".section" || operation == ".text") section_ = line.text;
      if (line.statement.label.starts_with(".Lxray_sled")) unwind_.begin_exit(output_);
      unwind_.copy(line, output_);
    }
  }

  // -mrecord-mcount and -mrecord-return refer to a hook by its label.
  void keep_label(const Statement& removed) {
    if (!removed.label.empty()) output_.append(removed.label).append(":\n");
  }

  void write_sled(const Edit& edit) {
    output_ += sled_label(sleds_++) + ":\n";
    if (edit.is_xrays) return;
    output_ += "\t.byte\t0x0f, 0x1f, 0x44, 0x00, ";
    output_ += edit.sled == SledKind::kReturnSite ? "0x10\n" : "0x00\n";
  }

  // Each section of code has a piece of the table to itself, in the same COMDAT group ("?"), so
  // that the linker keeps or drops the two together. The empty relocation is what keeps the piece
  // alive under --gc-sections.
  void write_records(std::span<const Edit> edits) {
    const size_t piece = pieces_.try_emplace(section_, pieces_.size()).first->second;
    const std::string start = sled_label(sleds_) + "_record";
    output_ += "\t.reloc\t., R_X86_64_NONE, " + start + "\n";
    output_ += std::string("\t.pushsection\t") + kSledSection + ",\"a?\",@progbits,unique," +
               std::to_string(piece) + "\n";
    output_ += "\t.balign\t4\n" + start + ":\n";
    size_t sled = sleds_;
    for (const Edit& edit : edits) {
      if (!edit.sled) continue;
      output_ += "\t.long\t" + sled_label(sled++) + "-., " +
                 std::to_string(static_cast<uint32_t>(*edit.sled)) + "\n";
    }
    output_ += "\t.popsection\n";
  }

  std::string output_;
  ExitUnwinding unwind_;
  size_t sleds_ = 0;
  std::string_view section_;  // the directive that chose it
  std::unordered_map<std::string_view, size_t> pieces_;
};

bool has_sled(std::span<const Edit> edits, SledKind kind) {
  return std::ranges::count(edits, kind, &Edit::sled) != 0;
}

bool is_xray_sled(const Line& line) { return line.statement.label.starts_with(".Lxray_sled"); }

// Our sleds belong to the entry that the table lists before them, so that is listed too.
std::vector<Edit> plan_beside_xray(std::span<const Line> function, const ReturnSites& sites) {
  const auto entry = std::ranges::find_if(function, is_xray_sled);
  if (entry == function.end()) return {};
  std::vector<Edit> edits = plan_landings(function);
  sites.plan(function, edits);
  const auto line = static_cast<size_t>(entry - function.begin());
  std::erase_if(edits, [&](const Edit& edit) { return edit.line <= line; });
  if (edits.empty()) return {};
  edits.insert(edits.begin(), {.line = line, .sled = SledKind::kEntry, .is_xrays = true});
  return edits;
}

template <typename Visit>
void for_each_function(std::string_view assembly, Visit visit) {
  std::vector<Line> lines;
  while (!assembly.empty()) {
    take_function(assembly, lines);
    visit(std::span<const Line>(lines));
  }
}

}  // namespace

std::string add_return_sites(std::string_view assembly) {
  ReturnSites sites;
  for_each_function(assembly, [&](auto lines) {
    // A function with no sleds has no sites either, so its caller's stands in for them.
    sites.define(lines, has_outward_jump(lines) || std::ranges::none_of(lines, is_xray_sled));
  });
  Writer writer(assembly.size() + assembly.size() / 8);
  for_each_function(
      assembly, [&](auto lines) { writer.write_function(lines, plan_beside_xray(lines, sites)); });
  return writer.finish();
}

std::optional<std::string> add_sleds(std::string_view assembly) {
  if (!assembly.starts_with("\t.file\t\"")) return std::nullopt;
  // A sled would be taken for the NOP of -mnop-mcount.
  if (assembly.find(sled_label(0) + ":\n") != std::string_view::npos) return std::nullopt;
  ReturnSites sites;
  for_each_function(assembly, [&](auto lines) {
    const std::vector<Edit> edits = plan_sleds(lines);
    // A thunk has no sleds, and leads to some other function.
    sites.define(lines, has_sled(edits, SledKind::kTail) || has_sled(edits, SledKind::kBriefTail) ||
                            !has_sled(edits, SledKind::kEntry));
  });
  Writer writer(assembly.size() + assembly.size() / 4);
  bool changed = false;
  for_each_function(assembly, [&](auto lines) {
    std::vector<Edit> edits = plan_sleds(lines);
    if (has_sled(edits, SledKind::kEntry)) sites.plan(lines, edits);
    changed |= !edits.empty();
    writer.write_function(lines, edits);
  });
  return changed ? std::optional(writer.finish()) : std::nullopt;
}

}  // namespace ftrace::assembler
